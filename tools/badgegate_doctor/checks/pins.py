"""Checks of the pins, and that the relay is off whenever no program drives it."""

import re

from badgegate_doctor.checks.door_under_test import DoorUnderTest
from badgegate_doctor.checks.findings import (
    NO_SETTINGS,
    NOT_A_PI,
    REINSTALL,
    Finding,
    failure,
    passed,
    skipped,
    warning,
)


def pins(door: DoorUnderTest) -> Finding:
    if not door.hardware.mock_pins:
        if door.service.holds_hardware:
            return skipped("the service holds them")
        if not door.board.is_pi:
            return NOT_A_PI
    if not door.config:
        return NO_SETTINGS
    with door.hardware.pins(door.config) as opened:
        active = [name for name, on in opened.read().items() if on]
    if active:
        return warning(f"active now: {', '.join(active)}", "If that is not so, `badgegate-doctor pins` finds the wire.")
    return passed("all can be claimed, and no input is active")


def relay_at_boot(door: DoorUnderTest) -> Finding:
    if not door.config:
        return NO_SETTINGS
    if not (relay := door.config.relay):
        return skipped("this door has no relay")
    if relay.active_high and relay.on_at_power_on:
        detail = f"GPIO {relay.pin} is high while the Pi boots, which opens the door"
        return failure(detail, "Move the relay to one of GPIO 9 to 27, and run the installer again.")
    if not door.board.is_pi:
        return passed(f"GPIO {relay.pin} may carry this relay")
    config_txt = door.board.read("boot/firmware/config.txt")
    if levels := re.findall(rf"^gpio={relay.pin}=op,(dl|dh)\b", config_txt, re.MULTILINE):
        if (levels[-1] == "dh") == relay.active_high:  # A later line overrides an earlier one.
            return failure(f"config.txt holds GPIO {relay.pin} on, which opens the door at every boot", REINSTALL)
        return passed(f"config.txt holds GPIO {relay.pin} off")
    if relay.on_at_power_on:
        return failure(f"GPIO {relay.pin} is low while the Pi boots, which may open the door", REINSTALL)
    return warning(f"config.txt does not hold GPIO {relay.pin} off; only a weak pull does", REINSTALL)


def relay_after_kill(door: DoorUnderTest) -> Finding:
    """Check that a killed door lets go of its relay. The kernel is asked, since config.txt applies only at boot."""
    board = door.board
    if not board.is_pi:
        return NOT_A_PI
    if door.config and not door.config.relay:
        return skipped("this door has no relay")
    persists = {board.read(path) for path in board.root.glob("sys/module/pinctrl_*/parameters/persist_gpio_outputs")}
    if "N" in persists:
        return passed("the kernel lets an output go when its program dies")
    if "Y" in persists:
        return failure("outputs stay driven after a kill, so the door could stay unlocked", REINSTALL)
    return warning("this kernel does not say whether outputs persist", "Run `sudo apt full-upgrade`, and reboot.")
