"""Predictors behind one interface, with calibration and explanations."""
