"""The stored model."""
