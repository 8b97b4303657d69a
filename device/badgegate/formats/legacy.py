"""The codes of the English sentences that release 0.1.0 stored in logs and reports.

These are stored data, so they stay as they are when today's wording changes.
"""

import re

from badgegate.faults import DoorFault, Fault

_PICTURE_FAULTS = {
    "the picture is mirrored": Fault.MIRRORED,
    "the card is cut off": Fault.CUT_OFF,
    "no framed portrait is beside the code": Fault.NO_KEYLINE,
    "the card is too far away": Fault.TOO_FAR,
    "it is too dark": Fault.TOO_DARK,
    "there is glare on the portrait": Fault.GLARE,
    "the card is blurred": Fault.BLURRED,
    "the card was moving": Fault.SHAKEN,
    "the card is out of focus": Fault.OUT_OF_FOCUS,
}
_DOOR_FAULTS = {
    "No card works$": DoorFault.NO_BUNDLE,
    "^the log was damaged": DoorFault.LOG_DAMAGED,
    "^this door asks for PINs": DoorFault.KEYPAD,
    "^the panel was not told": DoorFault.CARD_DROPPED,
    "the panel": DoorFault.PANEL,
    "^from the broker|bundle|stick": DoorFault.BUNDLE_UPDATE,
    "the broker|without MQTT$": DoorFault.BROKER,
    "(?i)camera|webcam": DoorFault.CAMERA,
}
_HEALTH = {
    "no usable bundle": DoorFault.NO_BUNDLE,
    "forced open": DoorFault.FORCED_OPEN,
    "held open": DoorFault.HELD_OPEN,
    "case open": DoorFault.TAMPER,
    "lockdown switch on": DoorFault.LOCKDOWN_SWITCH,
    "clock not trusted": DoorFault.CLOCK_UNTRUSTED,
    "camera failing": DoorFault.CAMERA,
    "disk failing": DoorFault.DISK,
    "no secure channel to the panel": DoorFault.PANEL,
}


def event_code(kind: str, detail: str) -> str | None:
    """Return the code that an old event would have today."""
    if kind == "refused":
        return _PICTURE_FAULTS.get(detail.partition("; ")[0])
    if kind in ("fault", "recovered"):
        return next((code for pattern, code in _DOOR_FAULTS.items() if re.search(pattern, detail)), None)
    return None


def health_code(words: str) -> str:
    """Return the code of an item of a door's health. One that is a code already is returned as it is."""
    return _HEALTH.get(words, words)
