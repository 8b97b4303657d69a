"""Accuracy and speed, beside the public image hashes and a bare QR read. tools/benchmark runs them."""
