"""What Home Assistant's MQTT discovery is told of each door."""

import json
from collections.abc import Iterator, Mapping

from badgegate.formats.events import Kind

_SENSORS = {
    "online": ("Link", "connectivity"),
    "open": ("Contact", "door"),
    "unlocked": ("Lock", "lock"),
    "alarm": ("Alarm", "problem"),
}
"""The name and the device class of each binary sensor, by its key in a door's state."""


def discovery_messages(base: str, door: str, present: bool, has_button: bool) -> Iterator[tuple[str, str]]:
    """Yield the topic and the payload that announce each of a door's entities. An empty payload withdraws one."""
    for component, key, name, details in _entities(f"{base}/{door}"):
        device = {"identifiers": [f"{base}-{door}"], "name": door, "manufacturer": "Badgegate", "model": "Door"}
        entity = {"name": name, "unique_id": f"{base}-{door}-{key}", "device": device}
        payload = json.dumps({**entity, "availability_topic": f"{base}/service", **details})
        wanted = present and (component != "button" or has_button)
        yield f"homeassistant/{component}/{base}/{door}-{key}/config", payload if wanted else ""


def state_message(known: Mapping[str, bool]) -> str:
    """Return a door's state. A sensor that is not `known` is shown as unknown."""
    return json.dumps({key: {True: "ON", False: "OFF", None: "None"}[known.get(key)] for key in _SENSORS})


def _entities(topic: str) -> Iterator[tuple[str, str, str, dict[str, object]]]:
    for key, (name, kind) in _SENSORS.items():
        source = {"state_topic": f"{topic}/state", "value_template": f"{{{{ value_json.{key} }}}}"}
        yield "binary_sensor", key, name, {"device_class": kind, **source}
    yield "event", "event", "Event", {"state_topic": f"{topic}/event", "event_types": list(Kind)}
    yield "button", "unlock", "Unlock", {"command_topic": f"{topic}/unlock"}
