"""Benchmarks of a door that looks at real scenes."""
