"""Where a door's frames come from, and the `[camera]` table of door.toml."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, Protocol

import msgspec
from msgspec import Meta

from badgegate.errors import ConfigError

if TYPE_CHECKING:
    from badgegate.arrays import Grey


class Camera(Protocol):
    live: bool
    """False for a recording, which waits for its reader and comes to an end."""

    frame_rate: float
    """Frames a second: what a live camera was asked for, or what a recording was made at."""

    def read(self) -> "Grey | None":
        """The next frame, which the caller owns, or None when a recording has ended.

        A live camera that gives nothing for a second raises HardwareError, and may be read again.
        """

    def close(self) -> None:
        """Release the camera. Returns within seconds even if its driver is stuck, and may be called twice."""


class CameraConfig(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A webcam takes the size and the frame rate; the rest is for a Pi camera."""

    # Even, because YUV420 halves the colour planes.
    width: Annotated[int, Meta(ge=640, le=4608, multiple_of=2)] = 1280
    height: Annotated[int, Meta(ge=480, le=3456, multiple_of=2)] = 720
    frame_rate: Annotated[float, Meta(ge=5, le=120)] = 30.0

    focus_cm: Annotated[float, Meta(ge=5, le=100)] | None = None
    """From lens to card. Left out, a lens that can move focuses by itself, which takes a moment for each card."""

    short_exposure: bool = True
    """Raise the gain before the exposure time: noise averages out of the hash, but hand shake does not."""

    exposure_ev: Annotated[float, Meta(ge=-4, le=4)] = 0.0
    """Stops brighter than the camera would choose. Go below 0 if a white card burns out against a dark doorway."""

    mains_hz: Literal[50, 60] | None = None
    """Set it if the lighting draws dark bands across the picture."""


def open_camera(config: CameraConfig, frames: Path | None = None, webcam: int | None = None) -> Camera:
    """The recording or the webcam if one is named, and otherwise the Pi's camera. Never a substitute."""
    if frames is not None and webcam is not None:
        raise ConfigError("A door has one source of frames: give --frames or --webcam, not both.")
    # Imported late, so that reading door.toml does not load OpenCV.
    if frames is not None:
        from badgegate_door.hardware.recording import Recording

        return Recording(frames)
    if webcam is not None:
        from badgegate_door.hardware.webcam import Webcam

        return Webcam(webcam, config)
    from badgegate_door.hardware.picamera import PiCamera

    return PiCamera(config)
