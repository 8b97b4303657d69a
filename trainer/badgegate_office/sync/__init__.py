"""Bundles go out to the doors and reports come back, by USB stick or MQTT."""
