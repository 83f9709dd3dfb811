"""Estimate a speaker's age from speech."""
