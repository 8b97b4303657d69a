"""Why a door opens, or does not."""

from enum import StrEnum


class Reason(StrEnum):
    """A reason is a stable code for why a card was granted or refused."""

    OK = "ok"
    NO_CARD = "no-card"
    SEVERAL_CARDS = "several-cards"
    FOREIGN_CODE = "foreign-code"
    BAD_SIGNATURE = "bad-signature"
    UNKNOWN_MODEL = "unknown-model"
    POOR_IMAGE = "poor-image"
    PHOTO_MISMATCH = "photo-mismatch"
    EXPIRED = "expired"
    NOT_STARTED = "not-started"
    REVOKED = "revoked"
    SUSPENDED = "suspended"
    WRONG_DOOR = "wrong-door"
    OUTSIDE_HOURS = "outside-hours"
    CLOCK_UNTRUSTED = "clock-untrusted"
    LOCKDOWN = "lockdown"
    UNKNOWN_RULE = "unknown-rule"
    # Only a running door gives these.
    PAUSED = "paused"
    SCREEN = "screen"
    NO_PIN = "no-pin"
    WRONG_PIN = "wrong-pin"
    PIN_TIMEOUT = "pin-timeout"
    PIN_LOCKED = "pin-locked"


HINTS = {
    Reason.OK: "",
    Reason.NO_CARD: "no QR code can be read; hold the card still, with all of it in view",
    Reason.SEVERAL_CARDS: "show one card at a time",
    Reason.FOREIGN_CODE: "this QR code is not that of a Badgegate card",
    Reason.BAD_SIGNATURE: "this site did not sign the card, or has retired the key that did",
    Reason.UNKNOWN_MODEL: "this door does not have the card's model or layout; install its latest bundle",
    Reason.POOR_IMAGE: "the portrait cannot be judged from this picture",
    Reason.PHOTO_MISMATCH: "the portrait is not the one that the card was issued with",
    Reason.EXPIRED: "the card has expired",
    Reason.NOT_STARTED: "the card's first day has not come",
    Reason.REVOKED: "the card has been revoked or replaced",
    Reason.SUSPENDED: "the holder is suspended",
    Reason.WRONG_DOOR: "none of the holder's groups opens this door",
    Reason.OUTSIDE_HOURS: "the holder may not enter here at this time",
    Reason.CLOCK_UNTRUSTED: "the card depends on the time, which this door does not know; set its clock",
    Reason.LOCKDOWN: "the door is in lockdown",
    Reason.UNKNOWN_RULE: "the bundle has a rule that this door does not understand; upgrade Badgegate on the door",
    Reason.PAUSED: "the card is paused for a minute, after too many failed tries",
    Reason.SCREEN: "the card does not reflect the lamp as paper does; show the printed card, out of the sun",
    Reason.NO_PIN: "this door wants a PIN, and the holder has none",
    Reason.WRONG_PIN: "the PIN is wrong",
    Reason.PIN_TIMEOUT: "no PIN was entered in time",
    Reason.PIN_LOCKED: "the holder is locked out for a while, after five wrong PINs",
}


def hint_for(reason: str) -> str:
    """Return the sentence for a reason, which is empty if the reason comes from a later release."""
    return HINTS[Reason(reason)] if reason in list(Reason) else ""
