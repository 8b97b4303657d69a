"""This package turns the photos that people send in into portraits that are fit to print."""
