"""These benchmarks measure the hash's error rates, beside those of the public image hashes."""
