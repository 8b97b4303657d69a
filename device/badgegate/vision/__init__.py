"""Finding a card in a frame, cutting out its portrait, and measuring the picture's quality."""
