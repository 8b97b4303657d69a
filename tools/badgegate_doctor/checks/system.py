"""Checks of the computer and of what is wired to it."""

import re
from typing import TYPE_CHECKING

from badgegate.caveats import Caveat
from badgegate.faults import DoorFault
from badgegate.formats.events import Kind
from badgegate.policy import Policy
from badgegate_doctor.checks.door_under_test import DoorUnderTest
from badgegate_doctor.checks.findings import Finding, failure, passed, skipped, warning
from badgegate_door.hardware.clock import Clock
from badgegate_door.storage.event_log import last_number, read_log

if TYPE_CHECKING:
    from badgegate.arrays import Colour, Grey

SET_TIME = "Run `sudo badgegate-door set-time DOOR DATE TIME`, and fit a battery clock or give it a new battery."
REINSTALL = "Run the installer again, and reboot."
SEE_JOURNAL = "`journalctl -u badgegate-door -n 50` says why."
_BETTER_SUPPLY = "Use the official supply and a short cable, and power the lock from a supply of its own."

_MONOCHROME = warning(
    "the camera is monochrome, so the colour of portraits is not checked",
    "Fit a colour camera. Until then, a card whose colours alone were changed opens the door.",
)
_NOT_A_PI, _NO_SETTINGS = skipped("this is not a Raspberry Pi"), skipped("door.toml cannot be read")
_PULLED_UP = range(9)
_UNDER_VOLTAGE, _THROTTLED, _SINCE_BOOT = 0x1, 0xE, 16
"""Bits of `vcgencmd get_throttled`, and how far up they are repeated for what has happened since boot."""
_WARM, _HOT = 70, 80
_SETTLING_FRAMES = 15
_BLANK = 2
"""The spread of grey levels under which a picture shows nothing."""
_RECENT_EVENTS = 5000


def clock(door: DoorUnderTest) -> Finding:
    if door.bundle and door.now < door.bundle.created:
        return failure("the clock is behind the date on which the bundle was made", SET_TIME)
    if source := Clock(door.folder, door.board.root).source():
        return passed(f"set by {source}")
    if door.bundle and _keeps_hours(door.bundle.policy):
        return failure("nothing has set the clock since boot, so cards with opening hours are refused", SET_TIME)
    return warning("nothing has set the clock since boot, so visitors and cards near their end are refused", SET_TIME)


def camera(door: DoorUnderTest) -> Finding:
    hardware = door.hardware
    if hardware.frames is None and door.service.holds_hardware:
        return _camera_by_log(door)
    if hardware.own_camera and not door.board.is_pi:
        return skipped("this is not a Raspberry Pi; add --webcam N to check a webcam")
    if not door.config:
        return _NO_SETTINGS
    with hardware.camera(door.config) as opened:
        for _ in range(_SETTLING_FRAMES if opened.live else 0):
            opened.read()
        frame = opened.read()
    return _camera_by_frame(frame)


def pins(door: DoorUnderTest) -> Finding:
    if not door.hardware.mock_pins:
        if door.service.holds_hardware:
            return skipped("the service holds them")
        if not door.board.is_pi:
            return _NOT_A_PI
    if not door.config:
        return _NO_SETTINGS
    with door.hardware.pins(door.config) as opened:
        active = [name for name, on in opened.read().items() if on]
    if active:
        return warning(f"active now: {', '.join(active)}", "If that is not so, `badgegate-doctor pins` finds the wire.")
    return passed("all can be claimed, and no input is active")


def screens(door: DoorUnderTest) -> Finding:
    if not door.config:
        return _NO_SETTINGS
    if door.config.screen_check:
        return passed("the lamp is used to refuse screens")
    if door.config.outputs.lamp is None:
        return skipped("this door has no lamp, so it cannot tell a screen from paper")
    return warning("a photo of a card on a phone opens this door", "Stop the service, and run `badgegate-doctor lamp`.")


def relay_at_boot(door: DoorUnderTest) -> Finding:
    if not door.config:
        return _NO_SETTINGS
    if not (relay := door.config.relay):
        return skipped("this door has no relay")
    if relay.active_high and relay.pin in _PULLED_UP:
        detail = f"GPIO {relay.pin} is high while the Pi boots, which opens the door"
        return failure(detail, "Move the relay to one of GPIO 9 to 27, and run the installer again.")
    if not door.board.is_pi:
        return passed(f"GPIO {relay.pin} may carry this relay")
    level = "dl" if relay.active_high else "dh"
    if re.search(rf"^gpio={relay.pin}=op,{level}\b", door.board.read("boot/firmware/config.txt"), re.MULTILINE):
        return passed(f"config.txt holds GPIO {relay.pin} off")
    if not relay.active_high and relay.pin not in _PULLED_UP:
        return failure(f"GPIO {relay.pin} is low while the Pi boots, which may open the door", REINSTALL)
    return warning(f"config.txt does not hold GPIO {relay.pin} off; only a weak pull does", REINSTALL)


def relay_after_kill(door: DoorUnderTest) -> Finding:
    """The running kernel is asked, since a line in config.txt does nothing until a reboot."""
    board = door.board
    if not board.is_pi:
        return _NOT_A_PI
    if door.config and not door.config.relay:
        return skipped("this door has no relay")
    persists = {board.read(path) for path in board.root.glob("sys/module/pinctrl_*/parameters/persist_gpio_outputs")}
    if "N" in persists:
        return passed("the kernel lets an output go when its program dies")
    if "Y" in persists:
        return failure("outputs stay driven after a kill, so the door could stay unlocked", REINSTALL)
    return warning("this kernel does not say whether outputs persist", "Run `sudo apt full-upgrade`, and reboot.")


def power(door: DoorUnderTest) -> Finding:
    if not door.board.is_pi:
        return _NOT_A_PI
    if (flags := door.board.throttling()) is None:
        return warning("`vcgencmd get_throttled` gives no answer", "Run this with sudo.")
    if flags & _UNDER_VOLTAGE:
        return failure("the supply's voltage is too low now", _BETTER_SUPPLY)
    if flags >> _SINCE_BOOT & _UNDER_VOLTAGE:
        return warning("the supply's voltage has dipped since boot", _BETTER_SUPPLY)
    return passed("no under-voltage since boot")


def heat(door: DoorUnderTest) -> Finding:
    if not door.board.is_pi:
        return _NOT_A_PI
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
        return failure("badgegate-door.service is not installed", REINSTALL) if door.board.is_pi else _NOT_A_PI
    if unit.state == "inactive":
        return failure("the door is stopped", "sudo systemctl start badgegate-door")
    if unit.state != "active":
        return failure(f"the door is not running: it is {unit.state}", SEE_JOURNAL)
    if not unit.enabled:
        return failure("the door will not start at the next boot", "sudo systemctl enable badgegate-door")
    if unit.restarts:
        return warning(f"running; restarts after a failure: {unit.restarts}", SEE_JOURNAL)
    return passed("running")


def _camera_by_frame(frame: "Grey | Colour | None") -> Finding:
    # These load OpenCV, whose failure must not stop the other checks.
    from badgegate.vision.pixels import has_colour, to_grey

    if frame is None or (grey := to_grey(frame)).std() < _BLANK:
        return warning("the picture is blank", "Uncover the lens, or light what it looks at.")
    if not has_colour(frame):
        return _MONOCHROME
    return passed(f"{grey.shape[1]} x {grey.shape[0]} in colour, mean grey level {grey.mean():.0f}")


def _camera_by_log(door: DoorUnderTest) -> Finding:
    """A camera has one user at a time, so the door's own word is taken."""
    path, fault, monochrome = door.folder.log_file, None, False
    for event in read_log(path, after=last_number(path) - _RECENT_EVENTS):
        about_camera = event.code == DoorFault.CAMERA
        if event.kind == Kind.STARTED or (event.kind == Kind.RECOVERED and about_camera):
            fault = None
        elif event.kind == Kind.FAULT and about_camera:
            fault = event.detail
        if event.kind in (Kind.STARTED, Kind.GRANTED, Kind.VERIFIED):
            monochrome = event.code == Caveat.NO_COLOUR
    if fault:
        return failure(f"the door's log says: {fault}", "Fix that; the door takes the camera up again by itself.")
    if door.service.state != "active":
        return skipped(f"the service is {door.service.state}. {SEE_JOURNAL}")
    return _MONOCHROME if monochrome else passed("the service holds it, and has logged no fault")


def _keeps_hours(policy: Policy) -> bool:
    return any(access.hours for access in policy.access)
