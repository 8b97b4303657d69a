"""This package learns a model, and the tolerances of each card under it."""
