"""The work that jobs do. Each module imports only what its job needs, since jobs start often."""
