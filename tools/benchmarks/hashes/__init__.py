"""The hash's accuracy and speed, beside the public image hashes and a bare QR read."""
