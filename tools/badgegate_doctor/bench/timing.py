"""How long each stage takes on this computer, on one core, as a door runs it."""

import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from badgegate.arrays import Colour
from badgegate.errors import BundleError
from badgegate.formats import credential
from badgegate.policy import Situation
from badgegate.verifier import Verifier
from badgegate.vision import locate, quality
from badgegate.vision.crop import crop_in
from badgegate.vision.geometry import LAYOUTS
from badgegate.vision.pixels import has_colour
from badgegate.vision.scan import find_codes
from badgegate_doctor.camera.preview import Preview, watch
from badgegate_door.hardware.camera import Camera

WHOLE = "frame with a card"


@dataclass(frozen=True)
class Timing:
    """These are the times of one stage, in milliseconds."""

    median: float
    slow: float
    """This is the 95th percentile."""
    cpu: float
    """This is the mean processor time, which a busy board does not stretch."""


def time_stages(verifier: Verifier, frame: Colour, empty: Colour, rounds: int) -> Iterator[tuple[str, Timing]]:
    """Time each stage on the same input that the verifier gives it."""
    now = verifier.bundle.created
    verdict = verifier.verify(frame, now)
    code, claims, placement = verdict.code, verdict.claims, verdict.placement
    crop, vector = verdict.crop, verdict.vector
    if not (code and claims and placement) or crop is None or vector is None:
        raise BundleError(f"the test card cannot be judged here ({verdict.hint}); run `badgegate-doctor check`")
    layout, hasher = LAYOUTS[claims.layout], verifier.hashers[claims.model]
    stages: dict[str, Callable[[], object]] = {
        "find and read the code": lambda: find_codes(frame),
        "signature": lambda: credential.read_code(code.text, verifier.bundle.keys),
        "policy": lambda: verifier.rules.decide(claims, now, Situation()),
        "find the keyline": lambda: locate.register(frame, locate.rough_placement(code.corners, layout), layout),
        "cut out the portrait": lambda: locate.rectify(frame, placement.to_frame, layout.portrait),
        "colour and paper": lambda: crop_in(frame, crop.grey, placement.to_frame, layout, has_colour(frame)),
        "quality": lambda: quality.measure(code.corners, placement, crop.grey),
        "hash": lambda: hasher.vector(crop),
        "compare": lambda: verifier.compare(verdict, [vector]),
        WHOLE: lambda: verifier.verify(frame, now),
        "empty frame": lambda: verifier.verify(empty, now),
    }
    for name, stage in stages.items():
        yield name, _time(stage, rounds)


def frame_rate(camera: Camera, preview: Preview, most: int) -> float:
    """Return how many frames are read and judged in a second."""
    count, start = 0, time.perf_counter()
    for count, frame in enumerate(watch(camera), 1):
        preview(frame)
        if count == most:
            break
    return count / (time.perf_counter() - start)


def peak_mebibytes() -> float | None:
    if sys.platform == "win32":
        return None
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def _time(stage: Callable[[], object], rounds: int) -> Timing:
    marks, cpu = [time.perf_counter()], time.process_time()
    for _ in range(rounds):
        stage()
        marks.append(time.perf_counter())
    median, slow = np.percentile(1000 * np.diff(marks), (50, 95)).tolist()
    return Timing(median, slow, 1000 * (time.process_time() - cpu) / rounds)
