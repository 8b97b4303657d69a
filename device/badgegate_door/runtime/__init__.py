"""The threads of a running door, and the loop that joins them."""
