"""The workstation: trains models, issues cards and exports bundles."""
