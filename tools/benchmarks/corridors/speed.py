"""This times our code beside a peer's: on one core, on the same inputs, taking turns."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import pdqhash
import zxingcpp

from badgegate.arrays import Colour, Floats, Grey
from badgegate.errors import PhotoError
from badgegate.hashing.hasher import hasher_for
from badgegate.vision.crop import Crop
from badgegate.vision.geometry import PORTRAIT_SIZE
from badgegate.vision.images import decode_colour
from badgegate.vision.pixels import to_grey
from badgegate_trainer.cards.signer import CardSigner
from badgegate_trainer.evaluation.trials import NOW, Trial
from badgegate_trainer.simulate.capture import empty_frame, frames
from badgegate_trainer.simulate.conditions import HARD, NORMAL
from badgegate_trainer.simulate.scenes import photographed, with_passer_by
from badgegate_trainer.simulate.shot import shots
from benchmarks.people import portrait

Row = tuple[str, str, str, str, str]
_QR = zxingcpp.BarcodeFormats(zxingcpp.BarcodeFormat.QRCode)


def bare_read(frame: Grey | Colour) -> bool:
    return bool(zxingcpp.read_barcodes(frame, formats=_QR))


def _lean_read(frame: Grey | Colour) -> bool:
    return bool(zxingcpp.read_barcodes(frame, formats=_QR, try_rotate=False, try_downscale=False, try_invert=False))


def backdrop(scenes: list[Path], number: int, defocus: float = 0) -> Floats:
    return photographed(decode_colour(scenes[number % len(scenes)].read_bytes()), defocus)


def issued(signer: CardSigner, paths: list[Path]) -> Iterator[tuple[Trial, Colour]]:
    """Yield the trial and the portrait of each person who is not refused at issue."""
    for holder, path in enumerate(paths, 1):
        with suppress(PhotoError):
            yield Trial.issue(signer, portrait(path), holder), portrait(path)


def rows(signer: CardSigner, paths: list[Path], scenes: list[Path]) -> Iterator[Row]:
    cv2.setNumThreads(1)
    rng, verifier, people = np.random.default_rng(5), signer.verifier(), list(issued(signer, paths))
    cards = [trial.card(face) for trial, face in people]

    def verify(frame: Grey | Colour) -> bool:
        return verifier.verify(frame, NOW).claims is not None

    for name, conditions in (("hard", HARD), ("normal", NORMAL)):
        filmed = [next(frames(card, conditions, rng, backdrop(scenes, n, 4 * (n % 2)))) for n, card in enumerate(cards)]
        yield _race(f"Frame to verdict, {name} / bare read", verify, bare_read, filmed, counted=True)
    yield _race("The same / lean read", verify, _lean_read, filmed, counted=True)
    greys = [to_grey(each) for each in filmed]
    yield _race("The same in grey / bare read", verify, bare_read, greys, counted=True)
    yield _race("The same in grey / lean read", verify, _lean_read, greys, counted=True)

    for name, defocus in (("sharp", 0), ("defocused", 4)):
        views = (
            with_passer_by(backdrop(scenes, n, defocus), backdrop(scenes, n + 7, defocus), n / 10) for n in range(100)
        )
        empty = [empty_frame(view, next(shots(NORMAL, rng)), rng) for view in views]
        yield _race(f"No card, {name} scene / bare read", verify, bare_read, empty)
        yield _race("The same in grey", verify, bare_read, [to_grey(each) for each in empty])

    slowest = max(_seconds(verify, each) for each in [*filmed[:20], *empty[:20], *_walls()])
    typical = np.median([_seconds(bare_read, each) for each in filmed[:40]])
    yield _row("The slowest frame / typical bare read", slowest, float(typical), "")
    yield _hashes(signer, people)


def _walls() -> Iterator[Colour]:
    """Yield frames of finder patterns of many sizes: whole walls, and patches of the size of a card's code."""
    finder = np.pad(np.pad(np.pad(np.zeros((3, 3)), 1, constant_values=1), 1), 1, constant_values=1)
    for pixels in (2, 3, 4, 5, 6, 8, 12, 20):
        wall = (30 + 190 * np.kron(np.tile(finder, (40, 72)), np.ones((pixels, pixels)))[:720, :1280]).astype(np.uint8)
        patch = np.full_like(wall, 220)
        patch[200:520, 400:720] = wall[:320, :320]
        yield from (cv2.merge([each] * 3) for each in (wall, cv2.GaussianBlur(wall, (0, 0), 0.7), patch))


def _hashes(signer: CardSigner, people: list[tuple[Trial, Colour]]) -> Row:
    hasher, faces = hasher_for(signer.trained.model), [cv2.resize(face, PORTRAIT_SIZE) for _, face in people]

    def ours(number: int) -> bytes:
        return hasher.quantizer.quantize(hasher.vector(Crop.of(faces[number])), people[number][0].claims)

    return _race("Every zone's hash / PDQ", ours, lambda number: pdqhash.compute(faces[number]), range(len(faces)))


def _seconds(work: Callable[[Colour], object], frame: Colour) -> float:
    """Return the shorter of two runs, so that no pause of the machine's passes for the slowest frame."""
    return min(_timed(partial(work, frame))[0] for _ in range(2))


def _timed(work: Callable[[], Any]) -> tuple[float, Any]:
    began, result = time.process_time(), work()
    return time.process_time() - began, result


def _race(
    name: str,
    ours: Callable[[Any], object],
    peer: Callable[[Any], object],
    inputs: Sequence[Any],
    counted: bool = False,
) -> Row:
    """Time both sides on every input, and return the row. They take fifty at a time, and who goes first alternates."""
    seconds, successes, sides = [0.0, 0.0], [0, 0], [(0, ours), (1, peer)]
    for start in range(0, len(inputs), 50):
        sides.reverse()
        for side, work in sides:
            spent, results = _timed(partial(list, map(work, inputs[start : start + 50])))
            seconds[side] += spent / len(inputs)
            successes[side] += sum(map(bool, results))
    return _row(
        name, seconds[0], seconds[1], f"read {successes[0]} and {successes[1]} of {len(inputs)}" if counted else ""
    )


def _row(name: str, ours: float, peer: float, note: str) -> Row:
    return name, f"{1000 * ours:.2f}", f"{1000 * peer:.2f}", f"{ours / peer:.2f}", note
