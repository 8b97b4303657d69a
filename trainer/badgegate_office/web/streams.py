"""Events as they happen, for the pages and the API."""

import asyncio
from collections.abc import AsyncIterator, Callable

from litestar.concurrency import sync_to_thread
from litestar.response import ServerSentEventMessage

from badgegate_office.registry import events
from badgegate_office.registry.events import Entry
from badgegate_office.web import security

_POLL_SECONDS = 0.05
_POLLS_BETWEEN_CHECKS = 40


async def follow(
    connection: security.Connection, after: int | None, describe: Callable[[Entry], str]
) -> AsyncIterator[ServerSentEventMessage]:
    """Yield each event that is stored after the one numbered `after`, until the listener's access ends."""
    office, polls = security.console_of(connection).office, 0
    # A browser that reconnects names the last event that it had.
    if (resumed := connection.headers.get("Last-Event-ID", "")).isdecimal() and len(resumed) < 18:
        after = int(resumed)
    position = await sync_to_thread(events.last_position, office.site) if after is None else after
    while not office.stopping.is_set():
        if polls % _POLLS_BETWEEN_CHECKS == 0:
            if not await sync_to_thread(security.operator_of, connection):
                return
            yield ServerSentEventMessage(None, comment="listening")
        found = await sync_to_thread(events.stored_after, office.site, position)
        for entry in found:
            yield ServerSentEventMessage(describe(entry), id=(position := entry.position))
        polls += 1
        await asyncio.sleep(0 if found else _POLL_SECONDS)
