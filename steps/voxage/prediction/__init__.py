"""Using a trained model on new audio."""
