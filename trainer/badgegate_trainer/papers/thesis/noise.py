"""This tests whether the noise on the hash is as simple as section 2.4.3 and appendix C assume."""

import numpy as np
from scipy import stats

from badgegate.arrays import Floats
from badgegate_trainer.evaluation.findings import (
    Claim,
    Figure,
    Outcome,
    Plot,
    Section,
    Table,
    series,
)
from badgegate_trainer.papers.corpus import Corpus
from badgegate_trainer.papers.plan import Plan
from badgegate_trainer.papers.thesis.hashes import (
    LENGTH,
    Stages,
    Trial,
    principal,
    trials,
)
from badgegate_trainer.papers.thesis.placement import PLACES, at_each_place

_EXPLAINED, _CORRELATION = "Explained by the image", "Mean correlation"
_UNEVENNESS, _KURTOSIS = "Largest variance / median", "Excess kurtosis"
_LIMITS = {_EXPLAINED: 0.1, _CORRELATION: 0.1, _UNEVENNESS: 2, _KURTOSIS: 0.5}


def noise_statistics(trial: Trial) -> dict[str, float]:
    """Return four measures of the noise. For i.i.d. additive Gaussian noise the ratio is 1 and the others are 0."""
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
    """Report those measures at each stage of the hash."""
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
