"""Forgeries, trials and error rates."""
