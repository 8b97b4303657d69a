"""A door's optional links. A link's library is imported only if door.toml has its table."""
