"""Measuring a hash: trials, error rates and the report."""
