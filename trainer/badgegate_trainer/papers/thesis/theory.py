"""Theory against measurement: the noise on the hash (2.4.3), and the error rates of appendices A and C."""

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
from badgegate_trainer.papers.thesis.design import PLACES, at_each_place
from badgegate_trainer.papers.thesis.hashes import (
    LENGTH,
    OPCA,
    SQ,
    Stages,
    Trial,
    correlation,
    covariance,
    oriented,
    principal,
    random_weights,
    trials,
)

_EXPLAINED, _CORRELATION = "Explained by the image", "Mean correlation"
_UNEVENNESS, _KURTOSIS = "Largest variance / median", "Excess kurtosis"
_LIMITS = {_EXPLAINED: 0.1, _CORRELATION: 0.1, _UNEVENNESS: 2, _KURTOSIS: 0.5}
_AGREEMENT = 2
"""A prediction agrees with a measurement within this factor."""
_STYLES: dict[str, Style] = {"measured": "line", "predicted": "dashed"}
_LENGTHS = (4, 8, 16, 32, 64, 128)


def noise_statistics(trial: Trial) -> dict[str, float]:
    """Each is 0 for additive, independent and identically Gaussian noise, but the ratio of variances, which is 1."""
    noise = (trial.genuine - trial.original).astype(np.float64)
    noise = noise[:, varies := noise.std(axis=0) > 0]
    # Additive noise owes nothing to its image. The regression is fitted on the training photos and scored on the rest.
    basis, centre = principal(trial, min(LENGTH, len(trial.clean) // 4)), trial.clean.mean(axis=0)
    fitted = np.linalg.lstsq((trial.clean - centre) @ basis, (trial.noisy.mean(axis=1) - trial.clean)[:, varies])[0]
    residue = noise - (trial.original - centre) @ basis @ fitted
    variances = noise.var(axis=0)
    return {
        _EXPLAINED: 1 - residue.var(axis=0).sum() / variances.sum(),
        _CORRELATION: np.abs(np.atleast_2d(np.corrcoef(noise.T))[np.triu_indices(noise.shape[1], 1)]).mean(),
        _UNEVENNESS: variances.max() / np.median(variances),
        _KURTOSIS: np.median(stats.kurtosis(noise)),
    }


def noise_on_the_hash(corpus: Corpus, plan: Plan) -> Section:
    found, plots = {}, []
    shares = stats.norm.cdf(normal := np.linspace(-3.5, 3.5, 57))
    for attack in ("rotation by 7", "cropping", "print-scan"):
        key, trial = next(trials(corpus, attack, plan.pairs // 2, 1))
        seen = at_each_place(trial, Stages(plan.nmf, key, plan.side), key)
        found[attack] = {place: noise_statistics(each) for place, each in seen.items()}
        lines = [
            series(place, normal, np.quantile(_standardised(seen[place]), shares)) for place in (PLACES[0], *PLACES[2:])
        ]
        lines.append(series("Gaussian", normal[::4], normal[::4], "dots"))
        plots.append(Plot(attack, "Gaussian quantile", "Quantile of the noise, in deviations", lines))

    def claim(source: str, statement: str, place: str, measure: str, form: str) -> Claim:
        values = {attack: found[attack][place][measure] for attack in ("rotation by 7", "cropping")}
        measured = " and ".join(f"{value:{form}} under {attack}" for attack, value in values.items())
        cases = (value < _LIMITS[measure] for value in values.values())
        return Claim(source, statement, f"{measure}: {measured}.", Outcome.of(cases))

    geometric = "After NMF-NMF, the noise of geometric attacks is"
    rows: dict[str, dict[str, float | str]] = {
        f"{attack}, {place}": {name: float(value) for name, value in measures.items()}
        for attack, each in found.items()
        for place, measures in each.items()
    }
    return Section(
        "The noise on the hash",
        f"Under one key. The noise counts as additive if a linear fit on the clean vector explains under "
        f"{_LIMITS[_EXPLAINED]:.0%} of its variance on the test photos; as independent if the mean absolute "
        f"correlation of its components is under {_LIMITS[_CORRELATION]}; as identically distributed if no variance "
        f"is {_LIMITS[_UNEVENNESS]} times the median; and as Gaussian if the median excess kurtosis is under "
        f"{_LIMITS[_KURTOSIS]}.",
        [
            claim("Thesis 2.4.3", f"{geometric} additive.", PLACES[2], _EXPLAINED, ".0%"),
            claim("Thesis 2.4.3", f"{geometric} independent.", PLACES[2], _CORRELATION, ".2f"),
            claim("Thesis 2.4.3", f"{geometric} identically distributed.", PLACES[2], _UNEVENNESS, ".1f"),
            claim("Thesis, appendix C", "After SQ, the noise is Gaussian.", PLACES[3], _KURTOSIS, ".1f"),
            claim("Thesis, appendix C", "After SQ, the noise is independent.", PLACES[3], _CORRELATION, ".2f"),
        ],
        [Table("The noise at each stage", "Attack and stage", rows, ".2f", {_EXPLAINED: ".0%"})],
        [Figure("The noise against a Gaussian", plots)],
    )


def _standardised(trial: Trial) -> Floats:
    noise = trial.genuine - trial.original
    scores: Floats = stats.zscore(noise[:, noise.std(axis=0) > 0])
    return scores


def gaussian_model(hashes: Trial, draws: int, rng: Generator) -> Distances:
    """Appendix A: the lengths of n and of z - x + n, with both covariances taken from the training photos."""
    zero, signal, noise = np.zeros(hashes.clean.shape[-1]), covariance(hashes.clean), correlation(hashes.noise)
    drawn = (rng.multivariate_normal(zero, each, draws, check_valid="ignore") for each in (noise, noise + 2 * signal))
    return Distances(*(np.linalg.norm(each, axis=1) for each in drawn))


def monte_carlo(corpus: Corpus, plan: Plan) -> Section:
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
    """Equation C.12, from the deviations of one component under each hypothesis."""
    return math.sqrt(2 * length * math.log(forged / genuine) * (genuine * forged) ** 2 / (forged**2 - genuine**2))


def chi_squared_errors(threshold: float, length: int, genuine: float, forged: float) -> tuple[float, float]:
    """The miss and false alarm rates of equations C.19 and C.20."""
    missed, accepted = (
        stats.chi2.sf((threshold / genuine) ** 2, length),
        stats.chi2.cdf((threshold / forged) ** 2, length),
    )
    return float(missed), float(accepted)


def chi_squared(corpus: Corpus, plan: Plan) -> Section:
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
    """The distances, and the deviation of one component of the hash's difference under each hypothesis."""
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
    """None if neither expects an error in so few pairs."""
    low, high = sorted((predicted, measured))
    return None if high * pairs < 1 else high <= _AGREEMENT * max(low, 1 / pairs)
