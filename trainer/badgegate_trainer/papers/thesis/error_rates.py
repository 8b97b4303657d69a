"""This compares the error rates that appendices A and C predict with the measured ones."""

import math

import numpy as np
from numpy.random import Generator
from scipy import stats

from badgegate.arrays import Floats
from badgegate_trainer.evaluation.findings import (
    Claim,
    Figure,
    Outcome,
    Plot,
    Section,
    Style,
    Table,
    roc,
    roc_plot,
    series,
)
from badgegate_trainer.evaluation.rates import error_curve
from badgegate_trainer.papers.corpus import Corpus
from badgegate_trainer.papers.distances import Distances, error_table, pooled
from badgegate_trainer.papers.plan import Plan, random_for
from badgegate_trainer.papers.thesis.hashes import (
    LENGTH,
    OPCA,
    SQ,
    Stages,
    Trial,
    correlation,
    covariance,
    oriented,
    random_weights,
    trials,
)

_AGREEMENT = 2
"""A prediction agrees with a measurement within this factor."""
_STYLES: dict[str, Style] = {"measured": "line", "predicted": "dashed"}
_LENGTHS = (4, 8, 16, 32, 64, 128)


def gaussian_model(hashes: Trial, draws: int, rng: Generator) -> Distances:
    """Draw the lengths of n and of z - x + n (appendix A), with both covariances taken from the training photos."""
    zero, signal, noise = np.zeros(hashes.clean.shape[-1]), covariance(hashes.clean), correlation(hashes.noise)
    drawn = (rng.multivariate_normal(zero, each, draws, check_valid="ignore") for each in (noise, noise + 2 * signal))
    return Distances(*(np.linalg.norm(each, axis=1) for each in drawn))


def monte_carlo(corpus: Corpus, plan: Plan) -> Section:
    """Report the error curves that appendix A predicts beside the measured ones."""
    results = {}
    for attack in ("histogram equalisation", "rotation by 7", "weak set", "strong set"):
        runs = []
        for key, trial in trials(corpus, attack, plan.pairs, plan.side_keys):
            features = trial.through(Stages(plan.nmf, key, plan.side))
            hashes = features.projected(oriented(features)[1])
            predicted = gaussian_model(hashes, plan.draws // plan.side_keys, random_for("appendix A", key))
            runs.append({"measured": hashes.distances(), "predicted": predicted})
        results[attack] = pooled(runs)
    errors = {attack: (row["predicted"].error, row["measured"].error) for attack, row in results.items()}
    plots = [
        roc_plot(attack, [roc(name, each.genuine, each.forged, _STYLES[name]) for name, each in row.items()])
        for attack, row in results.items()
    ]
    return Section(
        "The Monte-Carlo ROC of appendix A",
        f"{OPCA}'s hashes and their noise are taken as coloured Gaussians, fitted to the training photos and drawn "
        f"{plan.draws:,} times. A prediction agrees if it is within a factor of {_AGREEMENT}.",
        [
            Claim(
                "Thesis, appendix A",
                "The Gaussian model's ROC is consistent with the measured one.",
                "Equal error rate predicted and measured: "
                + "; ".join(f"{one:.2%} and {other:.2%} ({attack})" for attack, (one, other) in errors.items())
                + ".",
                Outcome.of(_agree(*pair, plan.pairs) for pair in errors.values()),
            )
        ],
        [error_table("measured and predicted", "Attack", results)],
        [Figure("ROC curves (figures A.1-A.4)", plots)],
    )


def best_threshold(length: int, genuine: float, forged: float) -> float:
    """Return the threshold of equation C.12, given the deviation of one component under each hypothesis."""
    return math.sqrt(2 * length * math.log(forged / genuine) * (genuine * forged) ** 2 / (forged**2 - genuine**2))


def chi_squared_errors(threshold: float, length: int, genuine: float, forged: float) -> tuple[float, float]:
    """Return the false reject and false accept rates of equations C.19 and C.20."""
    rejected = stats.chi2.sf((threshold / genuine) ** 2, length)
    accepted = stats.chi2.cdf((threshold / forged) ** 2, length)
    return float(rejected), float(accepted)


def chi_squared(corpus: Corpus, plan: Plan) -> Section:
    """Report the error rates that appendix C predicts beside the measured ones.

    The thesis calls a false reject a miss, and a false accept a false alarm, and so does this section.
    """
    tables, plots, usual, trends = [], [], {}, []
    for attack in ("rotation by 7", "weak set"):
        found, deviations = _by_length(corpus, plan, attack)
        rows = {length: _at_best_threshold(each, length, *deviations) for length, each in found.items()}
        usual[attack] = rows[LENGTH]
        cells: dict[str, dict[str, float | str]] = {str(length): dict(row) for length, row in rows.items()}
        tables.append(Table(f"At the threshold of C.12: {attack}", "Length", cells, formats={"Threshold": ".2f"}))
        lines = [
            series(f"{kind}, {how}", _LENGTHS, [row[f"{kind.capitalize()}, {how}"] for row in rows.values()], style)
            for kind in ("misses", "false alarms")
            for how, style in _STYLES.items()
        ]
        plots.append(Plot(attack, "Hash length", "Error rate at the threshold of C.12", lines, "log-x"))
        fixed = np.array([_errors(each, rows[LENGTH]["Threshold"]) for each in found.values()])
        trends.append((fixed[0], fixed[-1]))
    sums = {
        attack: [row[f"Misses, {how}"] + row[f"False alarms, {how}"] for how in ("predicted", "measured")]
        + [row["Least sum, any threshold"]]
        for attack, row in usual.items()
    }
    source = "Thesis, appendix C"
    return Section(
        "The chi-squared error rates of appendix C",
        f"{SQ}, by hash length. Both deviations are estimated on the training photos, over the keys. As in the "
        f"appendix, the impostor is not attacked. The claims are judged at length {LENGTH}; the threshold counts as "
        "best if its errors add up to within a tenth of the least that any threshold gives.",
        [
            Claim(
                source,
                "The error rates follow the chi-squared distribution.",
                "Misses and false alarms together, predicted and measured: "
                + "; ".join(f"{each[0]:.2%} and {each[1]:.2%} ({attack})" for attack, each in sums.items())
                + ".",
                Outcome.of(_agree(predicted, measured, plan.pairs) for predicted, measured, _ in sums.values()),
            ),
            Claim(
                source,
                "Equation C.12 gives the best threshold.",
                "Errors there and at the best: "
                + "; ".join(f"{each[1]:.2%} and {each[2]:.2%} ({attack})" for attack, each in sums.items())
                + ".",
                Outcome.of(measured <= 1.1 * least for _, measured, least in sums.values()),
            ),
            Claim(
                source,
                "At a fixed threshold, a longer hash has more misses and fewer false alarms.",
                f"From length {_LENGTHS[0]} to {_LENGTHS[-1]} under {next(iter(usual))}, misses go from "
                "{0[0]:.1%} to {1[0]:.1%} and false alarms from {0[1]:.1%} to {1[1]:.1%}.".format(*trends[0]),
                Outcome.of(long[0] > short[0] and long[1] < short[1] for short, long in trends),
            ),
        ],
        tables,
        [Figure("Error rates by hash length", plots)],
    )


def _by_length(corpus: Corpus, plan: Plan, attack: str) -> tuple[dict[int, Distances], list[float]]:
    """Return the distances by hash length, and the deviation of one component of a difference under each hypothesis."""
    runs, variances = [], []
    for key, trial in trials(corpus, attack, plan.pairs, plan.side_keys):
        features = trial.through(Stages(plan.nmf, key, plan.side))
        weights = random_weights(key, features.clean.shape[-1], _LENGTHS[-1])
        variances.append((np.mean((features.noise @ weights) ** 2), 2 * (features.clean @ weights).var(axis=0).mean()))
        genuine, others = features.genuine - features.original, np.diff(features.original, axis=0)
        forged = others[others.any(axis=1)]
        runs.append({n: Distances(*(_lengths(each @ weights[:, :n]) for each in (genuine, forged))) for n in _LENGTHS})
    return pooled(runs), np.sqrt(np.mean(variances, axis=0)).tolist()


def _lengths(rows: Floats) -> Floats:
    lengths: Floats = np.linalg.norm(rows, axis=1)
    return lengths


def _at_best_threshold(distances: Distances, length: int, genuine: float, forged: float) -> dict[str, float]:
    threshold = best_threshold(length, genuine, forged)
    predicted, measured = chi_squared_errors(threshold, length, genuine, forged), _errors(distances, threshold)
    return {
        "Threshold": threshold,
        "Misses, predicted": predicted[0],
        "Misses, measured": measured[0],
        "False alarms, predicted": predicted[1],
        "False alarms, measured": measured[1],
        "Least sum, any threshold": float(np.add(*error_curve(distances.genuine, distances.forged)).min()),
    }


def _errors(distances: Distances, threshold: float) -> tuple[float, float]:
    return float(np.mean(distances.genuine > threshold)), float(np.mean(distances.forged <= threshold))


def _agree(predicted: float, measured: float, pairs: int) -> bool | None:
    """Return whether a prediction agrees with a measurement, or None if neither expects an error in so few pairs."""
    low, high = sorted((predicted, measured))
    return None if high * pairs < 1 else high <= _AGREEMENT * max(low, 1 / pairs)
