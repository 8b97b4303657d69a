"""A site: its keys, its registry, and the bundles derived from them."""
