"""Oriented PCA finds the directions in which pictures differ most, relative to how far noise moves each of them."""

import numpy as np
import scipy.linalg

from badgegate.arrays import Floats


class Scatter:
    """This accumulates the mean and the correlation of a stream of vectors, in memory that does not grow with it."""

    def __init__(self, length: int) -> None:
        self.count = 0
        self._sum, self._products = np.zeros(length), np.zeros((length, length))

    def add(self, rows: Floats) -> None:
        rows = rows.reshape(-1, len(self._sum)).astype(np.float64)
        self.count += len(rows)
        self._sum += rows.sum(axis=0)
        self._products += rows.T @ rows

    @property
    def mean(self) -> Floats:
        return self._sum / self.count

    @property
    def correlation(self) -> Floats:
        return self._products / self.count

    @property
    def covariance(self) -> Floats:
        covariance: Floats = self.correlation - np.outer(self.mean, self.mean)
        return covariance


def oriented_components(C: Floats, R: Floats, count: int, shrinkage: float) -> tuple[Floats, Floats]:
    """Solve C n = q R n, and return the `count` greatest ratios q of signal to noise with their directions n.

    C and R are features x features. The directions are features x `count`, and are scaled so that the noise along each
    has variance 1.
    """
    R = (1 - shrinkage) * R + shrinkage * np.diag(np.diag(R))
    ratios, directions = scipy.linalg.eigh(C, R, subset_by_index=(len(C) - count, len(C) - 1))
    return ratios[::-1], directions[:, ::-1]
