"""The general model, which needs no training data of the user's."""
