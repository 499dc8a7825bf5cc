"""Knowledge graph embeddings: training and saved models."""
