"""The checks that `badgegate-doctor check` runs."""
