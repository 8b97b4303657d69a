"""Measure framing on the PHOTOS when they are tilted, cropped and set in real SCENES.

The eyes are model-labelled on the untouched photos, by OpenCV's eye cascade, which framing does not use. Constants are
tuned on the even-numbered photos, and figures are taken from the odd-numbered ones.
"""

import math
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import click
import cv2
import cv2.data
import numpy as np
from numpy.random import Generator

from badgegate.arrays import Colour, Floats
from badgegate.errors import PhotoError
from badgegate.vision.geometry import EYES, PORTRAIT_SIZE, Box
from badgegate_trainer.photos.frame import Frame, cut
from badgegate_trainer.photos.framing import find_frame
from badgegate_trainer.photos.photo import load_photo, photos_in
from benchmarks.arguments import FOLDER
from benchmarks.tables import table

_NEAR, _WRONG = 8, 32
_SCENE = (1600, 1200)

Case = tuple[Colour, Floats]
"""A case is a photo and the places of its eyes."""


def label(photo: Colour, frame: Frame, eye_cascade: cv2.CascadeClassifier) -> Floats | None:
    """Return the eyes as the eye cascade sees them. The frame only says in which two windows to look."""
    grey, eyes = cv2.cvtColor(cut(photo, frame, PORTRAIT_SIZE), cv2.COLOR_RGB2GRAY), []
    for x, y in EYES:
        window = Box(x, y, 0, 0).grown(40)
        boxes, votes = eye_cascade.detectMultiScale2(grey[window.slices], 1.05, 5, minSize=(28, 28), maxSize=(60, 60))
        if not len(boxes):
            return None
        left, top, side, _ = boxes[int(np.argmax(votes))]
        eyes.append((window.x + left + side / 2, window.y + top + side / 2))
    return frame.to_photo(np.array(eyes))


def tilted(case: Case, scene: Colour, rng: Generator) -> Case:
    """Turn the photo by 10 to 35 degrees."""
    size = case[0].shape[1::-1]
    turn = cv2.getRotationMatrix2D((size[0] / 2, size[1] / 2), rng.choice([-1, 1]) * rng.uniform(10, 35), 1)
    return _laid_on(case, turn, cv2.resize(scene, size))


def cropped(case: Case, scene: Colour, rng: Generator) -> Case:
    """Cut close around the face, often through the forehead and at the chin."""
    photo, eyes = case
    middle, spacing = eyes.mean(axis=0), math.dist(*eyes)
    left, top = np.maximum(middle - spacing * rng.uniform((1, 0.5), (1.5, 1.4)), 0).astype(int)
    right, bottom = (middle + spacing * rng.uniform((1, 1.6), (1.5, 2.2))).astype(int)
    return photo[top:bottom, left:right], eyes - (left, top)


def in_scene(case: Case, scene: Colour, rng: Generator) -> Case:
    """Set the photo, a little askew, anywhere in a scene of which it fills 40% to 90% of the height."""
    height, width = case[0].shape[:2]
    side = rng.uniform(0.4, 0.9) * _SCENE[1]
    placing = cv2.getRotationMatrix2D((width / 2, height / 2), rng.uniform(-12, 12), side / height)
    placing[:, 2] += rng.uniform(side / 2, np.array(_SCENE) - side / 2) - (width / 2, height / 2)
    return _laid_on(case, placing, cv2.resize(scene, _SCENE, interpolation=cv2.INTER_CUBIC))


def halved(case: Case, scene: Colour, rng: Generator) -> Case:
    """Cut off one eye, which makes the photo unusable."""
    photo, eyes = case
    return photo[:, : int(eyes[0, 0] + rng.uniform(0.5, 0.9) * math.dist(*eyes))], eyes


def _laid_on(case: Case, placing: Floats, scene: Colour) -> Case:
    photo = cv2.warpAffine(case[0], placing, scene.shape[1::-1], scene, borderMode=cv2.BORDER_TRANSPARENT)
    return photo, case[1] @ placing[:, :2].T + placing[:, 2]


_CHANGES: dict[str, Callable[[Case, Colour, Generator], Case]] = {
    "As they are": lambda case, scene, rng: case,
    "Tilted": tilted,
    "Cropped": cropped,
    "In a scene": in_scene,
    "Half a face": halved,
}


def _row(name: str, cases: list[tuple[Case, bool]], detector: Path | None, portraits: list[Colour]) -> list[object]:
    errors, refusals, seconds = [], Counter[str](), 0.0
    for (photo, eyes), labelled in cases:
        start, frame = time.process_time(), None
        try:
            frame = find_frame(photo, detector)
        except PhotoError as error:
            refusals[str(error).partition(";")[0]] += 1
        seconds += time.process_time() - start
        portraits.append(cut(photo, frame, (64, 80)) if frame else np.zeros((80, 64, 3), np.uint8))
        if frame and labelled:
            errors.append(np.linalg.norm(frame.eyes - eyes, axis=1).max() * PORTRAIT_SIZE[0] / frame.width)
    near, wrong = sum(each <= _NEAR for each in errors), sum(each > _WRONG for each in errors)
    counts = [f"{refusals.total()} of {len(cases)}", f"{near} of {len(errors)}", wrong]
    causes = "; ".join(f"{cause} ({count})" for cause, count in refusals.most_common())
    return [name, *counts, f"{1000 * seconds / len(cases):.0f}", causes]


@click.command(help=__doc__)
@click.argument("photos", type=FOLDER)
@click.argument("scenes", type=FOLDER)
@click.option("--detector", type=click.Path(exists=True, path_type=Path), help="YuNet's file, to measure that too.")
@click.option("--half", type=click.Choice(["tuning", "measuring"]), default="measuring", show_default=True)
@click.option("--sheet", type=click.Path(path_type=Path), help="Draw every portrait in this picture.")
def main(photos: Path, scenes: Path, detector: Path | None, half: str, sheet: Path | None) -> None:
    cv2.setNumThreads(1)
    eye_cascade = cv2.CascadeClassifier(str(Path(cv2.data.haarcascades, "haarcascade_eye.xml")))
    chosen, originals = slice(half == "measuring", None, 2), []
    for path in photos_in(photos)[chosen]:
        try:
            frame = find_frame(photo := load_photo(path), detector)
        except PhotoError as error:
            click.echo(f"{path.name} is refused as it is, and left out: {error}")
            continue
        eyes = label(photo, frame, eye_cascade)
        originals.append(((photo, frame.eyes if eyes is None else eyes), eyes is not None))
    backdrops = [load_photo(path) for path in photos_in(scenes)[chosen]]
    portraits: list[Colour] = []
    for each in [detector, None] if detector else [None]:
        rng, rows = np.random.default_rng(0), []
        for name, change in _CHANGES.items():
            cases = [
                (change(case, backdrops[number % len(backdrops)], rng), labelled)
                for number, (case, labelled) in enumerate(originals)
            ]
            rows.append(_row(name, cases, each, portraits))
        columns = ["Refused", f"Eyes within {_NEAR} px", f"Over {_WRONG} px", "ms", "Causes"]
        table(["YuNet" if each else "Built in", *columns], rows)
    if sheet:
        portraits += [np.zeros_like(portraits[0])] * (-len(portraits) % 25)
        picture = np.vstack([np.hstack(portraits[start : start + 25]) for start in range(0, len(portraits), 25)])
        cv2.imwrite(str(sheet), cv2.cvtColor(picture, cv2.COLOR_RGB2BGR))
