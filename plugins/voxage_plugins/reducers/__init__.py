"""Dimension reducers."""
