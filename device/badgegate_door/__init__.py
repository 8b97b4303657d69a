"""The runtime of a door: camera in, relay out."""
