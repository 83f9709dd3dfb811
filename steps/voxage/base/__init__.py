"""What every layer needs: errors, files, settings and compiled code."""
