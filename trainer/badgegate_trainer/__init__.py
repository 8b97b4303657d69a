"""The hash's workshop: it trains models, simulates cameras, draws cards and measures errors. It knows of no site."""
