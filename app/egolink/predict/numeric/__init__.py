"""Predicting many numeric targets at once from binary features."""
