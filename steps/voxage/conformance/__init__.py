"""Checking that a plugin keeps its contract."""
