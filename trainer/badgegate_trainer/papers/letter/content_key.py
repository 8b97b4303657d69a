"""This measures sensitivity to the key, and tries the key that is made from an image's Harris corners (section 4)."""

from collections.abc import Sequence

import cv2
import numpy as np

from badgegate.arrays import Floats, Grey
from badgegate.vision.pixels import to_grey
from badgegate_trainer.evaluation.findings import Claim, Figure, Outcome, Plot, Section, Table, series
from badgegate_trainer.papers.corpus import Photo, square
from badgegate_trainer.papers.letter.features import radon
from badgegate_trainer.papers.letter.manipulations import SIDE, jpeg
from badgegate_trainer.papers.letter.quantizers import ann, hamming, normalised
from badgegate_trainer.papers.plan import key_for, random_for
from badgegate_trainer.simulate.capture import crops
from badgegate_trainer.simulate.conditions import NORMAL

CHANGES = ("tampered", "JPEG 95", "JPEG 75", "print-scan")
_LINES, _CORNERS = 10, 50
_PATCH = 50
"""A tampered square of this side has just under 1% of the pixels."""
_ROUNDS = 200
_NEAR = 0.05


def harris_key(image: Grey) -> tuple[bool, ...]:
    """Return an image's own key. Lines join its strongest corners, and each bit says which side has more corners."""
    found = cv2.goodFeaturesToTrack(image, _CORNERS, 0.001, 12, blockSize=9, useHarrisDetector=True)
    corners = np.zeros(1) if found is None else found.reshape(-1, 2) @ [1, 1j]
    # Each line runs from left to right, so that it matters not which of its ends is the stronger.
    start, end = np.sort(np.resize(corners, (_LINES, 2)), axis=1).T[..., None]
    sides = np.sign(((corners - start) * np.conj(end - start)).imag)
    return tuple((sides.sum(axis=1) > 0).tolist())


def changes_of(job: tuple[int, Photo, Photo]) -> Floats:
    """Return changes x 3: whether the key survives, the distance under each image's own key, and that under one key."""
    number, photo, donor = job
    portrait, rng = photo.portrait(), random_for("content key", number)
    image = square(to_grey(portrait), SIDE)
    top, left = rng.integers(SIDE // 4, 3 * SIDE // 4 - _PATCH, size=2)
    tampered, patch = image.copy(), np.s_[top : top + _PATCH, left : left + _PATCH]
    tampered[patch] = square(to_grey(donor.portrait()), SIDE)[patch]
    printed = square(next(crops(portrait, NORMAL, rng)).grey, SIDE)
    versions = (image, tampered, jpeg(image, 95), jpeg(image, 75), printed)
    (key, features), *changed = ((key_for(number, harris_key(each)), normalised(radon(each))) for each in versions)
    stored = ann(features, key)
    return np.array(
        [(own == key, hamming(stored, ann(seen, own)), hamming(stored, ann(seen, key))) for own, seen in changed]
    )


def keys(features: Floats, changes: Sequence[Floats]) -> Section:
    """Report on both kinds of key. `features` are one image's, normalised, and `changes` are from `changes_of`."""
    hashes = np.array([ann(features, key_for("sensitivity", number)) for number in range(_ROUNDS)])
    apart = hamming(hashes[:, None], hashes)[np.triu_indices(_ROUNDS, 1)]
    survives, own, fixed = np.transpose(changes, (2, 1, 0))
    rekeyed = own[0][survives[0] == 0]
    rows: dict[str, dict[str, float | str]] = {
        name: {"Key survives": float(kept), "NHD, own key": float(one), "NHD, fixed key": float(other)}
        for name, kept, one, other in zip(CHANGES, *(each.mean(axis=1) for each in (survives, own, fixed)), strict=True)
    }
    edges = np.arange(-0.5, 120, 4) / 160
    lines = [
        series(name, edges[:-1] + 2 / 160, np.histogram(values, edges)[0] / len(values))
        for name, values in (("another key", apart), ("tampered", own[0]), ("print-scan", own[-1]))
    ]
    return Section(
        "The key, and the key from Harris corners",
        f"One image's Radon features are hashed under {_ROUNDS} keys. Then each of {len(changes):,} images makes its "
        f"own key of {_LINES} bits from its {_CORNERS} strongest corners, the first {2 * _LINES} of which are joined "
        f"in pairs. Tampering pastes {_PATCH} x {_PATCH} pixels of another portrait near the middle. A mean distance "
        f"counts as the published one within {_NEAR}, and tampering as detected at half the published distance.",
        [
            Claim(
                "Letter 4",
                "Hashes of one image under different keys lie 0.47 apart.",
                f"{apart.mean():.2f}.",
                Outcome.of([abs(apart.mean() - 0.47) < _NEAR]),
            ),
            Claim(
                "Letter 4",
                "Under the key from Harris corners, tampering with under 1% of an image gives a distance of 0.49.",
                f"The key changes in {len(rekeyed)} of {len(changes)} images"
                + (f", and then the distance is {rekeyed.mean():.2f}" if len(rekeyed) else "")
                + f"; {own[0].mean():.2f} over all. It survives {survives[-1].mean():.1%} of honest prints.",
                Outcome.of(own[0] > 0.49 / 2),
            ),
        ],
        [Table("The key from Harris corners", "Change", rows, ".2f", {"Key survives": ".1%"})],
        [Figure("Distances", [Plot("Under another key, and under Harris keys", "NHD", "Share of trials", lines)])],
    )
