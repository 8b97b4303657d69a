"""Two hashes are compared by their distances on genuine and on forged pairs."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np
from numpy.random import Generator

from badgegate.arrays import Floats, Indices
from badgegate_trainer.evaluation.findings import Claim, Outcome, Plot, Table, roc, roc_plot
from badgegate_trainer.evaluation.rates import equal_error_rate

K = TypeVar("K")


@dataclass(frozen=True)
class Distances:
    genuine: Floats
    forged: Floats

    @cached_property
    def error(self) -> float:
        """Return the equal error rate."""
        return equal_error_rate(self.genuine, self.forged)


def partners(own: Indices, photos: int, rng: Generator) -> Indices:
    """Return another photo, drawn at random, for each of these."""
    others: Indices = (own + rng.integers(1, photos, size=len(own))) % photos
    return others


def pooled(runs: Sequence[Mapping[K, Distances]]) -> dict[K, Distances]:
    """Join the runs under several keys, since one threshold has to serve them all."""
    return {
        name: Distances(
            np.concatenate([run[name].genuine for run in runs]), np.concatenate([run[name].forged for run in runs])
        )
        for name in runs[0]
    }


def beats(one: Distances, other: Distances, photos: int) -> bool | None:
    """Return whether `one` has the lower error, or None if the two lie within two standard errors.

    Pairs share photos, so they count as no more trials than there are photos.
    """
    trials = 2 * min(photos, one.genuine.size)
    spread = math.sqrt(sum(each.error * (1 - each.error) for each in (one, other)) / trials)
    return None if abs(one.error - other.error) <= 2 * spread else one.error < other.error


def superiority(source: str, statement: str, contests: Iterable[tuple[Distances, Distances]], photos: int) -> Claim:
    """Judge the claim that the first of each pair has the lower error."""
    pairs = list(contests)
    cases = [beats(one, other, photos) for one, other in pairs]
    first, second = np.mean([(one.error, other.error) for one, other in pairs], axis=0)
    measured = f"Equal error rate {first:.2%} against {second:.2%}"
    if len(pairs) > 1:
        measured += f" on average: lower in {cases.count(True)}, level in {cases.count(None)}"
        measured += f" and higher in {cases.count(False)} of {len(cases)} comparisons"
    return Claim(source, statement, measured + ".", Outcome.of(cases))


def error_table(title: str, heading: str, results: Mapping[str, Mapping[str, Distances]]) -> Table:
    """Tabulate the equal error rates, which `results` gives by row and then by column."""
    rows: dict[str, dict[str, float | str]] = {
        row: {column: distances.error for column, distances in columns.items()} for row, columns in results.items()
    }
    return Table(f"Equal error rate {title}", heading, rows)


def curves(title: str, results: Mapping[str, Distances], names: Iterable[str] = ()) -> Plot:
    """Plot the error curves of these names, or of all."""
    return roc_plot(title, [roc(name, results[name].genuine, results[name].forged) for name in names or results])
