"""A USB or built-in camera, through OpenCV."""

from concurrent.futures import Future, wait

import cv2

from badgegate.arrays import Colour
from badgegate.errors import HardwareError
from badgegate_door.hardware import deadlines
from badgegate_host.config import CameraConfig

REMEDY = "Check that it is plugged in, that no other program is using it, and that this one may use the camera."


class Webcam:
    """This reads a webcam on a background thread, so that a stuck driver cannot hang the caller."""

    live = True

    def __init__(self, index: int, config: CameraConfig) -> None:
        self.frame_rate = config.frame_rate
        self._index = index
        self._device = _open(index, config)
        self._closed = False
        self._frame: Future[Colour | None] = deadlines.in_background(self._grab)
        try:
            self._await_frame(deadlines.FIRST_FRAME_SECONDS)
        except BaseException:
            self.close()
            raise

    def read(self) -> Colour:
        if self._closed:
            raise HardwareError(f"Webcam {self._index} has been closed.")
        # OpenCV's read has no timeout on most systems, and is not safe to enter twice: join one that is still stuck.
        if self._frame.done():
            self._frame = deadlines.in_background(self._grab)
        return self._await_frame(deadlines.FRAME_SECONDS)

    def hold_exposure(self, hold: bool) -> None:
        """Do nothing, since OpenCV cannot hold a webcam's exposure without making it jump."""

    def close(self) -> None:
        if not self._closed:
            self._closed = True
            deadlines.close_or_abandon(self._release)

    def _await_frame(self, seconds: float) -> Colour:
        try:
            frame = self._frame.result(seconds)
        except (TimeoutError, cv2.error):
            frame = None
        if frame is None:
            raise HardwareError(f"Webcam {self._index} gave no frame. {REMEDY}")
        return frame

    def _grab(self) -> Colour | None:
        got, frame = self._device.read()
        return cv2.cvtColor(frame, cv2.COLOR_BGR2RGB) if got else None

    def _release(self) -> None:
        wait([self._frame])  # releasing would unmap the buffers beneath a read
        self._device.release()


def _open(index: int, config: CameraConfig) -> cv2.VideoCapture:
    # OpenCV takes a negative number as any camera, and the hundreds as the choice of a back end.
    if not 0 <= index < 100:
        raise HardwareError(f"There is no webcam {index}: they are numbered from 0 to 99, and the first is 0.")
    device = cv2.VideoCapture(index)
    if not device.isOpened():
        raise HardwareError(f"Webcam {index} cannot be opened. {REMEDY} The first webcam is number 0.")
    # These are wishes; a webcam gives the nearest that it has. Over USB 2, only MJPG carries 720p at full rate.
    device.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))
    device.set(cv2.CAP_PROP_FRAME_WIDTH, config.width)
    device.set(cv2.CAP_PROP_FRAME_HEIGHT, config.height)
    device.set(cv2.CAP_PROP_FPS, config.frame_rate)
    return device
