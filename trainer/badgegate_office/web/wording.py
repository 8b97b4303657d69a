"""The console's words for what operations return."""

import re
from collections.abc import Sequence
from datetime import date, datetime

from badgegate.errors import ErrorCode
from badgegate.formats.events import Kind
from badgegate.reasons import hint_for
from badgegate_host.terminal import explain
from badgegate_office.config.policy_file import Strike
from badgegate_office.registry.events import Entry
from badgegate_office.registry.site import UPLOADS
from badgegate_office.sync.delivery import Delivery

BUNDLES = {
    "current": "Up to date",
    "unreported": "Not yet heard from",
    "behind": "Needs an update",
    "unknown": "Has changes from another copy",
    "old-release": "Needs Badgegate upgraded",
    "removing": "Removed, and needs its last update",
}
_REMEDIES = {
    ErrorCode.NEEDS_PASSPHRASE: "Type it on this page, and try again.",
    ErrorCode.NEEDS_FACE_DETECTOR: "Adding one person lets you drag a frame, and Settings has a better detector.",
    ErrorCode.DOUBTFUL_CLOCK: "Set the clock, or confirm it on the Today page.",
    ErrorCode.DOOR_IN_POLICY: "Take it out of the rules under Access first.",
    ErrorCode.NOT_REMOTE: "Link it under Doors, and allow it under Access.",
    ErrorCode.JUST_RESTORED: "Update another door first.",
    ErrorCode.CARD_UNRECORDED: "Replace or revoke the card on the person's page.",
}
_UPLOADED = re.compile(rf"\S*(?: \S+)*?[\\/]{UPLOADS}[\\/][0-9a-f-]+[\\/](?:[0-9a-f]{{12}}[\\/])?")
_EVENTS = {
    Kind.GRANTED: "Let in",
    Kind.VERIFIED: "Passed to the panel",
    Kind.REFUSED: "Refused",
    Kind.TAMPER: "Case opened",
    Kind.TAMPER_ENDED: "Case closed",
    Kind.BUNDLE_INSTALLED: "Updated",
    Kind.PIN_WANTED: "PIN asked for",
    Kind.EXIT_REQUEST: "Exit button",
    Kind.UNLOCK: "Unlocked",
    Kind.LOCK: "Locked",
}
_SETTINGS = {
    "pin": "Asking for a PIN",
    "pin_free_hours": "The time without a PIN",
    "unlocked_hours": "The time unlocked",
    "remote": "Unlocking from afar",
    "lockdown_groups": "Who may pass during a lockdown",
    "screen_groups": "Who may show a phone",
    "strike": "The longer time to open doors",
    "holidays": "The list of holidays",
    "groups": "The list of groups",
}
_NAMED_DOORS = 6


def sentence(text: str) -> str:
    return text and f"{text[0].upper()}{text[1:]}{'' if text[-1] in '.?' else '.'}"


def of_error(error: Exception) -> str:
    """Return an error as a sentence with its remedy. An uploaded file is called by its own name."""
    remedy = _REMEDIES.get(getattr(error, "code", ErrorCode.FAILED), "")
    return f"{sentence(_UPLOADED.sub('', explain(error)))} {remedy}".strip()


def of_delivery(delivery: Delivery) -> tuple[str, bool]:
    """Return which doors have a change, and whether all do."""
    parts = [
        delivery.confirmed and f"Confirmed by {_doors(delivery.confirmed)}.",
        delivery.unconfirmed and f"Not yet confirmed by {_doors(delivery.unconfirmed)}.",
        delivery.waiting and f"Not yet at {_doors(delivery.waiting)}: take a stick there, from the Doors page.",
    ]
    complete = not (delivery.unconfirmed or delivery.waiting)
    return " ".join(each for each in parts if each) or "No door needs an update for this.", complete


def of_kind(kind: str) -> str:
    return _EVENTS[Kind(kind)] if kind in _EVENTS else kind.replace("-", " ").capitalize()


def tone_of(entry: Entry) -> str:
    """Return how the pages colour an event."""
    if entry.alarm or entry.kind in (Kind.FAULT, Kind.LOCKDOWN):
        return "bad"
    if entry.kind in (Kind.REFUSED, Kind.ORDER_REFUSED):
        return "warning"
    return "good" if entry.kind in (Kind.GRANTED, Kind.VERIFIED, Kind.REMOTE_UNLOCK, Kind.REMOTE_HOLD) else ""


def of_cause(entry: Entry) -> str:
    return sentence(entry.detail or hint_for(entry.reason) or entry.reason)


def of_time(moment: datetime, now: datetime) -> str:
    if moment.date() == now.date():
        return f"{moment:%H:%M:%S}"
    return f"{moment:%a} {moment.day} {moment:%b}{'' if moment.year == now.year else f' {moment.year}'}, {moment:%H:%M}"


def of_day(day: date) -> str:
    return f"{day.day} {day:%B %Y}"


def of_hours(hours: Sequence[str] | None) -> str:
    return "at all hours" if hours is None else "; ".join(hours) or "never"


def of_setting(name: str) -> str:
    door, _, key = name.rpartition(" ")
    words = _SETTINGS.get(key, key.replace("_", " ").capitalize())
    return f"{words} at {door}" if door else words


def of_value(value: object) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, Strike):
        return f"{value.seconds:g} s for {' and '.join(value.groups)}"
    return (", ".join(map(of_value, value)) if isinstance(value, tuple) else str(value or "")) or "none"


def _doors(names: Sequence[str]) -> str:
    return ", ".join(names) if len(names) <= _NAMED_DOORS else f"{len(names)} doors"
