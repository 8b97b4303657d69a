"""This works out error rates from the distances of trials. A distance at or under the threshold is accepted."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from badgegate.arrays import Floats

_RESAMPLES = 2000
_TOO_FEW = 3
"""With this many people or fewer the interval is 0 to 1, since resampling them may give one of no width."""


@dataclass(frozen=True)
class Rate:
    """Something happened in `count` of `total` trials."""

    count: int
    total: int
    low: float
    """A 95% interval for the share runs from `low` to `high`."""
    high: float

    @property
    def share(self) -> float:
        return self.count / self.total

    def __str__(self) -> str:
        return f"{self.count:,} of {self.total:,} = {self.share:.2%} ({self.low:.2%} to {self.high:.2%})"


def rate(happened: ArrayLike, tried: ArrayLike = True) -> Rate:
    """Return how often something happened among the trials that were made. Both arrays are people x trials.

    One person's trials are alike, so the interval resamples whole people. Resampling cannot bound what was never seen,
    so if it happened never or always, the interval is the rule of three over the people.
    """
    happened, tried = np.broadcast_arrays(np.asarray(happened, bool), np.asarray(tried, bool))
    counts, totals = ((each.reshape(len(each), -1)).sum(axis=1) for each in (happened & tried, tried))
    counts, totals = counts[totals > 0], totals[totals > 0]
    count, total, unseen = int(counts.sum()), int(totals.sum()), min(3 / len(totals), 1)
    if count in (0, total):
        return Rate(count, total, *((1 - unseen, 1) if count else (0, unseen)))
    if len(totals) <= _TOO_FEW:
        return Rate(count, total, 0, 1)
    drawn = np.random.default_rng(0).integers(len(counts), size=(_RESAMPLES, len(counts)))
    low, high = np.quantile(counts[drawn].sum(axis=1) / totals[drawn].sum(axis=1), (0.025, 0.975)).tolist()
    return Rate(count, total, low, high)


def threshold_rejecting(genuine: ArrayLike, share: float) -> float:
    """Return the lowest threshold that rejects at most this share of genuine trials."""
    return float(np.quantile(np.asarray(genuine), 1 - share, method="higher"))


def error_curve(genuine: ArrayLike, forged: ArrayLike) -> tuple[Floats, Floats]:
    """Return the false reject and false accept rates, at every threshold from the lowest up."""
    genuine, forged = np.sort(genuine, axis=None), np.sort(forged, axis=None)
    thresholds = np.concatenate([[-np.inf], np.union1d(genuine, forged)])
    accepted = [np.searchsorted(each, thresholds, side="right") / len(each) for each in (genuine, forged)]
    return 1 - accepted[0], accepted[1]


def equal_error_rate(genuine: ArrayLike, forged: ArrayLike) -> float:
    """Return the least, over all thresholds, of the greater of the two error rates."""
    return float(np.maximum(*error_curve(genuine, forged)).min())
