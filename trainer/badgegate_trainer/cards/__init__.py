"""This package turns a portrait into a signed, printable card."""
