"""This package simulates printers, wear, light and cameras."""
