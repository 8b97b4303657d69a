"""Mock pins, and a camera that shows the picture $CARD, for a door that is started by its real unit.

tools/system/check-installer loads this as sitecustomize.
"""

import os
import sys
import time
from pathlib import Path

from gpiozero import Factory
from gpiozero.pins.mock import MockFactory

from badgegate.arrays import Colour, Grey
from badgegate_door.hardware import camera, pins


class StillCamera:
    """The card soon gives way to a speck of a picture, since an emulated processor has little time to spare."""

    live = True
    frame_rate = 5.0

    def __init__(self, *_: object) -> None:
        from badgegate_door.hardware.recording import read_picture

        self._frame = read_picture(Path(os.environ["CARD"]))
        self._frames_left = 10

    def read(self) -> Grey | Colour:
        self._frames_left -= 1
        time.sleep(1 / self.frame_rate if self._frames_left >= 0 else 1)
        return (self._frame if self._frames_left >= 0 else self._frame[:48, :64]).copy()

    def close(self) -> None:
        """There is nothing to release."""


def mock_pins(mock: bool) -> Factory:
    print("pins opened for", sys.argv[1])
    return MockFactory()


vars(camera)["open_camera"] = StillCamera
vars(pins)["pin_factory"] = mock_pins
