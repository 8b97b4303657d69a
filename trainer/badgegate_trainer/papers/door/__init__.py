"""These experiments measure the door's own hash by the papers' standards."""
