"""Cross-validation of pair predictors, and the check that no pair reaches them through the graph."""
