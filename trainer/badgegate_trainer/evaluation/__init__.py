"""This package measures a hash: it runs trials, works out error rates and writes the report."""
