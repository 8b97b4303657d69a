"""The I/O that the door, the office and the doctor share: files, SQLite, TOML, a door's folder and MQTT."""
