"""What run.sh does: options, the work directory and the stages."""
