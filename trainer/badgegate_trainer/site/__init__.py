"""A site: its registry, its two settings files, and the bundles and cards that are derived from them."""
