"""What is wired to a door."""
