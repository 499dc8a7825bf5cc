"""How well candidates are ranked, and how faithful the explanations are."""
