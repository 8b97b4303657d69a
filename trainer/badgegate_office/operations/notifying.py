"""Telling people of alarms through apprise, and telling programs of events through signed webhooks."""

import base64
import hashlib
import hmac
import secrets
from collections.abc import Sequence
from urllib.parse import urlsplit

import apprise
import msgspec
import requests

from badgegate.errors import ErrorCode, LinkError, SiteError
from badgegate_office.formatting import shown_time
from badgegate_office.registry import audit, destinations, events
from badgegate_office.registry.alarms import Alarm
from badgegate_office.registry.destinations import Destination, Kind
from badgegate_office.registry.events import Entry
from badgegate_office.registry.site import Site

_SECRET_PREFIX = "whsec_"
_TIMEOUT_SECONDS = 10
_MOST_LINES = 20


def add_destination(site: Site, kind: Kind, address: str) -> str:
    """Send whatever happens from now on to an address. For a webhook, return the secret that signs it."""
    if kind == "alerts" and not apprise.Apprise.instantiate(address):
        raise SiteError("that is not an address that apprise knows, such as ntfys://topic", ErrorCode.BAD_ADDRESS)
    if kind == "webhook" and not _is_web_address(address):
        raise SiteError("a webhook's address starts with https:// or http://", ErrorCode.BAD_ADDRESS)
    secret = f"{_SECRET_PREFIX}{base64.b64encode(secrets.token_bytes(32)).decode()}" if kind == "webhook" else ""
    with site.transaction():
        destinations.add(site, kind, address, secret)
        audit.record(site, f"add-{kind}", shown(address))
    return secret


def remove_destination(site: Site, number: int) -> None:
    with site.transaction():
        destinations.remove(site, (found := _find(site, number)).number)
        audit.record(site, f"remove-{found.kind}", shown(found.address))


def test_destination(site: Site, number: int) -> None:
    """Send a trial, and start a destination that a restore has paused. Raises LinkError."""
    if (found := _find(site, number)).kind == "webhook":
        send_events(site, found, [])
    else:
        _notify(found, "Badgegate: a test", "Alarms will come to this address.")
    destinations.advance(site, number, events.last_position(site) if found.position is None else found.position)


def shown(address: str) -> str:
    """Return an address without any part that may be a secret. With most services, even the host is one."""
    scheme = address.partition("://")[0]
    return f"{scheme}://{urlsplit(address).hostname}" if _is_web_address(address) else f"{scheme}://…{address[-3:]}"


def send_alarms(site: Site, destination: Destination, alarms: Sequence[Alarm]) -> None:
    """Send one message for them all, which names no person. Raises LinkError."""
    lines = [f"{each}, {shown_time(each.time, site.zone, each.clock_trusted)}" for each in alarms[:_MOST_LINES]]
    others = f" and {len(alarms) - 1} more" if alarms[1:] else ""
    _notify(destination, f"Badgegate: {alarms[0]}{others}", "\n".join(lines))


def send_events(site: Site, destination: Destination, entries: Sequence[Entry]) -> None:
    """Post events, signed as the Standard Webhooks specification says. Raises LinkError."""
    body, now = msgspec.json.encode({"type": "events", "data": entries}), str(site.now())
    identifier = hashlib.sha256(body).hexdigest()[:32]
    key = base64.b64decode(destination.secret.removeprefix(_SECRET_PREFIX))
    signature = base64.b64encode(hmac.digest(key, f"{identifier}.{now}.".encode() + body, "sha256")).decode()
    headers = {
        "webhook-id": identifier,
        "webhook-timestamp": now,
        "webhook-signature": f"v1,{signature}",
        "Content-Type": "application/json",
    }
    try:
        with requests.post(
            destination.address, body, headers=headers, timeout=_TIMEOUT_SECONDS, allow_redirects=False, stream=True
        ) as reply:
            status = reply.status_code
    except (requests.RequestException, ValueError) as error:
        raise LinkError(f"{shown(destination.address)} cannot be reached ({type(error).__name__})") from error
    if status not in range(200, 300):
        raise LinkError(f"{shown(destination.address)} answered with the status {status}")


def _notify(destination: Destination, title: str, body: str) -> None:
    if not apprise.Apprise(destination.address).notify(
        body, title, apprise.NotifyType.WARNING, apprise.NotifyFormat.TEXT
    ):
        raise LinkError(f"{shown(destination.address)} did not take the message; check the address and the network")


def _is_web_address(address: str) -> bool:
    try:
        return urlsplit(address).scheme in ("http", "https") and bool(urlsplit(address).hostname)
    except ValueError:
        return False


def _find(site: Site, number: int) -> Destination:
    if found := [each for each in destinations.all_destinations(site) if each.number == number]:
        return found[0]
    raise SiteError("that address has been removed")
