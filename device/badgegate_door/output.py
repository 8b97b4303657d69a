"""Events and verdicts as lines, for people and as JSON."""

import json
from datetime import datetime
from typing import TYPE_CHECKING

from badgegate.caveats import Caveat
from badgegate.formats.events import Event
from badgegate.reasons import Reason, hint_for

if TYPE_CHECKING:
    from badgegate.verifier import Verdict


def event_json(event: Event) -> str:
    fields = {name: getattr(event, name) for name in event.__struct_fields__[1:]}
    return json.dumps({"event": event.kind} | {name: value for name, value in fields.items() if value is not None})


def event_text(event: Event) -> str:
    words = [
        f"{datetime.fromtimestamp(event.time).astimezone():%Y-%m-%d %H:%M:%S %Z}{' ' if event.clock_trusted else '?'}",
        f"{event.kind:<8}",
        event.holder is not None and f"holder {event.holder}",
        event.distance is not None and f"distance {event.distance:.2f}",
        event.reason and event.reason != Reason.OK and f"{event.reason}: {event.detail or hint_for(event.reason)}",
        event.reason in (None, Reason.OK) and event.detail,
    ]
    return " ".join(word for word in words if isinstance(word, str) and word).rstrip()


def verdict_json(image: str, verdict: "Verdict", milliseconds: float) -> str:
    answer = {name: getattr(verdict, name) for name in ("granted", "reason", "distance", "threshold", "in_colour")}
    return json.dumps({"image": image, **answer, "ms": round(milliseconds, 3), "hint": verdict.hint})


def verdict_text(image: str, verdict: "Verdict", caveat: Caveat | None) -> str:
    distance = "" if verdict.distance is None else f" (distance {verdict.distance:.2f}, limit {verdict.threshold:g})"
    answer = "granted" if verdict.granted else f"refused, {verdict.reason}: {verdict.hint}"
    return f"{image}: {answer}{distance}{f'; {caveat.message}' if caveat else ''}"
