"""The keyed LSH quantizer of Li and Luo (2012), floor((a.f + b) / r), keeping the low bits of each cell number.

The orthonormal `a` is the last step of the model's graph, so a vector here is already a.f. The offset `b` is uniform
over the whole modulus and differs from card to card: without the hash key, a code says nothing about its portrait.
"""

import numpy as np

from badgegate.arrays import Floats
from badgegate.formats.credential import Claims
from badgegate.formats.model import Recipe
from badgegate.hashing import keystream

_WIDTHS = 2 ** (np.arange(256) / 32 - 10)
"""This is the cell width r that each value of a tolerance byte stands for."""


class Quantizer:
    """A quantizer turns a vector into a card's hash, and measures how far another vector is from that hash."""

    def __init__(self, recipe: Recipe, key: bytes) -> None:
        self._key, self._bits, self._modulus = key, recipe.bits, 2**recipe.bits
        sizes = np.array([zone.directions for zone in recipe.zones])
        self._zone_of = np.repeat(np.arange(len(sizes)), sizes)
        self.by_zone: Floats = np.eye(len(sizes))[self._zone_of]
        """This is directions x zones. Multiply by it to sum within each zone."""
        self._allowed = recipe.limit * sizes
        self._place_values = 2.0 ** np.arange(recipe.bits)[::-1]

    def tolerances(self, limits: Floats) -> bytes:
        """Return the tolerances under which each zone matches up to about this squared distance between vectors."""
        widths = np.sqrt(limits / self._allowed)
        return bytes(np.abs(np.log(widths[:, None] / _WIDTHS)).argmin(axis=1).tolist())

    def fits(self, claims: Claims) -> bool:
        hash_bytes = (len(self._zone_of) * self._bits + 7) // 8
        return (len(claims.hash), len(claims.tolerances)) == (hash_bytes, len(self._allowed))

    def quantize(self, vector: Floats, claims: Claims) -> bytes:
        """Return the hash for a card with the identity and the tolerances of `claims`."""
        cells = (np.floor(self._in_cells(vector, claims)) % self._modulus).astype(np.uint8)
        return np.packbits(np.unpackbits(cells[:, None], axis=1)[:, -self._bits :]).tobytes()

    def distances(self, vectors: Floats, claims: Claims) -> Floats:
        """Return how far vectors lie from the centres of the card's cells, as ... x zones, where 1 is the limit."""
        distances: Floats = self.offsets_from_centres(vectors, claims) ** 2 @ self.by_zone / self._allowed
        return distances

    def offsets_from_centres(self, vectors: Floats, claims: Claims) -> Floats:
        """Return each direction's offset from the centre of the card's cell, in cells, the shorter way round."""
        bits = np.unpackbits(np.frombuffer(claims.hash, np.uint8), count=len(self._zone_of) * self._bits)
        apart: Floats = self._in_cells(vectors, claims) - (bits.reshape(-1, self._bits) @ self._place_values + 0.5)
        apart -= self._modulus * np.rint(apart / self._modulus)
        return apart

    def widths(self, claims: Claims) -> Floats:
        """Return the cell width r of each direction."""
        widths: Floats = _WIDTHS[np.frombuffer(claims.tolerances, np.uint8)][self._zone_of]
        return widths

    def _in_cells(self, vectors: Floats, claims: Claims) -> Floats:
        widths = self.widths(claims)
        offsets = keystream.uniform(self._key, f"offsets {claims.holder} {claims.issued}", len(widths))
        cells: Floats = vectors / widths + self._modulus * offsets
        return cells
