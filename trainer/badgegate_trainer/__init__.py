"""This package trains models, simulates cameras, draws cards and measures errors. It knows nothing of a site."""
