"""These plain values hold what a report says. The page is drawn from them, and report.json is their encoding."""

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
        """Sum up the cases of a claim. Each is True if it bears the claim out, False if not, or None if undecided."""
        seen = {bool(case) for case in cases if case is not None}
        if len(seen) == 1:
            return cls.HOLDS if True in seen else cls.FAILS
        return cls.PARTLY if seen else cls.UNDECIDED


class Claim(Struct, frozen=True):
    """A paper makes this statement, and it is set beside what was measured."""

    source: str
    statement: str
    measured: str
    outcome: Outcome


class Table(Struct, frozen=True):
    title: str
    heading: str
    """This stands over the names of the rows."""
    rows: dict[str, dict[str, float | str]]
    """The cells are keyed by row, and then by column."""
    format: str = ".2%"
    formats: dict[str, str] = {}
    """These columns have another format than `format`."""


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
    """A vertical line is drawn at this value."""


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
    """These say what was measured, and at what size."""
    sections: list[Section]
    left_out: list[str] = []
    """Each says why a file or a card was not used."""


def series(label: str, x: ArrayLike, y: ArrayLike, style: Style = "line") -> Series:
    """Return a series whose values are rounded to five figures, which keeps the JSON small."""
    x_values, y_values = ([float(f"{value:.5g}") for value in np.ravel(axis)] for axis in (x, y))
    return Series(label, x_values, y_values, style)


def roc(label: str, genuine: ArrayLike, forged: ArrayLike, style: Style = "line") -> Series:
    """Return the error curve, thinned to points that are evenly spaced on logarithmic axes."""
    rejected, accepted = error_curve(genuine, forged)
    along = np.log(accepted + 1 / np.size(forged)) - np.log(rejected + 1 / np.size(genuine))
    kept = np.unique(np.searchsorted(along, np.linspace(along[0], along[-1], _CURVE_POINTS)))
    kept = np.union1d(kept.clip(max=len(along) - 1), [np.maximum(rejected, accepted).argmin()])
    return series(label, accepted[kept], rejected[kept], style)


def roc_plot(title: str, curves: list[Series]) -> Plot:
    return Plot(title, "False accepts: forgeries admitted", "False rejects: genuine refused", curves, "errors")


def histograms(title: str, samples: Mapping[str, Floats], x_label: str = "Distance", mark: float | None = None) -> Plot:
    """Plot a histogram of each sample. The bins are logarithmic, since distances can differ a hundredfold."""
    everything = np.concatenate([np.ravel(values) for values in samples.values()])
    least, greatest = np.quantile(everything[everything > 0], (0.001, 1))
    edges = np.geomspace(0.99 * least, 1.01 * greatest, _BINS + 1)
    middles, bars = np.sqrt(edges[1:] * edges[:-1]), []
    for label, values in samples.items():
        counts = np.histogram(np.maximum(values, least), edges)[0]
        bars.append(series(label, middles, counts / counts.sum(), "filled"))
    return Plot(title, x_label, "Share of trials", bars, "log-x", mark)
