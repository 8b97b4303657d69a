"""Looking through a door's camera, and explaining what it sees."""
