"""These benchmarks put a door in front of real scenes."""
