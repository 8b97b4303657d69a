"""The formats that a site and its doors share: cards, bundles, keys and reports."""
