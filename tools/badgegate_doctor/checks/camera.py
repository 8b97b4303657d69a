"""Checks of the camera, and of the lamp with which it refuses screens."""

from typing import TYPE_CHECKING

from badgegate.caveats import Caveat
from badgegate.faults import DoorFault
from badgegate.formats.events import Kind
from badgegate_doctor.checks.door_under_test import DoorUnderTest
from badgegate_doctor.checks.findings import NO_SETTINGS, SEE_JOURNAL, Finding, failure, passed, skipped, warning
from badgegate_door.storage.event_log import last_number, read_log

if TYPE_CHECKING:
    from badgegate.arrays import Colour, Grey

_MONOCHROME = warning(
    "the camera is monochrome, so the colour of portraits is not checked",
    "Fit a colour camera. Until then, a card whose colours alone were changed opens the door.",
)
_SETTLING_FRAMES = 15
_BLANK = 2
"""A picture whose grey levels spread less than this shows nothing."""
_RECENT_EVENTS = 5000


def camera(door: DoorUnderTest) -> Finding:
    hardware = door.hardware
    if hardware.frames is None and door.service.holds_hardware:
        return _camera_by_log(door)
    if hardware.own_camera and not door.board.is_pi:
        return skipped("this is not a Raspberry Pi; add --webcam N to check a webcam")
    if not door.config:
        return NO_SETTINGS
    with hardware.camera(door.config) as opened:
        for _ in range(_SETTLING_FRAMES if opened.live else 0):
            opened.read()
        frame = opened.read()
    return _camera_by_frame(frame)


def screens(door: DoorUnderTest) -> Finding:
    if not door.config:
        return NO_SETTINGS
    if door.config.screen_check:
        return passed("the lamp is used to refuse screens")
    if door.config.outputs.lamp is None:
        return skipped("this door has no lamp, so it cannot tell a screen from paper")
    return warning("a photo of a card on a phone opens this door", "Stop the service, and run `badgegate-doctor lamp`.")


def _camera_by_frame(frame: "Grey | Colour | None") -> Finding:
    # These load OpenCV, whose failure must not stop the other checks.
    from badgegate.vision.pixels import has_colour, to_grey

    if frame is None or (grey := to_grey(frame)).std() < _BLANK:
        return warning("the picture is blank", "Uncover the lens, or light what it looks at.")
    if not has_colour(frame):
        return _MONOCHROME
    return passed(f"{grey.shape[1]} x {grey.shape[0]} in colour, mean grey level {grey.mean():.0f}")


def _camera_by_log(door: DoorUnderTest) -> Finding:
    """Judge the camera by the door's log, since the service holds it and a camera has one user at a time."""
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
