"""What a file holds. Each fact is picked by name, so that no secret is shown by oversight."""

from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from badgegate import limits
from badgegate.errors import BundleError, FormatError, PhotoError, SignatureError
from badgegate.formats import credential
from badgegate.formats.bundle import Bundle, open_bundle
from badgegate.formats.doorkey import DoorKey
from badgegate.policy import EVERYONE, VISITORS, Schedule
from badgegate.vision.geometry import LAYOUTS
from badgegate.vision.pixels import to_grey
from badgegate.vision.scan import find_codes
from badgegate_door.hardware.recording import read_picture
from badgegate_door.storage.bundles import read_bundle
from badgegate_host import files
from badgegate_host.folder import BUNDLE_SUFFIX, DoorFolder

Facts = Iterator[tuple[str, object]]
_DAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")


def inspect(path: Path, door: DoorFolder | None) -> Facts:
    if path.suffix.lower() == ".key":
        key = DoorKey.decode(files.read_limited(path, limits.KEY_FILE_BYTES))
        yield from {"key of door": key.name, "door id": key.door.hex()}.items()
    elif path.suffix.lower() == BUNDLE_SUFFIX:
        door = door or DoorFolder(path.parent)
        if not door.key_file.exists():
            raise BundleError(f"{path} is encrypted for one door; name that door's folder with --door")
        yield "bundle of door", door.key().name
        yield from _bundle(open_bundle(read_bundle(path), door.key()))
    else:
        yield from _cards(path, door.bundle() if door else None)


def bundle_summary(bundle: Bundle) -> dict[str, object]:
    statuses = list(bundle.holders.values())
    return {
        "sequence": bundle.sequence,
        "made": _moment(bundle.created),
        "card keys": sorted(bundle.keys),
        "models": sorted(bundle.models),
        "time zone": bundle.policy.timezone,
        "lockdown": bundle.policy.lockdown,
        "asks for PINs": bundle.policy.pin_salt is not None,
        "holders with a PIN": sum(each.verifier is not None for each in bundle.pins.values()),
        "holders with a revoked card": sum(bool(each.cutoff) for each in statuses),
        "holders suspended": sum(each.suspended for each in statuses),
        "holders with other groups": sum(each.groups is not None for each in statuses),
    }


def _bundle(bundle: Bundle) -> Facts:
    yield from bundle_summary(bundle).items()
    for number, model in bundle.models.items():
        zones = (f"{zone.name} {zone.directions * model.recipe.bits} bits" for zone in model.recipe.zones)
        yield f"model {number}", ", ".join(zones)
    policy = bundle.policy
    admitted = [f"{_groups(each.groups)}: {_hours(each.hours)}" for each in policy.access if each.hours != ()]
    yield "admits", "; ".join(admitted) or "no one"
    if bundle.other_policies:
        yield "further policies to pass", len(bundle.other_policies)
    yield "unlocked", _hours(policy.unlocked_hours)
    yield "no PIN needed", _hours(policy.pin_free_hours if policy.pin_salt else None)
    yield "holidays", ", ".join(map(str, policy.holidays)) or "none"


def _cards(path: Path, bundle: Bundle | None) -> Facts:
    """Yield the facts of the one card in a picture. The code's text is left out: with the photo, it is the card."""
    codes = find_codes(to_grey(read_picture(path)))
    if not codes:
        raise PhotoError(f"no QR code can be read in {path}; `badgegate-doctor explain` says why")
    if len(codes) > 1:
        codes = [code for code in codes if code.text.startswith(credential.PREFIX)] or codes[:1]
    if len(codes) > 1:
        raise PhotoError(f"{path} shows {len(codes)} cards; crop it to one")
    claims = credential.parse_code(codes[0].text)[1]
    yield "card of holder", claims.holder
    yield "signature", _signature(codes[0].text, bundle)
    yield "issued", _moment(claims.issued)
    if claims.starts:
        yield "first day", str(claims.first_day)
    yield "expires", _moment(claims.expires)
    yield from {"groups": _groups(claims.groups), "card key": claims.key, "model": claims.model}.items()
    yield "layout", LAYOUTS[claims.layout].name if claims.layout in LAYOUTS else f"{claims.layout}, which is unknown"
    yield "hash", f"{len(claims.hash)} bytes, in {len(claims.tolerances)} zones"


def _signature(text: str, bundle: Bundle | None) -> str:
    if not bundle:
        return "not checked, so anyone may have written this; add --door"
    try:
        credential.read_code(text, bundle.keys)
    except (FormatError, SignatureError) as error:
        return f"BAD: {error}"
    return "good"


def _groups(mask: int) -> str:
    """Name the groups in a mask. The site's own are given by number, since only the site knows their names."""
    names = {EVERYONE: "everyone", VISITORS: "visitors"}
    return ", ".join(names.get(1 << bit, f"group {bit}") for bit in range(32) if mask >> bit & 1) or "none"


def _hours(hours: Schedule | None) -> str:
    if hours is None:
        return "always"
    return ", ".join(f"{_DAYS[each.weekday]} {_time(each.start)}-{_time(each.end)}" for each in hours) or "never"


def _time(minutes: int) -> str:
    return f"{minutes // 60 % 24:02}:{minutes % 60:02}"


def _moment(seconds: int) -> str:
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%d %H:%M} UTC"
