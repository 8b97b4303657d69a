"""This reads a folder of photos as the experiments need them: framed, reduced, printed and split."""

import hashlib
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from badgegate.arrays import Colour, Grey
from badgegate.errors import PhotoError
from badgegate.vision.geometry import PORTRAIT_SIZE, Box
from badgegate.vision.pixels import to_grey
from badgegate_trainer.papers.plan import FULL, Plan, random_for
from badgegate_trainer.parallel import in_batches
from badgegate_trainer.photos.photo import load_photo, photos_in
from badgegate_trainer.photos.portrait import portrait_from
from badgegate_trainer.progress import Progress
from badgegate_trainer.simulate.capture import crops
from badgegate_trainer.simulate.conditions import NORMAL

FEWEST = 36
"""The experiments need this many photos, which is a hundredth of what the thesis has."""
VERSIONS = 3
"""Each photo has this many versions under each attack."""
_TRAINING_SHARE = 1500 / FULL.photos
_BATCH = 20


@dataclass(frozen=True)
class Photo:
    path: Path
    framed: bool

    def portrait(self) -> Colour:
        return portrait_from(self.path, Box(0, 0, *PORTRAIT_SIZE) if self.framed else None)


@dataclass(frozen=True)
class Corpus:
    """The first photos train, and the rest test."""

    photos: list[Photo]
    originals: Grey
    """The shape is photos x side x side."""
    prints: Grey
    """The shape is photos x versions x side x side."""

    @property
    def training(self) -> int:
        return round(_TRAINING_SHARE * len(self.photos))

    @property
    def testing(self) -> int:
        return len(self.photos) - self.training


def read_corpus(folder: Path, plan: Plan, progress: Progress) -> tuple[Corpus, list[str]]:
    """Return the first usable photos by name, and why each file before the last of them was left out."""
    files = photos_in(folder)
    kept: dict[bytes, tuple[Photo, Grey]] = {}
    left_out: list[str] = []
    while files and (wanted := plan.photos - len(kept)):
        numbered, files = list(enumerate(files[:wanted], len(kept) + len(left_out))), files[wanted:]
        for result in in_batches(partial(_read, plan.side), numbered, _BATCH, progress, "Reading the photos"):
            if isinstance(result, str):
                left_out.append(result)
            elif (digest := hashlib.sha256(result[1][0]).digest()) in kept:
                # A copy would be tested after being trained on, or count as its own impostor.
                left_out.append(f"{result[0].path}: it is the same picture as {kept[digest][0].path}")
            else:
                kept[digest] = result
    if len(kept) < FEWEST:
        example = f"; {len(left_out):,} more cannot be used, such as {left_out[0]}" if left_out else ""
        raise PhotoError(f"{folder} holds {len(kept)} usable portraits, and at least {FEWEST} are needed{example}")
    images = np.array([images for _, images in kept.values()])
    return Corpus([photo for photo, _ in kept.values()], images[:, 0], images[:, 1:]), left_out


def square(image: Grey, side: int) -> Grey:
    """Resize an image to `side` x `side`."""
    return cv2.resize(image, (side, side), interpolation=cv2.INTER_AREA if side < min(image.shape) else cv2.INTER_CUBIC)


def _read(side: int, job: tuple[int, Path]) -> tuple[Photo, Grey] | str:
    """Return a photo with its original and its prints, or the reason why it cannot be used."""
    number, path = job
    try:
        # Seeking a face takes longer than all the rest, so a picture of just the framed size is taken at its word.
        photo = Photo(path, load_photo(path).shape[1::-1] == PORTRAIT_SIZE)
        portrait = photo.portrait()
    except PhotoError as error:
        return str(error)
    rng = random_for("print", number)
    prints = [next(crops(portrait, NORMAL, rng)).grey for _ in range(VERSIONS)]
    return photo, np.array([square(image, side) for image in (to_grey(portrait), *prints)])
