"""The codes of what can be wrong with a picture or a door, each with its words.

A code is stored in logs and sent in reports, so it never changes. Its words may.
"""

from enum import StrEnum
from typing import Self


class Fault(StrEnum):
    """A fault says why a picture is too poor to judge, and what to do about it."""

    title_text: str
    problem: str
    advice: str

    def __new__(cls, code: str, title: str = "", problem: str = "", advice: str = "") -> Self:
        fault = str.__new__(cls, code)
        fault._value_, fault.title_text, fault.problem, fault.advice = code, title, problem, advice
        return fault

    MIRRORED = "mirrored", "mirrored", "the picture is mirrored", "turn off the camera's mirroring"
    CUT_OFF = "cut-off", "card cut off", "the card is cut off", "bring all of it into view"
    NO_KEYLINE = (
        "no-keyline",
        "no portrait",
        "no framed portrait is beside the code",
        "show the whole card, with no fingers on the frame",
    )
    TOO_FAR = "too-far", "too far", "the card is too far away", "bring it closer"
    TOO_DARK = "too-dark", "too dark", "it is too dark", "light the card"
    GLARE = "glare", "glare on the portrait", "there is glare on the portrait", "tilt the card a little"
    BLURRED = (
        "blurred",
        "blurred",
        "the card is blurred",
        "hold it still, at the distance that the camera is focused for",
    )
    UNSURE = (
        "unsure",
        "not confirmed",
        "the portrait could not be confirmed in this picture",
        "hold the card flat and closer, in even light",
    )
    # Only the slower measurements in `vision.optics` and `vision.diagnosis` find the rest.
    SHAKEN = "shaken", "shaken", "the card was moving", "hold it still, or add light so that the exposure is shorter"
    OUT_OF_FOCUS = (
        "out-of-focus",
        "out of focus",
        "the card is out of focus",
        "hold it at the distance that the camera is focused for",
    )
    UNREADABLE = (
        "unreadable",
        "code unreadable",
        "the code is in view but cannot be read",
        "wipe it, uncover it, or tilt it out of any glare",
    )
    PRINTED_SMALL = (
        "printed-small",
        "printed too small",
        "the card is printed too small",
        "print it again at its actual size, 85.6 mm long",
    )

    @property
    def message(self) -> str:
        return f"{self.problem}; {self.advice}"


class WordedCode(StrEnum):
    """Each member is a stable code, with a `message` for people."""

    message: str

    def __new__(cls, code: str, message: str = "") -> Self:
        member = str.__new__(cls, code)
        member._value_, member.message = code, message
        return member


class DoorFault(WordedCode):
    """This says what is wrong at a door. It is the code of a `fault` event, and a door's health is a list of these."""

    NO_BUNDLE = "no-bundle", "no usable bundle"
    BUNDLE_UPDATE = "bundle-update", "a new bundle could not be installed"
    NOT_UNDERSTOOD = "not-understood", "part of its bundle cannot be used"
    FORCED_OPEN = "forced-open", "forced open"
    HELD_OPEN = "held-open", "held open"
    TAMPER = "tamper", "case open"
    LOCKDOWN_SWITCH = "lockdown-switch", "lockdown switch on"
    REMOTE_HOLD = "remote-hold", "kept unlocked by a remote order"
    CLOCK_UNTRUSTED = "clock-untrusted", "clock not trusted"
    CLOCK_DIFFERS = "clock-differs", "clock differs from this computer's"
    CAMERA = "camera", "camera failing"
    KEYPAD = "keypad", "keypad failing"
    DISK = "disk", "disk failing"
    LOG_DAMAGED = "log-damaged", "the log was damaged; this is a new one"
    BROKER = "broker", "no connection to the broker"
    PANEL = "panel", "no secure channel to the panel"
    CARD_DROPPED = "card-dropped", "a card did not reach the panel"


def describe_door_fault(code: str) -> str:
    """Return the words for a code, or the code itself if it comes from a later version."""
    return DoorFault(code).message if code in list(DoorFault) else code
