"""Seeded synthetic data sets, so that a project runs with no input of its own."""
