"""The archive for support. It is built from an allow-list: no file is copied, and no message is quoted.

A message may quote a line of door.toml, and a line of door.toml may be a password.
"""

import io
import json
import platform
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict
from datetime import UTC, datetime
from importlib import metadata

from badgegate.formats.events import Kind
from badgegate_doctor.checks.door_under_test import DoorUnderTest
from badgegate_doctor.checks.findings import Finding
from badgegate_doctor.checks.run import check_all
from badgegate_doctor.inspection import bundle_summary
from badgegate_doctor.support.history import History
from badgegate_door.storage.event_log import read_log
from badgegate_host.config import DoorConfig
from badgegate_host.terminal import EXPECTED_ERRORS

FORMAT = 1
_LIBRARIES = ("badgegate", "numpy", "opencv-python-headless", "onnxruntime", "zxing-cpp", "gpiozero", "picamera2")
_SETTINGS = {
    "relay": ("pin", "active_high", "strike_seconds"),
    "outputs": ("green", "red", "buzzer", "lamp", "lamp_always"),
    "inputs": ("exit", "contact", "tamper", "lockdown", "held_open_seconds", "forced_open_alarm"),
    "camera": ("width", "height", "frame_rate", "focus_cm", "short_exposure", "exposure_ev", "mains_hz"),
    "screen_check": ("delay_frames",),
}


def report(door: DoorUnderTest) -> tuple[bytes, str]:
    """Return the ZIP file, and the summary that is in it."""
    checks, history = check_all(door), History((door.bundle and door.bundle.policy.zone) or UTC)
    with suppress(*EXPECTED_ERRORS):  # As much of a damaged log as can be read.
        history.add(read_log(door.folder.log_file))
    facts = {
        "format": FORMAT,
        "made": datetime.fromtimestamp(door.now, UTC).isoformat(timespec="seconds"),
        "board": _board(door),
        "versions": dict(_versions()),
        "checks": {name: finding.grade for name, finding in checks.items()},
        "settings": door.config and _settings(door.config),
        "bundle": door.bundle and bundle_summary(door.bundle),
        "events": history.events,
        "refusals by hour": dict(sorted(history.refusals.items())),
        "creeping cards": [asdict(card) for card in history.creeping()],
    }
    summary, archive = "\n".join(_summary(checks, history)), io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as contents:
        contents.writestr("summary.txt", f"{summary}\n")
        contents.writestr("report.json", json.dumps(facts, indent=2))
    return archive.getvalue(), summary


def _summary(checks: dict[str, Finding], history: History) -> Iterator[str]:
    problems = [f"{name} ({finding.grade})" for name, finding in checks.items() if finding.grade in ("warn", "fail")]
    yield f"Checks that did not pass: {', '.join(problems) or 'none'}"
    granted = history.events[Kind.GRANTED] + history.events[Kind.VERIFIED]
    yield f"Cards granted: {granted:,}; refused: {history.events[Kind.REFUSED]:,}"
    yield f"Refusals by hour ({history.zone}):{'' if history.refusals else ' none'}"
    for hour, reasons in sorted(history.refusals.items()):
        yield f"  {hour}  {', '.join(f'{reason} {count}' for reason, count in reasons.most_common())}"
    cards = history.creeping()
    yield f"Cards creeping towards the limit of 1:{'' if cards else ' none'}"
    for card in cards:
        yield f"  holder {card.holder}: from {card.at_first:.2f} to {card.lately:.2f} over {card.showings} showings"


def _board(door: DoorUnderTest) -> dict[str, object]:
    return {
        "model": door.board.model,
        "system": f"{platform.system()} {platform.release()} {platform.machine()}",
        "celsius": door.board.celsius(),
        "throttling": door.board.throttling(),
        "service": asdict(door.service),
    }


def _versions() -> Iterator[tuple[str, str]]:
    yield "python", platform.python_version()
    for name in _LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            yield name, metadata.version(name)


def _settings(config: DoorConfig) -> dict[str, object]:
    tables = {name: getattr(config, name) for name in _SETTINGS}
    return {name: table and {key: getattr(table, key) for key in _SETTINGS[name]} for name, table in tables.items()}
