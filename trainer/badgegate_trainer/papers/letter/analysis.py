"""This computes the letter's analysis (section 3) from its equations, and measures it on the quantizers themselves."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy import integrate, stats

from badgegate.arrays import Floats, Indices
from badgegate_trainer.evaluation.findings import Claim, Figure, Outcome, Plot, Section, Table, series
from badgegate_trainer.papers.letter.quantizers import (
    BITS,
    GROUP,
    LATTICE_SIDE,
    SEGMENT,
    STEP,
    ann_cells,
    lattice_points,
    nearest_in_d4,
    scalar_cells,
)
from badgegate_trainer.papers.plan import Plan, key_for, random_for

_DISTORTIONS = np.concatenate([np.arange(0, 4, 0.25), np.arange(4, 8, 0.5), np.geomspace(8, 32, 6)])
_SIGMAS = np.geomspace(1 / 16, 4, 13)
_ACCURATE_BITS = 0.1


def collision_probability(distortion: float) -> float:
    """Return the probability that one ANN value survives this distortion (equation 5)."""
    if distortion == 0:
        return 1
    return integrate.quad(lambda t: 2 * stats.norm.pdf(t, scale=distortion) * (1 - t / SEGMENT), 0, SEGMENT)[0]


def scalar_collision_probability(distortion: float) -> float:
    """Return the probability that all four scalar values survive this distortion (equation 6)."""
    return max(1 - distortion / (2 * STEP), 0) ** GROUP


def tolerances() -> tuple[float, float]:
    """Return the tolerance of distortion of the ANN and of the scalar quantizer (equations 2 and 6)."""
    return (
        integrate.quad(lambda d: d * collision_probability(d) ** GROUP, 0, np.inf, epsabs=1e-4)[0],
        integrate.quad(lambda d: d * scalar_collision_probability(d), 0, 2 * STEP)[0],
    )


def collisions(distortion: float, draws: int) -> tuple[float, float, float]:
    """Return how often a random step this long leaves unchanged one ANN value, all four, and all four scalar ones."""
    rng = random_for("collisions", distortion)
    start, steps = rng.uniform(-16, 16, (draws, GROUP)), rng.standard_normal((draws, GROUP))
    both = np.array([start, start + distortion * steps / np.linalg.norm(steps, axis=1, keepdims=True)])
    same = np.equal(*ann_cells(both.reshape(2, -1), key_for("collisions", distortion)))
    return same.mean(), same.all(axis=1).mean(), np.equal(*scalar_cells(both)).all(axis=1).mean()


def distortion_tolerance(plan: Plan) -> Section:
    """Report the measured collisions and tolerances beside the predicted ones."""
    one, four, scalar = np.array([collisions(each, plan.draws) for each in _DISTORTIONS.tolist()]).T
    predicted = np.array([collision_probability(each) for each in _DISTORTIONS])
    gap, chance = np.abs(one - predicted).max(), 4 * math.sqrt(0.25 / (GROUP * plan.draws))
    measured = (float(integrate.simpson(_DISTORTIONS * each, x=_DISTORTIONS)) for each in (four, scalar))
    figures = dict(zip(("ANN", "scalar"), zip((1.12, 0.53), tolerances(), measured, strict=True), strict=True))
    near = _DISTORTIONS <= 8
    all_four = [
        line
        for name, seen, expected in (
            ("ANN", four, predicted**GROUP),
            ("scalar", scalar, [scalar_collision_probability(each) for each in _DISTORTIONS]),
        )
        for line in (
            series(f"{name}, measured", _DISTORTIONS[near], seen[near], "dots"),
            series(f"{name}, predicted", _DISTORTIONS[near], np.asarray(expected)[near], "dashed"),
        )
    ]
    single = [series("measured", _DISTORTIONS, one, "dots"), series("equation 5", _DISTORTIONS, predicted, "dashed")]
    return Section(
        "Collisions and the tolerance of distortion",
        f"At each distortion, {plan.draws:,} vectors of four features step that far in a random direction, "
        "each under a key of its own. The tolerance is the integral of equation 2, over the predicted and over the "
        "measured collisions. The letter calls it an average distortion, but it is not divided by the integral of the "
        "probability, so it serves only to compare.",
        [
            Claim(
                "Letter, equation 5",
                "Equation 5 gives the probability of a collision.",
                f"It is never more than {gap:.4f} from the measured share.",
                Outcome.of([gap < chance]),
            ),
            *(
                Claim(
                    "Letter 3.1",
                    f"The {name} quantizer's tolerance is {published}.",
                    f"{computed:.2f} from the equations; {seen:.2f} from measured collisions.",
                    Outcome.of(abs(each / published - 1) < 0.05 for each in (computed, seen)),
                )
                for name, (published, computed, seen) in figures.items()
            ),
        ],
        [
            Table(
                "The tolerance of distortion",
                "Quantizer",
                {
                    name: dict(zip(("Published", "Computed", "Measured"), row, strict=True))
                    for name, row in figures.items()
                },
                ".2f",
            )
        ],
        [
            Figure(
                "Collisions",
                [
                    Plot("One ANN value", "Distortion", "Probability of a collision", single),
                    Plot("All four values", "Distortion", "Probability of a collision", all_four),
                ],
            )
        ],
    )


def entropy_bounds(sigma: ArrayLike, length: float) -> tuple[Floats, Floats]:
    """Return the lower and upper bounds on the entropy for a feature vector of this length (equations 7 and 8)."""
    variance = (np.asarray(sigma) * length / SEGMENT) ** 2
    return np.log2(2 * np.pi * np.e * variance) / 2, np.log2(2 * np.pi * np.e * (variance + 1 / 12)) / 2


def entropy(values: Indices) -> float:
    return float(stats.entropy(np.unique(values, return_counts=True)[1], base=2))


def lattice_size() -> int:
    """Count the points in [0, 8)^4 that the lattice quantizer leaves where they are."""
    grid = np.indices((LATTICE_SIDE,) * GROUP).reshape(GROUP, -1).T
    return int((nearest_in_d4(grid) == grid).all(axis=1).sum())


def randomness(vector: Floats, plan: Plan) -> Section:
    """Report the entropy of each quantizer on `vector`, which is a group of four normalised features."""
    key, length = key_for("entropy"), float(np.linalg.norm(vector))
    cells = [ann_cells(np.tile(vector, plan.draws // GROUP), key, sigma) for sigma in _SIGMAS]
    whole, kept = (np.array([entropy(form(each)) for each in cells]) for form in (np.ravel, lambda c: c % 2**BITS))
    lower, upper = entropy_bounds(_SIGMAS, length)
    estimate, usual = (lower + upper) / 2, int(np.abs(_SIGMAS - 1).argmin())
    accurate = np.abs(estimate - whole) < _ACCURATE_BITS
    slack = 3 / math.sqrt(plan.draws)  # What sampling alone may do to a measured entropy.
    between = (lower - slack < whole) & (whole < upper + slack)

    # The random scalar quantizer at its most random moves a feature up to half a step either way.
    rng, places = random_for("random scalar"), (np.arange(100) + 0.5) / 100 * STEP
    scalar = np.mean([entropy(scalar_cells(x + STEP * rng.uniform(-0.5, 0.5, plan.draws // 10))) for x in places])
    one_cell, everywhere = (
        entropy(lattice_points(np.tile(vector, plan.draws), key, reach) @ LATTICE_SIDE ** np.arange(GROUP)) / GROUP
        for reach in (1, LATTICE_SIDE)
    )
    rows: dict[str, dict[str, float | str]] = {
        "random scalar": {"Published": 0.72, "Computed": math.log2(math.e) / 2, "Measured": float(scalar)},
        "D4 lattice, dithered over its whole range": {
            "Published": 2.75,
            "Computed": math.log2(lattice_size()) / GROUP,
            "Measured": everywhere,
        },
        "D4 lattice, dithered over one cell": {"Measured": one_cell},
        "ANN, sigma 1": {"Computed": float(estimate[usual]), "Measured": float(whole[usual])},
        "ANN, sigma 1, the 4 bits that are stored": {"Measured": float(kept[usual])},
    }
    lines = [
        series("measured", _SIGMAS, whole, "dots"),
        series("estimate (9)", _SIGMAS, estimate, "dashed"),
        series("lower bound (7)", _SIGMAS, lower),
        series("upper bound (8)", _SIGMAS, upper),
        series("the 4 bits stored", _SIGMAS, kept),
        series("lattice, 2.75", _SIGMAS[[0, -1]], [everywhere] * 2),
        series("random scalar, 0.72", _SIGMAS[[0, -1]], [scalar] * 2),
    ]
    return Section(
        "The entropy of the quantizers",
        f"One group of Radon features, of length {length:.1f}, is quantized under {plan.draws:,} keys. Entropies are "
        f"in bits for each value. An estimate counts as accurate within {_ACCURATE_BITS} bit.",
        [
            Claim(
                "Letter, equations 7 and 8",
                "The entropy lies between the two bounds.",
                f"It does at {between.sum()} of {len(_SIGMAS)} values of sigma; at worst it is "
                f"{(whole - upper).max():.2f} bit over the upper bound.",
                Outcome.of(between),
            ),
            Claim(
                "Letter, figure 3",
                "Equation 9 estimates the entropy accurately.",
                f"It does at {accurate.sum()} of {len(_SIGMAS)} values of sigma; at sigma 1, "
                f"{estimate[usual]:.2f} bits against {whole[usual]:.2f} measured.",
                Outcome.of(accurate),
            ),
            Claim(
                "Letter 4",
                "The random scalar quantizer has at most 0.72 bit.",
                f"{scalar:.2f} measured.",
                Outcome.of([abs(scalar - 0.72) < 0.02]),
            ),
            Claim(
                "Letter 4",
                "The dithered lattice has 2.75 bits.",
                f"{everywhere:.2f} if the dither covers all {lattice_size():,} points; {one_cell:.2f} if one cell.",
                Outcome.of(abs(each - 2.75) < 0.05 for each in (everywhere, one_cell)),
            ),
            Claim(
                "Letter, figure 3",
                "ANN has the highest entropy of the three.",
                f"{kept[usual]:.2f} bits in the {BITS} that are stored, at sigma 1.",
                Outcome.of([kept[usual] > max(everywhere, float(scalar))]),
            ),
        ],
        [Table("Entropy", "Quantizer", rows, ".2f")],
        [Figure("Entropy rates (figure 3)", [Plot("Entropy against sigma", "Sigma", "Bits", lines, "log-x")])],
    )
