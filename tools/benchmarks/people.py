"""The benchmarks measure on these people, none of whom is used in training or tuning."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import cv2

from badgegate.arrays import Colour
from badgegate.vision.geometry import FACE, PORTRAIT_SIZE
from badgegate_trainer.photos.framing import PRINT_SIZE
from badgegate_trainer.photos.photo import load_photo
from badgegate_trainer.photos.portrait import tone_for_print

_FIRST_TEST_PORTRAIT = 1500


@dataclass(frozen=True)
class People:
    congress: list[Path]
    studio: list[list[Path]]
    """Each expression has a list of everyone, in the same order."""
    real_prints: list[Path]

    @classmethod
    def find(cls, data: Path) -> "People":
        return cls(
            sorted(data.glob("congress/*.jpg"))[_FIRST_TEST_PORTRAIT:],
            [sorted(data.glob(f"studio/{expression}/*.jpg")) for expression in ("neutral", "smiling")],
            sorted(data.glob("real-prints/*/original.png")),
        )


@lru_cache(maxsize=128)
def portrait(path: Path) -> Colour:
    """Return a photo that is framed already, as `issue` would print it."""
    return tone_for_print(cv2.resize(load_photo(path), PRINT_SIZE, interpolation=cv2.INTER_CUBIC))


def skin_tone(path: Path) -> float:
    """Return the mean grey level of the face."""
    return float(cv2.cvtColor(cv2.resize(load_photo(path), PORTRAIT_SIZE), cv2.COLOR_RGB2GRAY)[FACE.slices].mean())
