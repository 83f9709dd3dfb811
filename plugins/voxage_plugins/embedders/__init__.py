"""Embedders: an example's speech in, a fixed-length vector out."""
