"""Field diagnostics: what is wrong at a door, and what to do about it."""
