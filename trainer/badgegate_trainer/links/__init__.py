"""The site's end of MQTT. Only `calling` needs paho."""
