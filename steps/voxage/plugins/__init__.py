"""Finding, checking and building plugins."""
