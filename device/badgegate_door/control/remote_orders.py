"""Whether a door obeys a remote order, and what it logs about one."""

from badgegate.formats.events import Kind
from badgegate.formats.orders import Deed, RemoteOrder

_KINDS = {Deed.UNLOCK: Kind.REMOTE_UNLOCK, Deed.HOLD: Kind.REMOTE_HOLD, Deed.LOCK: Kind.REMOTE_LOCK}


def refusal(order: RemoteOrder, *, late: bool, has_relay: bool, allowed: bool, locked_down: bool) -> str | None:
    """Return why the door must not obey the order, or None if it may."""
    if late:
        return "it came too late"
    if not has_relay:
        return "an access panel has the lock"
    if not allowed:
        return "the door's policy does not allow remote orders"
    return "the door is in lockdown" if locked_down and order.deed is not Deed.LOCK else None


def log_entry(order: RemoteOrder, refused_because: str | None) -> tuple[Kind, str]:
    """Return the kind and the detail of the event that records what came of the order."""
    if refused_because:
        return Kind.ORDER_REFUSED, f"by {order.operator}: {refused_because}"
    length = f", for {order.seconds / 60:.0f} min" if order.deed is Deed.HOLD else ""
    return _KINDS[order.deed], f"by {order.operator}{length}"
