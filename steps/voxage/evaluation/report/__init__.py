"""The report: one outline of findings, tables and plots, shown in three forms."""
