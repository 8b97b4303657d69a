"""This finds the stage of NMF-NMF at which OPCA does best (section 2.5.1)."""

from collections.abc import Mapping

import numpy as np

from badgegate.arrays import Floats
from badgegate_trainer.evaluation.findings import Claim, Figure, Outcome, Plot, Section, series
from badgegate_trainer.papers.corpus import Corpus
from badgegate_trainer.papers.distances import Distances, beats, curves, error_table, pooled, superiority
from badgegate_trainer.papers.plan import Plan
from badgegate_trainer.papers.thesis.hashes import (
    LENGTH,
    LONG,
    Stages,
    Trial,
    correlation,
    oriented,
    random_weights,
    trials,
)

PLACES = ("before NMF-NMF", "after the first factorisation", "after the second factorisation", "after SQ")
_NOWHERE = "nowhere"
_DARKEST = 1 / 256


def at_each_place(trial: Trial, stages: Stages, key: bytes) -> dict[str, Trial]:
    """Return the trial as OPCA would see it at each of `PLACES`."""
    secondary = trial.through(stages.first)
    features = secondary.through(stages.second)
    hashes = features.projected(random_weights(key, features.clean.shape[-1]))
    return dict(zip(PLACES, (trial, secondary, features, hashes), strict=True))


def places(corpus: Corpus, plan: Plan) -> Section:
    """Report the errors with OPCA at each place."""
    runs, spectra = [], []
    for key, trial in trials(corpus, "strong set", plan.pairs // 2, plan.side_keys):
        stages = Stages(plan.nmf, key, plan.side)
        seen = at_each_place(trial, stages, key)
        learnt = {place: oriented(each, LONG) for place, each in seen.items()}
        spectra.append({place: ratios[: corpus.training - 1] for place, (ratios, _) in learnt.items()})
        ending = {place: seen[place].distances(learnt[place][1][:, :LENGTH]) for place in PLACES}
        weights = random_weights(key, seen[PLACES[2]].clean.shape[-1])
        following = ending | {
            place: _filtered(seen[place], learnt[place][1]).through(rest).distances(weights)
            for place, rest in zip(PLACES, (stages.__call__, stages.second), strict=False)
        }
        following[_NOWHERE] = seen[PLACES[3]].distances()
        runs.append({(place, True): each for place, each in following.items()})
        runs[-1] |= {(place, False): each for place, each in ending.items()}
    found = pooled(runs)
    inside, last = ({place: each for (place, follow), each in found.items() if follow is way} for way in (True, False))
    columns = {"the later stages follow": inside, "OPCA ends the hash": last}
    results = {place: {name: each[place] for name, each in columns.items() if place in each} for place in inside}
    means = {place: np.mean([each[place] for each in spectra], axis=0) for place in PLACES}
    lines = [series(place, 1 + np.arange(len(mean)), mean) for place, mean in means.items()]
    return Section(
        "Where OPCA goes",
        f"Under the strong set. A factorisation needs a positive matrix, so at the first two places OPCA keeps its "
        f"best {LONG} directions and maps them back, and the later stages follow. The other reading is shown "
        f"too: the best {LENGTH} directions at that place are the hash.",
        _claims_on_places(inside, corpus.testing),
        [error_table("by the place of OPCA", "Place", results)],
        [
            Figure(
                "The eigenvalues at each place (figure 2.2), and the errors",
                [
                    Plot("Eigenvalues of C against R", "Direction", "Signal to noise", lines, "log"),
                    *(curves(name, each) for name, each in columns.items()),
                ],
            )
        ],
    )


def _filtered(trial: Trial, directions: Floats) -> Trial:
    """Return the trial without all that the directions do not see.

    They are orthonormal under R, which maps them back.
    """
    mean, back = trial.clean.mean(axis=0), (correlation(trial.noise) @ directions).T
    back = np.linalg.solve(back @ directions, back)  # They are not quite orthonormal, since R was shrunk.
    return trial.untrained().through(
        lambda rows: (mean + (rows - mean) @ directions @ back).clip(_DARKEST).astype(np.float32)
    )


def _claims_on_places(found: Mapping[str, Distances], photos: int) -> list[Claim]:
    before, first, second, after = PLACES
    return [
        superiority(
            "Thesis 2.5.1",
            "Of the four places, OPCA does best after the second factorisation.",
            [(found[second], found[place]) for place in (before, first, after)],
            photos,
        ),
        superiority(
            "Thesis 2.5.1",
            "OPCA after the first factorisation helps somewhat.",
            [(found[first], found[_NOWHERE])],
            photos,
        ),
        *(
            Claim(
                "Thesis 2.5.1",
                f"OPCA {place} gives no improvement.",
                f"Equal error rate {found[place].error:.2%} against {found[_NOWHERE].error:.2%} without.",
                Outcome.of([not beats(found[place], found[_NOWHERE], photos)]),
            )
            for place in (before, after)
        ),
    ]
