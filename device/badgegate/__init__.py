"""Verify a Badgegate card in a picture."""
