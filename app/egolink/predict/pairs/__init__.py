"""Predictors for unordered pairs of entities."""
