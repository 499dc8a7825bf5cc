"""Frequent conjunctive patterns, found level by level under mode declarations."""
