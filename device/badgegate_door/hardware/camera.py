"""Where a door's frames come from."""

from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from badgegate_host.config import CameraConfig

if TYPE_CHECKING:
    from badgegate.arrays import Colour, Grey


class Camera(Protocol):
    """A camera gives frames, from a device or from files."""

    live: bool
    """This is false for a recording, which waits for its reader and comes to an end."""

    frame_rate: float
    """This is the frames a second that a live camera was asked for, or that a recording was made at."""

    def read(self) -> "Grey | Colour | None":
        """Return the next frame, which the caller owns, or None when a recording has ended.

        It is RGB unless the source itself is grey, since the verifier checks less of a grey frame.
        A live camera that gives nothing for a second raises HardwareError, and may be read again.
        """

    def hold_exposure(self, hold: bool) -> None:
        """Keep the exposure as it is, or let it follow the light again. A camera that cannot does nothing."""

    def close(self) -> None:
        """Release the camera. This returns within seconds even if the driver is stuck, and may be called twice."""


def open_camera(config: CameraConfig, frames: Path | None = None, webcam: int | None = None) -> Camera:
    """Open the recording or the webcam if one is named, and otherwise the Pi's camera. There is no fallback."""
    # Imported late, so that reading door.toml does not load OpenCV.
    if frames is not None:
        from badgegate_door.hardware.recording import Recording

        return Recording(frames)
    if webcam is not None:
        from badgegate_door.hardware.webcam import Webcam

        return Webcam(webcam, config)
    from badgegate_door.hardware.picamera import PiCamera

    return PiCamera(config)
