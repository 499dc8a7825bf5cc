"""Folds, metrics, controls and verdicts."""
