"""This runs the real loop on a paced camera, to see what a still scene costs and how soon a card works the relay."""

import statistics
import tempfile
import threading
import time
from collections.abc import Iterator
from itertools import cycle
from pathlib import Path

import numpy as np
from gpiozero.pins.mock import MockFactory
from msgspec.structs import replace

from badgegate.arrays import Colour
from badgegate.formats import cose
from badgegate.formats.bundle import seal_bundle
from badgegate.formats.doorkey import DoorKey
from badgegate.formats.history import FIRST_RANDOM_ID
from badgegate_door.hardware.pins import Pins
from badgegate_door.runtime.loop import Door
from badgegate_host.folder import DoorFolder
from badgegate_trainer.cards.signer import CardSigner
from badgegate_trainer.simulate.capture import empty_frame, frames
from badgegate_trainer.simulate.conditions import NORMAL
from badgegate_trainer.simulate.shot import Shot
from benchmarks.corridors.speed import backdrop, bare_read, issued

_RELAY, _STILL_SECONDS, _TIMED_FRAMES = 17, 1.8, 60


class _PacedCamera:
    """This shows whatever is in `showing`, at 30 frames a second. Its frames cost nothing to fetch."""

    live, frame_rate = True, 30.0

    def __init__(self, showing: Iterator[Colour]) -> None:
        self.showing, self.delivered = showing, list[float]()

    def read(self) -> Colour:
        time.sleep(1 / self.frame_rate - time.monotonic() % (1 / self.frame_rate))
        self.delivered.append(time.monotonic())
        return next(self.showing)

    def hold_exposure(self, hold: bool) -> None:
        """The frames are filmed already."""

    def close(self) -> None:
        """There is nothing to release."""


def rows(signer: CardSigner, paths: list[Path], scenes: list[Path]) -> Iterator[tuple[str, str]]:
    rng, ratios, delays, late = np.random.default_rng(9), [], [], 0
    with tempfile.TemporaryDirectory() as scratch:
        folder = _door_folder(signer, Path(scratch))
        for number, (trial, face) in enumerate(issued(signer, paths)):
            scene = backdrop(scenes, number)
            still = [empty_frame(scene, Shot(noise=rng.uniform(3, 6)), rng) for _ in range(12)]
            ratio, delay, count = _watch(folder, still, next(frames(trial.card(face), NORMAL, rng, scene)))
            ratios.append(ratio)
            delays.append(1000 * delay)
            late += count > 1
    yield "CPU for each frame of a still, noisy scene / bare read", f"{statistics.mean(ratios):.3f}"
    began, camera = time.process_time(), _PacedCamera(cycle(still))
    for _ in range(_TIMED_FRAMES):
        camera.read()
    waking = (time.process_time() - began) / _TIMED_FRAMES
    yield "Of that, only waking for a frame", f"{waking / _read_seconds(still):.3f}"
    yield "From the card's first frame to the relay, ms", f"{statistics.median(delays):.1f}, at most {max(delays):.1f}"
    yield "Cards that needed more than their first frame", f"{late} of {len(delays)}"


def _watch(folder: DoorFolder, still: list[Colour], card: Colour) -> tuple[float, float, int]:
    """Return the idle cost, and the seconds and the frames from the card's arrival to the relay."""
    camera, factory = _PacedCamera(cycle(still)), MockFactory()
    with Pins(folder.config(), factory) as pins:
        door = Door(folder, folder.config(), pins, lambda: camera, [])
        (thread := threading.Thread(target=door.run)).start()
        time.sleep(_STILL_SECONDS)
        began, first = time.process_time(), len(camera.delivered)
        time.sleep(_TIMED_FRAMES / camera.frame_rate)
        idle = (time.process_time() - began) / (len(camera.delivered) - first)
        camera.showing, first = cycle([card]), len(camera.delivered)
        while not factory.pin(_RELAY).state:
            time.sleep(0.0002)
        delay, count = time.monotonic() - camera.delivered[first], len(camera.delivered) - first
        door.stop.set()
        thread.join()
    return idle / _read_seconds(still), delay, count


def _read_seconds(empty: list[Colour]) -> float:
    began = time.process_time()
    assert not any(map(bare_read, empty))
    return (time.process_time() - began) / len(empty)


def _door_folder(signer: CardSigner, path: Path) -> DoorFolder:
    folder, root = DoorFolder(path), cose.new_key()
    key = DoorKey(bytes(8), "main", cose.new_key(), cose.public_key(root))
    folder.key_file.write_bytes(key.encode())
    folder.bundle_file.write_bytes(
        seal_bundle(replace(signer.verifier().bundle, history=(FIRST_RANDOM_ID,)), key, root)
    )
    folder.config_file.write_text(f"[relay]\npin = {_RELAY}\nactive_high = true\n")
    return folder
