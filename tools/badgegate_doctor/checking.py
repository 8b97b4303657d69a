"""Every check. Each stands alone, so that one broken part hides no other."""

from collections.abc import Callable

from badgegate_doctor import board_checks, folder_checks
from badgegate_doctor.findings import Finding, failure
from badgegate_doctor.patient import Patient
from badgegate_door.terminal import TROUBLE, explain

_CHECKS: dict[str, tuple[Callable[[Patient], Finding], str]] = {
    "settings": (folder_checks.settings, "Correct door.toml, or copy it from SITE/doors/NAME again."),
    "key": (folder_checks.key, "Copy door.key from SITE/doors/NAME again."),
    "bundle": (folder_checks.bundle, folder_checks.NEW_BUNDLE),
    "model": (folder_checks.model, "Run the installer again."),
    "log": (folder_checks.log, "Restart the door, which starts a new log. If it happens again, replace the SD card."),
    "disk": (folder_checks.disk, "Check that the door's partition is mounted."),
    "clock": (board_checks.clock, board_checks.SET_TIME),
    "camera": (board_checks.camera, "Mend that, and check again."),
    "pins": (board_checks.pins, "Mend that, and check again."),
    "relay-at-boot": (board_checks.relay_at_boot, board_checks.REINSTALL),
    "relay-after-kill": (board_checks.relay_after_kill, board_checks.REINSTALL),
    "power": (board_checks.power, ""),
    "heat": (board_checks.heat, ""),
    "service": (board_checks.service, board_checks.SEE_JOURNAL),
}
"""With the remedy for when the part raises an error."""


def check_all(patient: Patient) -> dict[str, Finding]:
    return {name: _attempt(check, patient, remedy) for name, (check, remedy) in _CHECKS.items()}


def _attempt(check: Callable[[Patient], Finding], patient: Patient, remedy: str) -> Finding:
    try:
        return check(patient)
    except PermissionError as error:
        return failure(explain(error), "Run this with sudo.")
    except TROUBLE as error:
        return failure(explain(error), remedy)
    except ImportError as error:
        return failure(f"a library does not load: {error}", "Run the installer again.")
