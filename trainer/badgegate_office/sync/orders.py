"""Taking an order to a linked door, and waiting to hear what came of it."""

import secrets
import time
from contextlib import closing

from badgegate.errors import LinkError
from badgegate.formats.orders import Deed, RemoteOrder, seal_order
from badgegate_host.logins import topic, user_of
from badgegate_office.registry import events
from badgegate_office.registry.broker import Broker
from badgegate_office.registry.doors import Door
from badgegate_office.registry.events import Entry
from badgegate_office.registry.site import Site
from badgegate_office.sync import exchange


def send_order(site: Site, broker: Broker, door: Door, deed: Deed, until: float | None) -> Entry:
    """Return the event with which the door answers. Raises LinkError.

    The door first gets any bundle that it lacks, since that may hold a lockdown.
    """
    root, position = site.vault.root, events.last_position(site)
    with closing(exchange.Conversation(site, broker, [door], ask_all=True)) as conversation:
        conversation.settle()
        (link,) = conversation.links.values()
        if not link.challenge:
            raise LinkError(f"{door.name} does not answer, so nothing was done")
        if link.door.behind and deed is not Deed.LOCK:
            raise LinkError(f"{door.name} has not confirmed its latest bundle, so nothing was done")
        seconds = max(until - site.clock(), 0) if until else 0
        order = RemoteOrder(door.key.door, link.challenge, secrets.token_bytes(8), deed, site.author, seconds)
        conversation.connection.send(topic(user_of(door.key), "order"), seal_order(order, door.key, root))
        deadline = time.monotonic() + exchange.PATIENCE_SECONDS
        while time.monotonic() < deadline:
            conversation.listen()
            while found := events.stored_after(site, position):
                position = found[-1].position
                if answers := [each for each in found if (each.door, each.code) == (door.name, order.code)]:
                    return answers[0]
    raise LinkError(f"{door.name} did not confirm the order. If it has not acted on it within seconds, it never will")
