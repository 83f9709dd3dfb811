"""The built-in plugins. voxage reaches them only through entry points."""
