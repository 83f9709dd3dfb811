"""Corpora: labels, Kaldi data directories, spreadsheets and audio."""
