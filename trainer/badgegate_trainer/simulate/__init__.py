"""Printers, wear, light and cameras, simulated."""
