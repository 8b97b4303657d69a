"""Our time as a share of a peer's: on one core, on the same inputs, taking turns."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import pdqhash
import zxingcpp

from badgegate.arrays import Grey
from badgegate.hashing.hasher import hasher_for
from badgegate.vision.crop import Crop
from badgegate.vision.geometry import PORTRAIT_SIZE
from badgegate_trainer.cards.signer import CardSigner
from badgegate_trainer.evaluation.trials import NOW, Trial
from badgegate_trainer.simulate import camera
from badgegate_trainer.simulate.capture import frames
from badgegate_trainer.simulate.conditions import HARD, NORMAL
from badgegate_trainer.simulate.scenes import scene
from badgegate_trainer.simulate.shot import shots
from benchmarks.people import portrait


@dataclass(frozen=True)
class Race:
    ours: float
    """With `peer`: mean milliseconds."""
    peer: float
    note: str = ""


def races(signer: CardSigner, paths: list[Path]) -> dict[str, Race]:
    cv2.setNumThreads(1)
    rng, verifier, hasher = np.random.default_rng(5), signer.verifier(), hasher_for(signer.trained.model)
    trials = [Trial.issue(signer, portrait(path), holder) for holder, path in enumerate(paths, 1)]
    cards = [trial.card(portrait(path)) for trial, path in zip(trials, paths, strict=True)]
    found = {}

    def verify(frame: Grey) -> bool:
        return verifier.verify(frame, NOW).claims is not None

    for name, conditions in (("hard", HARD), ("normal", NORMAL)):
        filmed = [next(frames(card, conditions, rng)) for card in cards]
        found[f"Frame to verdict, {name} / bare QR read"] = _race(verify, _bare_read, filmed, counted=True)
    greys = [cv2.cvtColor(each, cv2.COLOR_RGB2GRAY) for each in filmed]
    found["The same in grey"] = _race(verify, _bare_read, greys, counted=True)
    empty = [camera.expose(scene(rng), next(shots(HARD, rng)), rng) for _ in paths]
    found["Empty, noisy scene / bare QR read"] = _race(verify, _bare_read, empty)

    colours = [cv2.resize(portrait(path), PORTRAIT_SIZE) for path in paths]
    shrunk = [cv2.resize(each, (64, 64), interpolation=cv2.INTER_AREA) for each in colours]

    def our_hash(number: int) -> bytes:
        return hasher.quantizer.quantize(hasher.vector(Crop.of(colours[number])), trials[number].claims)

    for name, pictures in (("PDQ", colours), ("PDQ on 64x64", shrunk)):
        found[f"Hash of 256x320 / {name}"] = _race(our_hash, _pdq_of(pictures), range(len(paths)))
    return found


def _bare_read(frame: Grey) -> bool:
    return bool(zxingcpp.read_barcodes(frame, formats=zxingcpp.BarcodeFormats(zxingcpp.BarcodeFormat.QRCode)))


def _pdq_of(pictures: list[Grey]) -> Callable[[int], object]:
    return lambda number: pdqhash.compute(pictures[number])


def _race(
    ours: Callable[[Any], object], peer: Callable[[Any], object], inputs: Sequence[Any], counted: bool = False
) -> Race:
    """Each input is seen once by each side, ten at a time, and who goes first alternates."""
    seconds, successes, sides = [0.0, 0.0], [0, 0], [(0, ours), (1, peer)]
    for start in range(0, len(inputs), 10):
        sides.reverse()
        for side, work in sides:
            began = time.process_time()
            results = [work(each) for each in inputs[start : start + 10]]
            seconds[side] += time.process_time() - began
            successes[side] += sum(map(bool, results))
    note = f"read {successes[0]} and {successes[1]} of {len(inputs)}" if counted else ""
    return Race(1000 * seconds[0] / len(inputs), 1000 * seconds[1] / len(inputs), note)
