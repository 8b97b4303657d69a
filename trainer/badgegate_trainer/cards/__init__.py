"""From a photo to a printable card."""
