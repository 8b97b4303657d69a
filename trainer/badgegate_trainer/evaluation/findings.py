"""What a report says, as plain values. The page is drawn from them, and the JSON is them."""

from collections.abc import Iterable, Mapping
from enum import StrEnum
from typing import Literal

import numpy as np
from msgspec import Struct
from numpy.typing import ArrayLike

from badgegate.arrays import Floats
from badgegate_trainer.evaluation.rates import error_curve

_CURVE_POINTS = 80
_BINS = 60

Style = Literal["line", "dashed", "dots", "filled"]


class Outcome(StrEnum):
    HOLDS = "holds"
    PARTLY = "holds in part"
    FAILS = "does not hold"
    UNDECIDED = "undecided"

    @classmethod
    def of(cls, cases: Iterable[bool | None]) -> "Outcome":
        """Each case bears a claim out, goes against it, or (None) cannot tell."""
        seen = {bool(case) for case in cases if case is not None}
        if len(seen) == 1:
            return cls.HOLDS if True in seen else cls.FAILS
        return cls.PARTLY if seen else cls.UNDECIDED


class Claim(Struct, frozen=True):
    source: str
    statement: str
    measured: str
    outcome: Outcome


class Table(Struct, frozen=True):
    title: str
    heading: str
    """What the rows are."""
    rows: dict[str, dict[str, float | str]]
    """By row, then by column."""
    format: str = ".2%"
    formats: dict[str, str] = {}
    """For the columns that differ."""


class Series(Struct, frozen=True):
    label: str
    x: list[float]
    y: list[float]
    style: Style = "line"


class Plot(Struct, frozen=True):
    title: str
    x_label: str
    y_label: str
    series: list[Series]
    scale: Literal["linear", "log-x", "log-y", "log", "errors"] = "linear"
    """`errors` is logarithmic in both axes, with a place for zero."""
    mark: float | None = None
    """Where a vertical line goes."""


class Figure(Struct, frozen=True):
    caption: str
    plots: list[Plot]


class Section(Struct, frozen=True):
    title: str
    method: str
    claims: list[Claim] = []
    tables: list[Table] = []
    figures: list[Figure] = []


class Report(Struct, frozen=True, kw_only=True):
    version: int = 1
    title: str
    facts: dict[str, str]
    """What was measured, and at what size."""
    sections: list[Section]
    left_out: list[str] = []
    """Why each file or card that was not used was not."""


def series(label: str, x: ArrayLike, y: ArrayLike, style: Style = "line") -> Series:
    x_values, y_values = ([float(f"{value:.5g}") for value in np.ravel(axis)] for axis in (x, y))
    return Series(label, x_values, y_values, style)


def roc(label: str, genuine: ArrayLike, forged: ArrayLike, style: Style = "line") -> Series:
    """The error curve, thinned to points that are evenly spaced on logarithmic axes."""
    rejected, accepted = error_curve(genuine, forged)
    along = np.log(accepted + 1 / np.size(forged)) - np.log(rejected + 1 / np.size(genuine))
    kept = np.unique(np.searchsorted(along, np.linspace(along[0], along[-1], _CURVE_POINTS)))
    kept = np.union1d(kept.clip(max=len(along) - 1), [np.maximum(rejected, accepted).argmin()])
    return series(label, accepted[kept], rejected[kept], style)


def roc_plot(title: str, curves: list[Series]) -> Plot:
    return Plot(title, "False accepts: forgeries admitted", "False rejects: genuine refused", curves, "errors")


def histograms(title: str, samples: Mapping[str, Floats], x_label: str = "Distance", mark: float | None = None) -> Plot:
    """Of positive values, in bins of equal ratio: genuine distances are often a hundredth of the others."""
    everything = np.concatenate([np.ravel(values) for values in samples.values()])
    least, greatest = np.quantile(everything[everything > 0], (0.001, 1))
    edges = np.geomspace(0.99 * least, 1.01 * greatest, _BINS + 1)
    middles, bars = np.sqrt(edges[1:] * edges[:-1]), []
    for label, values in samples.items():
        counts = np.histogram(np.maximum(values, least), edges)[0]
        bars.append(series(label, middles, counts / counts.sum(), "filled"))
    return Plot(title, x_label, "Share of trials", bars, "log-x", mark)
