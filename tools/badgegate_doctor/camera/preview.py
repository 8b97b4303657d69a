"""Looking through a door's camera in the door's place."""

import time
from collections.abc import Iterator

from msgspec.structs import replace

from badgegate.arrays import Colour, Grey
from badgegate.policy import Policy
from badgegate.verifier import Verdict, Verifier
from badgegate_door.hardware.camera import Camera
from badgegate_host.folder import DoorFolder


class Preview:
    """This judges as the door does, but at any hour and for any group, since only the picture is in question."""

    def __init__(self, folder: DoorFolder) -> None:
        self.verifier = Verifier(replace(folder.bundle(), policy=Policy(), other_policies=()))

    def __call__(self, frame: Grey | Colour) -> Verdict:
        return self.verifier.verify(frame, max(time.time(), self.verifier.bundle.created))


def watch(camera: Camera, seconds: float = float("inf"), pause: float = 0) -> Iterator[Grey | Colour]:
    """Yield a live camera's frames at least `pause` apart until the time is up, or all of a recording's."""
    end, due = time.monotonic() + seconds, 0.0
    while (frame := camera.read()) is not None:
        if camera.live and (now := time.monotonic()) >= end:
            return
        if not camera.live or now >= due:
            due = time.monotonic() + pause
            yield frame
