"""This compares the two update rules of section 2.4.2."""

import time

import numpy as np
from scipy.special import kl_div

from badgegate.arrays import Floats
from badgegate.hashing import keystream
from badgegate.hashing.nmf import NmfNmf, factorise
from badgegate_trainer.evaluation.findings import Claim, Figure, Outcome, Plot, Section, Table, series
from badgegate_trainer.papers.corpus import Corpus
from badgegate_trainer.papers.plan import Plan, key_for
from badgegate_trainer.papers.thesis.hashes import OPCA, Stages, oriented, pixels, trials

_IMAGES, _STEPS, _RANKS = 100, 100, (1, 2, 8)
_ROUNDING = 1e-12
"""Rounding in double precision may raise a cost by this share."""


def factorise_kl(V: Floats, W: Floats, H: Floats, iterations: int) -> tuple[Floats, Floats]:
    """Update W (m x r) and H (r x n) to lower the Kullback-Leibler divergence of WH from V (equation 4.20)."""
    for _ in range(iterations):
        W = W * ((V / (W @ H)) @ H.mT) / H.sum(axis=-1)[..., None, :]
        H = H * (W.mT @ (V / (W @ H))) / W.sum(axis=-2)[..., None]
    return W, H


class NmfNmfKl(NmfNmf):
    _factorise = staticmethod(factorise_kl)


def squared_error(V: Floats, approximation: Floats) -> Floats:
    squares: Floats = (V - approximation) ** 2
    return squares


def divergence(V: Floats, approximation: Floats) -> Floats:
    return kl_div(V, approximation)


RULES = {"Euclidean": (factorise, squared_error, NmfNmf), "KL": (factorise_kl, divergence, NmfNmfKl)}


def costs(rule: str, V: Floats, rank: int, steps: int) -> Floats:
    """Return the rule's own cost at a keyed start and after each update, as (steps + 1) x matrices."""
    update, cost, _ = RULES[rule]
    key = key_for("start")
    W, H = keystream.uniform(key, "W", V.shape[-2], rank), keystream.uniform(key, "H", rank, V.shape[-1])
    history = []
    for _ in range(steps + 1):
        history.append(cost(V, W @ H).sum(axis=(-2, -1)))
        W, H = update(V, W.astype(np.float64), H.astype(np.float64), 1)
    return np.array(history)


def update_rules(corpus: Corpus, plan: Plan) -> Section:
    V = pixels(corpus.originals[:_IMAGES]).reshape(-1, plan.side, plan.side).astype(np.float64)
    claims, plots = [], []
    for number, rule in enumerate(RULES, 1):
        histories = np.array([costs(rule, V, rank, _STEPS) for rank in _RANKS])
        rises = histories[:, 1:] > (1 + _ROUNDING) * histories[:, :-1]
        statement = f"The {rule} cost never rises under its update rule."
        measured = f"It rose in {rises.sum():,} of {rises.size:,} updates."
        claims.append(Claim(f"Thesis, theorem {number}", statement, measured, Outcome.of([not rises.any()])))
        means = zip(_RANKS, histories.mean(axis=2), strict=True)
        lines = [series(f"rank {rank}", np.arange(_STEPS + 1), mean) for rank, mean in means]
        plots.append(Plot(f"{rule} rule", "Iteration", "Mean cost", lines, "log-y"))
    return Section(
        "NMF under both update rules",
        f"{len(V)} whole images are factorised at three ranks from a random start, and the cost is taken after every "
        "update. Then each rule makes the hash, under one key and the weak set of attacks.",
        claims,
        [Table(f"{OPCA} under each rule", "Rule", _as_hashes(corpus, plan), formats={"CPU ms an image": ".2f"})],
        [Figure("The cost at each iteration", plots)],
    )


def _as_hashes(corpus: Corpus, plan: Plan) -> dict[str, dict[str, float | str]]:
    key, trial = next(trials(corpus, "weak set", plan.pairs // 2, 1))
    images = len(trial.clean) + len(trial.noise) + 3 * len(trial.original)
    rows: dict[str, dict[str, float | str]] = {}
    for rule, (*_, kind) in RULES.items():
        start = time.process_time()
        features = trial.through(Stages(plan.nmf, key, plan.side, kind))
        milliseconds = 1000 * (time.process_time() - start) / images
        rows[rule] = {
            "Equal error rate": features.distances(oriented(features)[1]).error,
            "CPU ms an image": milliseconds,
        }
    return rows
