"""A project: one folder of settings, queries and rules."""
