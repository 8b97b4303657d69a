"""Learning a model, and the tolerance of each card under it."""
