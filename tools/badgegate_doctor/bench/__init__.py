"""Timing a door's stages on its own board."""
