"""The steps from a request to a recorded card and its files."""
