"""One module for each step: what its inputs hold, what is missing, and the work that makes it."""
