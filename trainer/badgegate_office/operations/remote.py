"""Working a door's lock from the office."""

import threading
from datetime import time

from badgegate.errors import ErrorCode, SiteError
from badgegate.formats.events import Kind
from badgegate.formats.orders import LONGEST_HOLD_SECONDS, Deed
from badgegate_office.registry import audit, state
from badgegate_office.registry.broker import broker_of
from badgegate_office.registry.doors import find_door
from badgegate_office.registry.site import Site
from badgegate_office.sync.broker import is_linked
from badgegate_office.sync.orders import send_order

_TURNS: dict[bytes, threading.Lock] = {}
_TURN_SECONDS = 3


def unlock(site: Site, door: str) -> None:
    """Let one person in. Like the others here, it returns once the door has done so, and otherwise raises."""
    _order(site, door, Deed.UNLOCK, None)


def hold_open(site: Site, door: str, until: time) -> None:
    """Keep a door unlocked until a time today. A lockdown or a restart of the door ends that."""
    site.require_clock()
    moment = site.local(site.clock()).replace(hour=until.hour, minute=until.minute, second=0, microsecond=0).timestamp()
    if not 0 < moment - site.clock() <= LONGEST_HOLD_SECONDS:
        raise SiteError(f"{until:%H:%M} has passed; give a later time today, by the 24-hour clock")
    _order(site, door, Deed.HOLD, moment)


def lock(site: Site, door: str) -> None:
    """End a hold, and any unlocked hours until the next card."""
    _order(site, door, Deed.LOCK, None)


def _order(site: Site, name: str, deed: Deed, until: float | None) -> None:
    door, broker = find_door(site, name), broker_of(site)
    if not (broker and is_linked(site.door_folder(door.name))):
        raise SiteError(f"{door.name} is not linked, so no order can reach it", ErrorCode.NOT_REMOTE)
    if not site.policy.rules_of(door.name).remote:
        raise SiteError(f"the policy does not let {door.name} be worked from afar", ErrorCode.NOT_REMOTE)
    if deed is not Deed.LOCK and state.read(site).lockdown:
        raise SiteError("a lockdown is in force, so no door is unlocked from afar")
    site.require_keys()
    with site.transaction():
        audit.record(site, f"order-{deed}", door.name + (f", until {site.local(until):%H:%M}" if until else ""))
    # A door takes one order for each challenge, so those that are given together must take turns.
    if not (turn := _TURNS.setdefault(door.key.door, threading.Lock())).acquire(timeout=_TURN_SECONDS):
        raise SiteError(f"another order is on its way to {door.name}, so nothing was done; try again")
    try:
        answer = send_order(site, broker, door, deed, until)
    finally:
        turn.release()
    if answer.kind == Kind.ORDER_REFUSED:
        raise SiteError(f"{door.name} refused the order ({answer.detail})")
