"""From speech to vectors, for training and prediction alike."""
