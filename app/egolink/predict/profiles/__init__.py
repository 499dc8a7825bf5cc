"""Classifying entities by where their extreme measurements lie in a network."""
