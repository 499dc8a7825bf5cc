"""Ranking the candidates of one relation, with a graph neural network and path counts."""
