"""This tests whether the settings that the thesis leaves unsaid, and this code assumes, decide its comparisons."""

from msgspec.structs import replace

from badgegate_trainer.evaluation.findings import Section
from badgegate_trainer.papers.corpus import Corpus
from badgegate_trainer.papers.distances import error_table
from badgegate_trainer.papers.plan import Plan
from badgegate_trainer.papers.thesis.hashes import Stages, oriented, principal, random_weights, trials


def assumptions(corpus: Corpus, plan: Plan) -> Section:
    key, trial = next(trials(corpus, "weak set", plan.pairs // 2, 1))
    variants = {
        "as assumed": (trial, plan.nmf),
        "grey levels up to 256, not 1": (trial.through(lambda rows: 256 * rows), plan.nmf),
        "50 iterations": (trial, replace(plan.nmf, iterations=(50, 50))),
        **{f"ranks {ranks}": (trial, replace(plan.nmf, ranks=ranks)) for ranks in ((1, 1), (2, 2), (4, 2))},
    }
    seen = {name: images.through(Stages(settings, key, plan.side)) for name, (images, settings) in variants.items()}
    results = {
        name: {
            "SQ": each.distances(random_weights(key, each.clean.shape[-1])),
            "PCA": each.distances(principal(each)),
            "OPCA": each.distances(oriented(each)[1]),
        }
        for name, each in (seen | {"none: the pixels": trial}).items()
    }
    return Section(
        "How much the assumed settings matter",
        "The thesis gives neither the ranks, the iterations nor the scale of the grey levels. Each is varied here, "
        "under one key and the weak set, with each projection after it.",
        tables=[error_table("by the settings of NMF-NMF", "NMF-NMF", results)],
    )
