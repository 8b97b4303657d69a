"""This forger has read the source, and has a site of its own to practise on, but not the key of the door.

It looks for the picture nearest to a donor's that the hash still takes for the holder's. The hash is only ever called,
never imitated: its slopes are measured by nudging the picture, so the forger adapts to whatever the hash does.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
import scipy.linalg
from numpy.random import Generator

from badgegate.arrays import Colour, Floats
from badgegate.vision.crop import DIMMEST_PAPER, MOST_CAST, Crop
from badgegate.vision.geometry import CROP_SIZE, FACE, PORTRAIT_SIZE
from badgegate.vision.pixels import LUMA
from badgegate_trainer.evaluation.trials import prints
from badgegate_trainer.simulate.conditions import NORMAL

BUDGETS = (0.04, 0.1, 0.2, 0.35, 0.5, 0.7, 0.95, 1.3)
"""The forger spends these shares of each zone's limit in turn. It cannot know how much the door will allow."""

_GRIDS = ((43, 53), (16, 20), (16, 20))
"""The forger changes L*, a* and b* on these grids, which are finer than `reach` can see."""
_NUDGE = 5.0
_STEPS, _PRINTS = 12, 8
_SHARES = (0, 0.03, 0.1, 0.25, 0.5, 1)
"""Each step is tried at these shares of its length."""
_FIRST_PRICE = 1e6
_BLUR = 4
_ROUGHNESS = 30.0


@dataclass(frozen=True)
class Practice:
    """This is the forger's own copy of a hash, with the holder enrolled."""

    vector: Callable[[Crop], Floats]
    centre: Floats
    by_zone: Floats
    limits: Floats


@dataclass(frozen=True)
class Forgery:
    seen: Colour
    """This is the portrait against the paper that the door measures."""
    paper: Floats
    """That paper is painted down to this share of each channel of the rest of the card."""

    @property
    def printed(self) -> Colour:
        """Return the portrait as a person sees it, against the rest of the card."""
        return cv2.transform(self.seen, np.diag(self.paper))


def reach(forgery: Colour, holder: Colour, donor: Colour) -> float:
    """Return how far a forgery has come from the holder towards the donor, from 0 to 1."""
    own, start, end = (
        cv2.GaussianBlur(_lab(each, PORTRAIT_SIZE), (0, 0), _BLUR)[_head(PORTRAIT_SIZE)]
        for each in (forgery, holder, donor)
    )
    come, left = np.linalg.norm(own - start), np.linalg.norm(own - end)
    return float(come / (come + left))


def nearest_genuine(holder: Colour, donor: Colour, captures: Iterable[Crop]) -> Colour:
    """Return the holder's portrait, changed only by as much as one of these captures differs from their mean."""
    seen = np.array([255.0 * each.colour / np.array(each.paper) for each in captures if each.colour is not None])
    own, wanted = cv2.resize(holder, PORTRAIT_SIZE, interpolation=cv2.INTER_AREA), _lab(donor, CROP_SIZE)
    changed = (cv2.add(own, cv2.resize(each, PORTRAIT_SIZE), dtype=cv2.CV_8U) for each in seen - seen.mean(axis=0))
    return min(changed, key=lambda each: float(np.linalg.norm((_lab(each, CROP_SIZE) - wanted)[_head(CROP_SIZE)])))


def forge(holder: Colour, donor: Colour, practice: Practice, rng: Generator) -> Iterator[Forgery]:
    """Yield a forgery for each of `BUDGETS`."""
    search, paper = _Search(holder, practice), np.ones(3)
    for number, budget in enumerate(BUDGETS):
        search.aim_at(cv2.transform(donor, np.diag(1 / paper)))
        search.measure_slopes(face_only=number > 0)
        search.allow_for_printing(rng)
        for _ in range(_STEPS):
            search.step(budget)
        seen = search.portrait()
        yield Forgery(seen, paper := _best_paper(seen, donor))


class _Search:
    """This runs Gauss-Newton on the distance from the donor plus each zone's, priced to hold it to its budget."""

    def __init__(self, holder: Colour, practice: Practice) -> None:
        self._holder, self._start, self._practice = _lab(holder, PORTRAIT_SIZE), _lab(holder, CROP_SIZE), practice
        self._scale = (practice.by_zone @ practice.limits) ** -0.5
        self.change: Floats = np.zeros(len(_points()), np.float32)
        self._goal = self.change
        self._slopes = np.zeros((len(practice.centre), len(self.change)), np.float32)
        self._centre, self._prices = practice.centre, np.full(len(practice.limits), _FIRST_PRICE)

    def portrait(self) -> Colour:
        return _rgb(self._holder + cv2.resize(_picture(self.change), PORTRAIT_SIZE))

    def _lab(self, change: Floats) -> Floats:
        lab: Floats = self._start + _picture(change)
        return lab

    def aim_at(self, donor: Colour) -> None:
        self._goal = _metric().smoothing @ _on_grids(_lab(donor, CROP_SIZE) - self._start)

    def measure_slopes(self, face_only: bool) -> None:
        """Nudge each point towards the donor. The slopes in the face change most as the picture does."""
        lab = self._lab(self.change)
        here = self._practice.vector(Crop.of(rgb := _rgb(lab)))
        for number, point in enumerate(_points()):
            if point.in_face or not face_only:
                nudge = np.copysign(_NUDGE, self._goal[number] - self.change[number])
                part, nudged = lab[point.place].copy(), rgb.copy()
                part[..., point.channel] += nudge * point.weights
                nudged[point.place] = _rgb(part)
                self._slopes[:, number] = self._scale * (self._practice.vector(Crop.of(nudged)) - here) / nudge
        self._moves = _metric().inverse @ self._slopes.T
        self._coupling = (self._slopes @ self._moves).astype(np.float64)

    def allow_for_printing(self, rng: Generator) -> None:
        """Aim off by as much as printing and filming will move the hash."""
        vector = self._practice.vector
        printed = np.mean([vector(each) for each in prints(self.portrait(), NORMAL, rng, _PRINTS)], axis=0)
        self._centre = self._practice.centre - (printed - vector(Crop.of(_rgb(self._lab(self.change)))))

    def step(self, budget: float) -> None:
        miss, left = self._miss(self.change), self._goal - self.change
        prices = self._practice.by_zone @ self._prices
        factors = scipy.linalg.cho_factor(self._coupling + np.diag(1 / prices + 1e-9), check_finite=False)
        way = left - self._moves @ scipy.linalg.cho_solve(factors, miss + self._slopes @ left).astype(np.float32)
        self.change = min((self.change + share * way for share in _SHARES), key=lambda each: self._cost(each, prices))
        spent = self._miss(self.change) ** 2 @ self._practice.by_zone
        self._prices = np.clip(self._prices * np.clip(spent / budget, 0.25, 3) ** 0.6, 1, 30 * _FIRST_PRICE)

    def _miss(self, change: Floats) -> Floats:
        miss: Floats = self._scale * (self._practice.vector(Crop.of(_rgb(self._lab(change)))) - self._centre)
        return miss

    def _cost(self, change: Floats, prices: Floats) -> float:
        left = self._goal - change
        return float(left @ _metric().weights @ left + prices @ self._miss(change) ** 2)


@dataclass(frozen=True)
class _Point:
    """This is one point of a grid, with the pixels that it moves."""

    channel: int
    place: tuple[slice, slice]
    weights: Floats
    in_face: bool


@cache
def _points() -> list[_Point]:
    points, face = [], np.zeros(PORTRAIT_SIZE[::-1], bool)
    face[FACE.grown(8).slices] = True
    for channel, (width, height) in enumerate(_GRIDS):
        across, down = _spread(width, CROP_SIZE[0]), _spread(height, CROP_SIZE[1])
        for row, column in np.ndindex(height, width):
            rows, columns = (slice(at[0], at[-1] + 1) for at in map(np.flatnonzero, (down[:, row], across[:, column])))
            in_face = channel == 0 and bool(face[::2, ::2][rows, columns].any())
            points.append(_Point(channel, (rows, columns), np.outer(down[rows, row], across[columns, column]), in_face))
    return points


def _best_paper(seen: Colour, donor: Colour) -> Floats:
    """Return the paint for the paper beside the portrait that helps most, of those that a door does not notice."""
    own, wanted = (cv2.resize(each, CROP_SIZE)[_head(CROP_SIZE)].astype(float) for each in (seen, donor))
    gains = (own * wanted).sum(axis=0) / (own * own).sum(axis=0)
    tint = np.clip(gains / (gains @ LUMA), 1 - MOST_CAST, 1 + MOST_CAST)
    paper: Floats = tint * np.clip(gains @ LUMA, DIMMEST_PAPER, 1 / tint.max())
    return paper


@dataclass(frozen=True)
class _Metric:
    """This weighs a change as `reach` does, and adds a charge for roughness.

    Without that charge the forger paints blotches that its own key happens to miss, and that the door's key sees.
    """

    weights: Floats
    inverse: Floats
    smoothing: Floats
    """This maps the change that gives the donor to the one that costs least."""


@cache
def _metric() -> _Metric:
    parts = []
    for width, height in _GRIDS:
        across, down = (
            cv2.GaussianBlur(_spread(points, length), (1, 0), 0, sigmaY=_BLUR / 2)
            for points, length in zip((width, height), CROP_SIZE, strict=True)
        )
        weighed = np.einsum("ya,yx,xb,xd->yabd", down, _head(CROP_SIZE) + 0.03, across, across, optimize=True)
        closeness = np.einsum("yabd,yc->abcd", weighed, down, optimize=True).reshape(width * height, -1)
        steps = [np.diff(np.eye(points), 2, axis=0) for points in (width, height)]
        roughness = np.kron(np.eye(height), steps[0].T @ steps[0]) + np.kron(steps[1].T @ steps[1], np.eye(width))
        inverse = np.linalg.inv(weights := closeness + _ROUGHNESS * roughness)
        parts.append((weights, inverse, inverse @ closeness))
    return _Metric(*(scipy.linalg.block_diag(*blocks).astype(np.float32) for blocks in zip(*parts, strict=True)))


@cache
def _spread(points: int, length: int) -> Floats:
    """Return the weight of each of a grid's points at each pixel, along one axis."""
    return cv2.resize(np.eye(points, dtype=np.float32), (points, length))


def _on_grids(lab: Floats) -> Floats:
    return np.concatenate(
        [
            (np.linalg.pinv(_spread(height, CROP_SIZE[1])) @ plane @ np.linalg.pinv(_spread(width, CROP_SIZE[0])).T)
            for plane, (width, height) in zip(cv2.split(lab), _GRIDS, strict=True)
        ],
        axis=None,
    )


def _picture(change: Floats) -> Floats:
    parts = np.split(change.astype(np.float32), np.cumsum([width * height for width, height in _GRIDS[:-1]]))
    return cv2.merge(
        [cv2.resize(part.reshape(size[::-1]), CROP_SIZE) for part, size in zip(parts, _GRIDS, strict=True)]
    )


@cache
def _head(size: tuple[int, int]) -> Floats:
    x, y = np.meshgrid(*((np.arange(own) + 0.5) * full / own for own, full in zip(size, PORTRAIT_SIZE, strict=True)))
    inside: Floats = ((x - 128) / 92) ** 2 + ((y - 160) / 118) ** 2 <= 1
    return inside


def _lab(picture: Colour, size: tuple[int, int]) -> Floats:
    small = cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
    return cv2.cvtColor(small.astype(np.float32) / np.float32(255), cv2.COLOR_RGB2Lab)


def _rgb(lab: Floats) -> Colour:
    return cv2.convertScaleAbs(cv2.cvtColor(lab, cv2.COLOR_Lab2RGB), alpha=255)
