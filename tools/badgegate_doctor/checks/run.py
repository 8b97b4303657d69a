"""Every check. Each stands alone, so that one broken part hides no other."""

from collections.abc import Callable

from badgegate_doctor.checks import camera, folder, pins, system
from badgegate_doctor.checks.door_under_test import DoorUnderTest
from badgegate_doctor.checks.findings import REINSTALL, SEE_JOURNAL, Finding, failure
from badgegate_host.terminal import EXPECTED_ERRORS, explain

_CHECKS: dict[str, tuple[Callable[[DoorUnderTest], Finding], str]] = {
    "settings": (folder.settings, "Correct door.toml, or copy it from SITE/doors/NAME again."),
    "key": (folder.key, "Copy door.key from SITE/doors/NAME again."),
    "bundle": (folder.bundle, folder.NEW_BUNDLE),
    "model": (folder.model, "Run the installer again."),
    "log": (folder.log, "Restart the door, which starts a new log. If it happens again, replace the SD card."),
    "disk": (folder.disk, "Check that the door's partition is mounted."),
    "clock": (system.clock, system.SET_TIME),
    "camera": (camera.camera, "Fix that, and check again."),
    "pins": (pins.pins, "Fix that, and check again."),
    "screens": (camera.screens, ""),
    "relay-at-boot": (pins.relay_at_boot, REINSTALL),
    "relay-after-kill": (pins.relay_after_kill, REINSTALL),
    "power": (system.power, ""),
    "heat": (system.heat, ""),
    "service": (system.service, SEE_JOURNAL),
}
"""Each check is paired with the remedy to give if it raises an error."""


def check_all(door: DoorUnderTest) -> dict[str, Finding]:
    return {name: _attempt(check, door, remedy) for name, (check, remedy) in _CHECKS.items()}


def _attempt(check: Callable[[DoorUnderTest], Finding], door: DoorUnderTest, remedy: str) -> Finding:
    try:
        return check(door)
    except PermissionError as error:
        return failure(explain(error), "Run this with sudo.")
    except EXPECTED_ERRORS as error:
        return failure(explain(error), remedy)
    except ImportError as error:
        return failure(f"a library does not load: {error}", "Run the installer again.")
