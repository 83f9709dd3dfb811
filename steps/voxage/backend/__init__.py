"""From fixed-length vectors to ages: reducers, heads, tuning and calibration."""
