"""Gaussian mixtures: statistics, EM training and speaker adaptation."""
