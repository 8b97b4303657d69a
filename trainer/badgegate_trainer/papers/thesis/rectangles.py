"""This varies the rectangles: their number and size (section 3.4), and so NMF's share of the reduction (2.5)."""

from msgspec.structs import replace
from scipy.stats import spearmanr

from badgegate_trainer.evaluation.findings import Claim, Figure, Outcome, Plot, Section, series
from badgegate_trainer.papers.corpus import Corpus
from badgegate_trainer.papers.distances import beats, error_table, pooled, superiority
from badgegate_trainer.papers.plan import Plan
from badgegate_trainer.papers.thesis.hashes import (
    LENGTH,
    OPCA,
    SQ,
    Stages,
    oriented,
    random_weights,
    trials,
)

_COUNTS, _SIZES, _PUBLISHED = range(5, 51, 5), range(2, 17, 2), (45, 12)


def rectangles(corpus: Corpus, plan: Plan) -> Section:
    """Report the errors for each number and size of rectangles."""
    key, trial = next(trials(corpus, "random", plan.pairs // 4, 1))
    found = {}
    for count in _COUNTS:
        for size in _SIZES:
            settings = replace(plan.nmf, patches=count, patch_size=size)
            features = trial.untrained().through(Stages(settings, key, plan.side))
            found[count, size] = features.distances(random_weights(key, features.clean.shape[-1]))
    ranked = sorted(found, key=lambda shape: found[shape].error)
    best, published = found[ranked[0]], found[_PUBLISHED]
    chosen, errors = [count * size**2 for count, size in found], [each.error for each in found.values()]
    trend = spearmanr(chosen, errors)
    results = {str(count): {f"size {size}": found[count, size] for size in _SIZES} for count in _COUNTS}
    by_size = [series(f"size {size}", _COUNTS, [found[count, size].error for count in _COUNTS]) for size in _SIZES]
    return Section(
        "The number and size of the rectangles",
        f"{SQ} under one key, on {len(best.genuine):,} pairs. Each image is printed and then suffers a random number "
        "of the other attacks, in a random order.",
        [
            Claim(
                "Thesis 3.4",
                "45 rectangles of size 12 do best.",
                f"They give {published.error:.1%}, and come {ranked.index(_PUBLISHED) + 1} of {len(ranked)}; "
                f"{ranked[0][0]} of size {ranked[0][1]} give {best.error:.1%}.",
                Outcome.of([ranked[0] == _PUBLISHED or beats(published, best, corpus.testing)]),
            ),
            Claim(
                "Thesis 3.4",
                "The error is not correlated with the number of pixels chosen.",
                f"Rank correlation {trend.statistic:.2f} (p = {trend.pvalue:.1g}).",
                Outcome.of([bool(trend.pvalue > 0.05)]),
            ),
        ],
        [error_table("by number and size", "Rectangles", results)],
        [
            Figure(
                "The search (figure 3.11)",
                [
                    Plot("By number and size", "Rectangles", "Equal error rate", by_size),
                    Plot(
                        "By pixels chosen",
                        "Number x size squared",
                        "Equal error rate",
                        [series("one setting", chosen, errors, "dots")],
                        "log-x",
                    ),
                ],
            )
        ],
    )


def reduction(corpus: Corpus, plan: Plan) -> Section:
    """Report the errors by the share of the reduction that NMF-NMF does.

    NMF-NMF gives r2 (m + 2 p r1) features, so the number of rectangles p sets that share.
    """
    (r1, r2), pixels = plan.nmf.ranks, plan.side**2
    lengths = [length for length in (32, 64, 128, 256, 512, 1024) if length <= pixels]
    runs = []
    for key, trial in trials(corpus, "strong set", plan.pairs // 2, plan.side_keys):
        run = {}
        for length in lengths:
            settings = replace(plan.nmf, patches=(length // r2 - plan.nmf.patch_size) // (2 * r1))
            features = trial.through(Stages(settings, key, plan.side))
            run[features.clean.shape[-1]] = features.distances(oriented(features)[1])
        runs.append(run)
    found = pooled(runs)
    mostly_nmf, mostly_opca = (
        min((length for length in found if (pixels / length > length / LENGTH) is way), key=lambda n: found[n].error)
        for way in (True, False)
    )
    results = {f"{pixels} to {length} to {LENGTH}": {"strong set": each} for length, each in found.items()}
    line = series(OPCA, list(found), [each.error for each in found.values()])
    return Section(
        "Sharing the reduction between NMF and OPCA",
        f"The thesis leaves this open. NMF-NMF takes {pixels} pixels to a number of features that is set by the number "
        f"of rectangles, and OPCA takes those to {LENGTH}. In the first row OPCA only weights; in the last NMF-NMF "
        "reduces least. The claim compares the best row in which NMF-NMF reduces by the greater factor with the best "
        "in which OPCA does.",
        [
            superiority(
                "Thesis 2.5",
                "NMF should do most of the reduction (offered as an intuition).",
                [(found[mostly_nmf], found[mostly_opca])],
                corpus.testing,
            )
        ],
        [error_table("by the share of each stage", "Pixels to features to hash", results)],
        [
            Figure(
                "The error by the number of features",
                [Plot("strong set", "Features", "Equal error rate", [line], "log-x")],
            )
        ],
    )
