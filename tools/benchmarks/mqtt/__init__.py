"""These benchmarks link real doors to a site over MQTT on loopback. They need Linux."""
