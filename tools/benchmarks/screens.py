"""Measure how well the lamp tells paper from a screen, on a simulated camera that shows the code alone."""

from collections.abc import Callable
from random import Random

import click
import cv2
import numpy as np
from numpy.random import Generator

from badgegate.arrays import Floats
from badgegate.formats.credential import PREFIX, Claims
from badgegate.reasons import Reason
from badgegate.verifier import Verdict
from badgegate.vision.qr import qr_modules
from badgegate.vision.scan import find_codes
from badgegate_door.control.screens import Challenge, ScreenCheck, frames_needed, new_pattern
from badgegate_trainer.evaluation.rates import rate
from badgegate_trainer.parallel import in_parallel
from badgegate_trainer.simulate.conditions import HARD, NORMAL
from badgegate_trainer.simulate.lamp import Fitting, Lighting, LitCamera, Video
from badgegate_trainer.simulate.pose import FRAME_SIZE
from badgegate_trainer.simulate.shot import Shot, shots

_CLAIMS = Claims(1, 1, 1, 1, 1, 2, 1, b"", b"")
_SIDE, _SETTLING_FRAMES, _MOST_FRAMES = 320, 3, 60


def _still(rng: Generator) -> Video:
    return np.ones_like


def _dimmed(rng: Generator) -> Video:
    """Return a screen that is dimmed by switching it some hundreds of times a second, as many phones do."""
    cycles, duty = rng.uniform(4, 12), rng.uniform(0.3, 0.9)
    return lambda times: (times * cycles % 1 < duty) / duty


def _blinking(rng: Generator) -> Video:
    period, low = rng.uniform(2, 10), rng.uniform(0, 0.6)
    return lambda times: np.where(times % period < period / 2, 1, low)


def _guessing(rng: Generator) -> Video:
    """Return a video that guesses the lamp's pattern. It is in step with the camera, which no real phone would be."""
    steps = np.where((rng.random(100) < 0.5) | (np.arange(100) < _SETTLING_FRAMES + 2), 1, rng.uniform(0, 0.6))
    return lambda times: steps[times.clip(0).astype(int)]


VIDEOS: dict[str, Callable[[Generator], Video]] = {
    "A still picture": _still,
    "A screen that is dimmed by switching": _dimmed,
    "A video that blinks": _blinking,
    "A video that guesses the pattern": _guessing,
}
_INDOORS, _IN_SUNLIGHT = (0.35, 0.97), (0.1, 0.25)
"""The lamp's share of the light on a card lies in these ranges."""


def present(seed: int, lamp: tuple[float, float], holds: bool, video: str | None) -> tuple[bool, int] | None:
    """Return whether the check passed and how many frames it took, or None if the code never read."""
    rng, random = np.random.default_rng([seed, *(video or "").encode()]), Random(seed)
    fitting, shot = Fitting.draw(rng, holds), next(shots(HARD if seed % 4 == 0 else NORMAL, rng))
    lighting = Lighting(
        lamp=rng.uniform(*lamp),
        glare=rng.uniform(0, 1.2) ** 3 if video else rng.uniform(0, 0.5) ** 2,
        flicker=rng.uniform(0, 0.3) * (rng.random() < 0.5),
        flicker_cycles=rng.choice([2, 2.4]),
        drift=rng.normal(0, 0.007),
        tremor=rng.uniform(0.2, 1.5),
    )
    picture = _code(shot, rng, black=0.003 if video else rng.uniform(0.02, 0.12))
    # The exposure has settled on the lit card, with its glare.
    shot = Shot(**vars(shot) | {"stops": shot.stops - np.log2(1 + lighting.glare)})
    camera = LitCamera(picture, fitting, lighting, shot, rng, VIDEOS[video](rng) if video else None, _row(rng))
    check, began = ScreenCheck(_commissioned(fitting, rng, random), random), None
    for number in range(_MOST_FRAMES):
        frame = camera.read()
        camera.set_lamp(check.lamp)
        if number < _SETTLING_FRAMES:
            continue
        codes = [] if check.busy else find_codes(frame)
        seen = Verdict(Reason.OK, codes[0], _CLAIMS, vector=np.zeros(1)) if codes else Verdict(Reason.NO_CARD)
        verdict = check.see(frame, number / camera.frame_rate, lambda seen=seen: seen, lambda _: True)  # type: ignore[misc]
        camera.hold_exposure(check.busy)
        began = number if codes else began
        if verdict and began is not None and verdict.claims:
            return verdict.granted, number - began
        if began is None and number > 2 * _SETTLING_FRAMES:
            break
    return None


def _commissioned(fitting: Fitting, rng: Generator, random: Random) -> float:
    """Return the delay that one round of commissioning finds, with another card in another place."""
    camera = LitCamera(_code(Shot(), rng, 0.05), fitting, Lighting(), Shot(), rng, top_row=_row(rng))
    challenge = Challenge(find_codes(camera.read())[0], new_pattern(random, 8), frames_needed(4, 8))
    camera.hold_exposure(True)
    while not challenge.done:
        frame = camera.read()
        camera.set_lamp(challenge.lamp)
        challenge.see(frame)
    return challenge.result(0.5, 4).delay


def _row(rng: Generator) -> float:
    return rng.uniform(0, FRAME_SIZE[1] - _SIDE)


def _code(shot: Shot, rng: Generator, black: float) -> Floats:
    """Return the middle of a frame, with a code of 3.6 pixels a module."""
    modules = np.where(qr_modules(PREFIX + "".join(rng.choice(list("ABC123"), 320))), black, 1).astype(np.float32)
    large = np.kron(modules, np.ones((4, 4), np.float32))
    pose = cv2.getRotationMatrix2D((len(large) / 2,) * 2, shot.roll, 0.9)
    pose[:, 2] = pose[:, 2] + (_SIDE - len(large)) / 2
    return cv2.GaussianBlur(cv2.warpAffine(large, pose, (_SIDE, _SIDE), borderValue=[1]), (0, 0), 0.8 * shot.defocus)


def _trial(job: tuple[int, tuple[float, float], bool, str | None]) -> tuple[bool, int] | None:
    return present(*job)


@click.command(help=__doc__)
@click.option("--count", default=1000, help="How many presentations of each kind to make.")
@click.option("--seed", default=0)
def main(count: int, seed: int) -> None:
    seeds = range(seed * count, (seed + 1) * count)
    kinds: dict[str, list[tuple[int, tuple[float, float], bool, str | None]]] = {
        "Paper": [(each, _INDOORS, True, None) for each in seeds],
        "Paper in sunlight": [(each, _IN_SUNLIGHT, True, None) for each in seeds[::10]],
        "Paper, with a camera that cannot hold its exposure": [(each, _INDOORS, False, None) for each in seeds[::10]],
    }
    kinds |= {name: [(each, _INDOORS, each % 3 > 0, name) for each in seeds] for name in VIDEOS}
    click.echo("| Shown | Admitted | Frames added: median, 95% |\n|---|---|---|")
    for name, jobs in kinds.items():
        passed, frames = np.array([each for each in in_parallel(_trial, jobs) if each]).T
        added = "" if not passed.any() else "{:.0f}, {:.0f}".format(*np.percentile(frames[passed > 0], (50, 95)))
        click.echo(f"| {name} | {rate(passed > 0)} | {added} |")
