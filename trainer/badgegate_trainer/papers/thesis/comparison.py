"""This compares every hash under every attack (sections 3.1 and 3.2)."""

from collections.abc import Mapping

import numpy as np

from badgegate_trainer.evaluation.findings import Claim, Figure, Outcome, Plot, Section, histograms
from badgegate_trainer.papers.corpus import VERSIONS, Corpus
from badgegate_trainer.papers.distances import Distances, beats, curves, error_table, pooled, superiority
from badgegate_trainer.papers.plan import Plan
from badgegate_trainer.papers.thesis.attacks import ASSUMED
from badgegate_trainer.papers.thesis.hashes import (
    LENGTH,
    LONG,
    OPCA,
    PCA,
    SQ,
    Stages,
    Trial,
    oriented,
    principal,
    random_weights,
    trials,
)

Results = Mapping[str, Mapping[str, Distances]]
"""The distances are keyed by attack, and then by hash."""

_SHORT_PIXELS, _LONG_PIXELS = ((f"PCA {length}", f"OPCA {length}") for length in (LENGTH, LONG))
_FULL_RANK, _WEIGHTED = "full rank", "weighted by SNR"
_UNIT, _UNIT_WEIGHTED = "unit directions", "unit directions, weighted by SNR"
_SETS = ("no geometry", "weak set", "strong set")


def under_attack(corpus: Corpus, plan: Plan, attack: str) -> dict[str, Distances]:
    """Return the distances of every hash under one attack."""
    keyed = list(trials(corpus, attack, plan.pairs, plan.keys))
    training = keyed[0][1]
    bases = principal(training, LONG), oriented(training, LONG)[1]
    on_pixels = dict(zip(_SHORT_PIXELS, (basis[:, :LENGTH] for basis in bases), strict=True))
    on_pixels |= zip(_LONG_PIXELS, bases, strict=True)
    return pooled(
        [
            {name: trial.distances(matrix) for name, matrix in on_pixels.items()}
            | _on_features(trial.through(Stages(plan.nmf, key, plan.side)), key)
            for key, trial in keyed
        ]
    )


def _on_features(features: Trial, key: bytes) -> dict[str, Distances]:
    count = features.clean.shape[-1]
    ratios, directions = oriented(features, count)
    best, weights = directions[:, :LENGTH], np.sqrt(ratios[:LENGTH].clip(0))
    unit = best / np.linalg.norm(best, axis=0)
    matrices = {
        SQ: random_weights(key, count),
        PCA: principal(features),
        OPCA: best,
        _FULL_RANK: directions,
        _WEIGHTED: best * weights,
        _UNIT: unit,
        _UNIT_WEIGHTED: unit * weights,
    }
    return {name: features.distances(matrix) for name, matrix in matrices.items()}


def comparison(corpus: Corpus, plan: Plan, results: Results) -> Section:
    """Report the results of `under_attack`, and judge the thesis's claims by them."""
    hashes = (*_SHORT_PIXELS, *_LONG_PIXELS, SQ, PCA, OPCA)
    variants = (OPCA, _FULL_RANK, _WEIGHTED, _UNIT, _UNIT_WEIGHTED)
    tables = [
        error_table(title, "Attack", {attack: {name: row[name] for name in names} for attack, row in results.items()})
        for title, names in (("of each hash", hashes), (f"of {OPCA} under other norms", variants))
    ]
    # The thesis's own two cases are shown first, and then for each attack the last hash that makes no error.
    apart = {attack: name for attack, row in results.items() for name in hashes if row[name].error == 0}
    shown = dict.fromkeys([("AWGN", OPCA), ("print-scan", OPCA), *apart.items()])
    return Section(
        "Every hash under every attack",
        f"Images of {plan.side} x {plan.side}, hashes of length {LENGTH}, Euclidean distance, and {plan.pairs:,} pairs "
        f"shared among {plan.keys} keys. Each hash is trained on {VERSIONS} versions of each training photo under the "
        f"attack that it is tested on. PCA and OPCA with a length beside them work on pixels. {ASSUMED} OPCA's "
        "directions are scaled to unit noise; the thesis does not say, so unit length is shown too. Two error rates "
        "are level if they lie within two standard errors.",
        _claims(results, corpus.testing),
        tables,
        [
            Figure(
                "ROC curves (figures 3.2-3.6, 3.8)", [curves(attack, row, hashes) for attack, row in results.items()]
            ),
            Figure(
                "Distances, where the thesis or this run finds the classes apart (figure 3.7)",
                [_classes(f"{name}, {attack}", results[attack][name]) for attack, name in shown],
            ),
        ],
    )


def _classes(title: str, distances: Distances) -> Plot:
    return histograms(title, {"same photo": distances.genuine, "another photo": distances.forged})


def _claims(results: Results, photos: int) -> list[Claim]:
    def better(source: str, statement: str, one: str, *others: str) -> Claim:
        contests = [(row[one], row[other]) for row in results.values() for other in others]
        return superiority(f"Thesis {source}", statement, contests, photos)

    equalised = results["histogram equalisation"]
    apart = {attack: results[attack][OPCA].error for attack in ("AWGN", "print-scan")}
    return [
        better("3.1", f"{SQ} beats PCA and OPCA on pixels, at length {LENGTH}.", SQ, *_SHORT_PIXELS),
        better("3.1", f"{OPCA} beats PCA on pixels.", OPCA, _SHORT_PIXELS[0]),
        better("3.1", f"{OPCA} beats OPCA on pixels.", OPCA, _SHORT_PIXELS[1]),
        Claim(
            "Thesis, figure 3.5",
            f"At length {LONG}, PCA and OPCA on pixels do as well as {SQ} under histogram equalisation.",
            ", ".join(f"{name} {equalised[name].error:.2%}" for name in (*_LONG_PIXELS, SQ)) + ".",
            Outcome.of(beats(equalised[name], equalised[SQ], photos) is not False for name in _LONG_PIXELS),
        ),
        better("3.2", f"{OPCA} beats {SQ} under every attack.", OPCA, SQ),
        better("3.2", f"{OPCA} beats {PCA} under every attack.", OPCA, PCA),
        Claim(
            "Thesis, figure 3.7",
            f"Under AWGN and print-scan, {OPCA} makes no error at all.",
            "Equal error rate " + " and ".join(f"{error:.2%} under {attack}" for attack, error in apart.items()) + ".",
            Outcome.of(error == 0 for error in apart.values()),
        ),
        better("2.5.1", "Weighting the directions by SNR helps, if they have unit noise.", _WEIGHTED, OPCA),
        better("2.5.1", "Weighting the directions by SNR helps, if they have unit length.", _UNIT_WEIGHTED, _UNIT),
    ]


def geometric_training(corpus: Corpus, plan: Plan) -> Section:
    """Report whether training on geometric attacks helps (section 2.5.1)."""
    runs = []
    for keyed in zip(*(trials(corpus, name, plan.pairs // 2, plan.side_keys) for name in _SETS), strict=True):
        features = {
            name: trial.through(Stages(plan.nmf, key, plan.side))
            for name, (key, trial) in zip(_SETS, keyed, strict=True)
        }
        learnt = {name: oriented(trial)[1] for name, trial in features.items()}
        runs.append({(test, train): features[test].distances(learnt[train]) for test in _SETS for train in _SETS})
    found = pooled(runs)
    results = {test: {f"trained on: {train}": found[test, train] for train in _SETS} for test in _SETS}
    without, strong = _SETS[0], _SETS[-1]
    return Section(
        "Training with and without geometric attacks",
        f'{OPCA} is trained on one set and tested on another. "No geometry" is the weak set without its rotation.',
        [
            superiority(
                "Thesis 2.5.1",
                "Without synchronisation marks, training on geometric attacks helps.",
                [(found[strong, strong], found[strong, without])],
                corpus.testing,
            ),
            Claim(
                "Thesis 2.5.1",
                "With synchronisation marks, training on geometric attacks is not needed.",
                f"With no geometric attack: {found[without, without].error:.2%} trained without them, and "
                f"{found[without, strong].error:.2%} with.",
                Outcome.of([beats(found[without, without], found[without, strong], corpus.testing) is not False]),
            ),
        ],
        [error_table("by training set", "Tested on", results)],
        [Figure("ROC curves", [curves(f"tested on: {test}", row) for test, row in results.items()])],
    )
