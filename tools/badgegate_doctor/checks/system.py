"""Checks of the computer: its clock, its supply, its temperature and the door's service."""

from badgegate.policy import Policy
from badgegate_doctor.checks.door_under_test import DoorUnderTest
from badgegate_doctor.checks.findings import (
    NOT_A_PI,
    REINSTALL,
    SEE_JOURNAL,
    Finding,
    failure,
    passed,
    skipped,
    warning,
)
from badgegate_door.hardware.clock import Clock

SET_TIME = "Run `sudo badgegate-door set-time DOOR DATE TIME`, and fit a battery clock or give it a new battery."
_BETTER_SUPPLY = "Use the official supply and a short cable, and power the lock from a supply of its own."

_UNDER_VOLTAGE, _THROTTLED, _SINCE_BOOT = 0x1, 0xE, 16
"""These are bits of `vcgencmd get_throttled`, and how far up they are repeated for what has happened since boot."""
_WARM, _HOT = 70, 80


def clock(door: DoorUnderTest) -> Finding:
    if door.bundle and door.now < door.bundle.created:
        return failure("the clock is behind the date on which the bundle was made", SET_TIME)
    if source := Clock(door.folder, door.board.root).source():
        return passed(f"set by {source}")
    if door.bundle and _has_schedule(door.bundle.policy):
        return failure("nothing has set the clock since boot, so cards with opening hours are refused", SET_TIME)
    return warning("nothing has set the clock since boot, so visitors and cards near their end are refused", SET_TIME)


def power(door: DoorUnderTest) -> Finding:
    if not door.board.is_pi:
        return NOT_A_PI
    if (flags := door.board.throttling()) is None:
        return warning("`vcgencmd get_throttled` gives no answer", "Run this with sudo.")
    if flags & _UNDER_VOLTAGE:
        return failure("the supply's voltage is too low now", _BETTER_SUPPLY)
    if flags >> _SINCE_BOOT & _UNDER_VOLTAGE:
        return warning("the supply's voltage has dipped since boot", _BETTER_SUPPLY)
    return passed("no under-voltage since boot")


def heat(door: DoorUnderTest) -> Finding:
    if not door.board.is_pi:
        return NOT_A_PI
    if (celsius := door.board.celsius()) is None:
        return skipped("the kernel gives no temperature")
    detail, remedy = f"the processor is at {celsius:.0f} C", "Shade or vent the case, or fit a heat sink."
    if celsius >= _WARM:
        return (failure if celsius >= _HOT else warning)(detail, remedy)
    # A low voltage throttles too, and is the other check's to report.
    past = (door.board.throttling() or 0) >> _SINCE_BOOT
    if past & _THROTTLED and not past & _UNDER_VOLTAGE:
        return warning(f"{detail}, and has been throttled since boot", remedy)
    return passed(detail)


def service(door: DoorUnderTest) -> Finding:
    unit = door.service
    if not unit.installed:
        return failure("badgegate-door.service is not installed", REINSTALL) if door.board.is_pi else NOT_A_PI
    if unit.state == "inactive":
        return failure("the door is stopped", "sudo systemctl start badgegate-door")
    if unit.state != "active":
        return failure(f"the door is not running: it is {unit.state}", SEE_JOURNAL)
    if not unit.enabled:
        return failure("the door will not start at the next boot", "sudo systemctl enable badgegate-door")
    if unit.restarts:
        return warning(f"running; restarts after a failure: {unit.restarts}", SEE_JOURNAL)
    return passed("running")


def _has_schedule(policy: Policy) -> bool:
    return any(access.hours for access in policy.access)
