"""Validating a classifier of measurements over a network, and describing the entities."""
