"""Layers of YAML and overrides, validated into one tree of settings."""
