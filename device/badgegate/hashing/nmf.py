"""Non-negative matrix factorisation, and the keyed two-stage NMF-NMF of Monga and Mihcak (2007)."""

from collections.abc import Sequence

import numpy as np

from badgegate.arrays import Floats, Indices
from badgegate.formats.model import NmfSettings
from badgegate.hashing import keystream


def factorise(V: Floats, W: Floats, H: Floats, iterations: int) -> tuple[Floats, Floats]:
    """Improve V ~ WH by Lee and Seung's multiplicative updates for the Euclidean cost: W, then H, so many times.

    V is ... x m x n, W is ... x m x r and H is ... x r x n. All are positive, so no denominator needs a guard.
    """
    # matmul loops over the matrices, and einsum over the longest axis in memory: that suits many small ones.
    product = _product_of_many if V.ndim > 2 and V.strides[-3] < V.strides[-1] else np.matmul
    for _ in range(iterations):
        if W.shape[-1] == 1:
            # At rank 1 the old factor cancels out of its own update.
            W = product(V, H.mT) / product(H, H.mT)
            H = product(W.mT, V) / product(W.mT, W)
        else:
            W = W * product(V, H.mT) / product(W, product(H, H.mT))
            H = H * product(W.mT, V) / product(product(W.mT, W), H)
    return W, H


def _product_of_many(a: Floats, b: Floats) -> Floats:
    product: Floats = np.einsum("...ij,...jk->...ik", a, b)
    return product


class NmfNmf:
    """This computes the features of several zones of one image at once.

    Each of p keyed patches is factorised. The columns of all their Ws and the rows of all their Hs, in a keyed order,
    make one m x 2pr matrix for each zone, which is factorised again. Those two factors are the zone's features.
    """

    _factorise = staticmethod(factorise)

    def __init__(self, settings: NmfSettings, key: bytes, zones: Sequence[Indices]) -> None:
        """Each zone is a grid of positions in the flattened image."""
        self._settings = settings
        count, p, m, (r1, r2) = len(zones), settings.patches, settings.patch_size, settings.ranks
        patches = [_patches(zone, p, m, key, f"patches {number}") for number, zone in enumerate(zones)]
        self._pixels = np.ascontiguousarray(np.concatenate(patches).transpose(1, 2, 0))
        self._first = (
            _patch_axis_first(0.5 + keystream.uniform(key, "first W", m, r1, count * p)),
            _patch_axis_first(0.5 + keystream.uniform(key, "first H", r1, m, count * p)),
        )
        vectors = np.arange(m * 2 * r1 * count * p).reshape(m, 2 * r1, count, p).transpose(2, 0, 1, 3)
        order = keystream.permutation(key, "order", 2 * r1 * p)
        self._arrangement = np.ascontiguousarray(vectors.reshape(count, m, -1)[:, :, order])
        # Each column of W starts heavy on a share of the rows. Alike columns would all learn the mean, and no detail.
        heavy = np.arange(m)[:, None] * r2 // m == np.arange(r2)
        self._second = (
            heavy + np.float32(0.1) * keystream.uniform(key, "second W", count, m, r2),
            0.75 + 0.5 * keystream.uniform(key, "second H", count, r2, 2 * r1 * p),
        )

    def __call__(self, image: Floats) -> Floats:
        """Return the features of a positive image, as zones x features."""
        return self.second_stage(self.first_stage(image))

    def first_stage(self, image: Floats) -> Floats:
        """Return the secondary images, zones x m x 2pr, of a flattened image. A last axis of many images stays last."""
        patches = _patch_axis_first(image.take(self._pixels, axis=0, mode="wrap"))
        W, H = self._factorise(patches, *self._first, self._settings.iterations[0])
        vectors = np.concatenate([W.mT.T, H.T], axis=1)
        return vectors.reshape(-1, *image.shape[1:]).take(self._arrangement, axis=0, mode="wrap")

    def second_stage(self, secondary: Floats) -> Floats:
        """Return the features, ... x zones x features, of secondary images that are ... x zones x m x 2pr."""
        W, H = self._factorise(secondary, *self._second, self._settings.iterations[1])
        rows = (*W.shape[:-2], -1)
        return np.concatenate([W.reshape(rows), H.reshape(rows)], axis=-1)


def _patch_axis_first(array: Floats) -> Floats:
    """Return a view with the patch axis first. In memory it stays last, where numpy's loops are longest."""
    return array.T.mT


def _patches(zone: Indices, count: int, size: int, key: bytes, label: str) -> Indices:
    """Return count x size x size positions: one patch from each of `count` equal shares of the zone's windows."""
    windows = np.lib.stride_tricks.sliding_window_view(zone, (size, size)).reshape(-1, size, size)
    shares = np.arange(count) + keystream.uniform(key, label, count).astype(np.float64)
    chosen: Indices = windows[(shares * len(windows) / count).astype(int)]
    return chosen
