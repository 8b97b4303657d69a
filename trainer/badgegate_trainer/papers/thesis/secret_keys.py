"""This tests the use of a secret key for each image (section 3.3)."""

import numpy as np

from badgegate.arrays import Floats
from badgegate_trainer.evaluation.findings import Figure, Section, histograms
from badgegate_trainer.papers.corpus import VERSIONS, Corpus
from badgegate_trainer.papers.distances import Distances, error_table, pooled, superiority
from badgegate_trainer.papers.plan import Plan, key_for, random_for
from badgegate_trainer.papers.thesis.attacks import attacked
from badgegate_trainer.papers.thesis.hashes import (
    OPCA,
    SQ,
    Stages,
    Trial,
    oriented,
    pixels,
    random_pairs,
    random_weights,
    trials,
)

_ATTACKS = ("strong set", "strong set, rotation by 2")
_ONE, _OWN, _CLAIMED = "one key for all", "impostor under its own key", "impostor under the card's key"


def secret_keys(corpus: Corpus, plan: Plan) -> Section:
    found = {attack: _one_key(corpus, plan, attack) | _key_each(corpus, plan, attack) for attack in _ATTACKS}
    results = {
        f"{name}, {attack}": {way: found[attack][name, way] for way in (_ONE, _OWN, _CLAIMED)}
        for attack in _ATTACKS
        for name in (SQ, OPCA)
    }
    claims = [
        superiority("Thesis 3.3", statement, [(row[way], row[_ONE]) for row in results.values()], corpus.testing)
        for way, statement in (
            (_OWN, "A key for each image lowers the error, with the impostor hashed under its own key."),
            (_CLAIMED, "A key for each image lowers the error at a door, which hashes under the card's key."),
        )
    ]
    plots = [
        histograms(title, {"same photo": row[_OWN].genuine, _OWN: row[_OWN].forged, _CLAIMED: row[_CLAIMED].forged})
        for title, row in results.items()
    ]
    return Section(
        "A secret key for each image",
        "The thesis hashes every image under its own key, so an impostor differs by key as well as by face. A forger "
        "keeps the card's code, and a door hashes whatever it sees under that card's key. Both are measured, on "
        f"{plan.pairs // 2:,} pairs. One OPCA projection is learnt from training photos that each have their own key; "
        "one for every card would do as well as one key for all, and no door could hold so many.",
        claims,
        [error_table("with and without a key for each image", "Hash and attack", results)],
        [Figure("Distances with a key for each image (figures 3.9 and 3.10)", plots)],
    )


def _one_key(corpus: Corpus, plan: Plan, attack: str) -> dict[tuple[str, str], Distances]:
    runs = []
    for key, trial in trials(corpus, attack, plan.pairs // 2, plan.side_keys):
        features = trial.through(Stages(plan.nmf, key, plan.side))
        matrices = {SQ: random_weights(key, features.clean.shape[-1]), OPCA: oriented(features)[1]}
        runs.append({(name, _ONE): features.distances(matrix) for name, matrix in matrices.items()})
    return pooled(runs)


def _key_each(corpus: Corpus, plan: Plan, attack: str) -> dict[tuple[str, str], Distances]:
    clean, noisy, split = pixels(corpus.originals), pixels(attacked(corpus, attack)), corpus.training
    rng = random_for("secret keys")
    own, other = (split + each for each in random_pairs(corpus.testing, plan.pairs // 2, rng))
    versions = rng.integers(VERSIONS, size=len(own))

    # Each row is an image's features, and then its SQ hash.
    photos = []
    claimed: dict[int, Floats] = {}
    for photo in range(len(clean)):
        key, pairs = key_for("secret", photo), np.flatnonzero(own == photo)
        features = Stages(plan.nmf, key, plan.side)(
            np.vstack([clean[photo], noisy[photo], noisy[other[pairs], versions[pairs]]])
        )
        count = features.shape[-1]
        rows = np.hstack([features, features @ random_weights(key, count)])
        photos.append(rows[: 1 + VERSIONS])
        claimed.update(zip(pairs.tolist(), rows[1 + VERSIONS :], strict=True))
    hashed = np.array(photos)

    def trial(impostors: Floats) -> Trial:
        return Trial(hashed[:split, 0], hashed[:split, 1:], hashed[own, 0], hashed[own, 1 + versions], impostors)

    ways = {_OWN: trial(hashed[other, 1 + versions]), _CLAIMED: trial(np.array([claimed[n] for n in range(len(own))]))}
    results = {}
    for way, both in ways.items():
        nmf = both.through(lambda rows: rows[:, :count])
        results[OPCA, way] = nmf.distances(oriented(nmf)[1])
        results[SQ, way] = both.through(lambda rows: rows[:, count:]).distances()
    return results
