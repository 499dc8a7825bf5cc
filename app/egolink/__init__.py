"""Deduce facts over a knowledge graph, predict links, and test whether either is any good."""
