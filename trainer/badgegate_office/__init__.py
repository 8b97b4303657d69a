"""The card office: a site's people, cards, doors and keys. `operations` is what a program calls."""
