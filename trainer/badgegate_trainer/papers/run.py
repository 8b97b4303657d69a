"""This runs every experiment of both papers on a folder of portraits."""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np

from badgegate.formats.credential import write_code
from badgegate_trainer.cards.signer import CardSigner
from badgegate_trainer.evaluation.findings import Report, Section
from badgegate_trainer.evaluation.trials import Trial
from badgegate_trainer.papers.corpus import Corpus, Photo, read_corpus
from badgegate_trainer.papers.door.cards import training_views, try_card
from badgegate_trainer.papers.door.departures import departures
from badgegate_trainer.papers.door.properties import properties
from badgegate_trainer.papers.letter import analysis, content_key, identification
from badgegate_trainer.papers.letter.quantizers import GROUP, normalised
from badgegate_trainer.papers.plan import FULL, Plan, key_for
from badgegate_trainer.papers.thesis import (
    assumptions,
    comparison,
    error_rates,
    noise,
    placement,
    rectangles,
    secret_keys,
    signature,
    updates,
)
from badgegate_trainer.papers.thesis.attacks import ATTACKS
from badgegate_trainer.parallel import in_batches
from badgegate_trainer.progress import Progress, silent
from badgegate_trainer.training import train

T = TypeVar("T")
R = TypeVar("R")

_THESIS = (
    updates.update_rules,
    assumptions.assumptions,
    comparison.geometric_training,
    secret_keys.secret_keys,
    placement.places,
    rectangles.rectangles,
    rectangles.reduction,
    noise.noise_on_the_hash,
    error_rates.monte_carlo,
    error_rates.chi_squared,
)
_FEWEST_CARDS = 3
_BATCH = 10
"""Light jobs go to a worker this many at a time, since a model or a card has to be sent with them."""


def evaluate_photos(folder: Path, plan: Plan = FULL, progress: Progress = silent) -> Report:
    """Run every experiment. All draws but the RSA keys are seeded. Raises PhotoError if there are too few photos."""
    corpus, left_out = read_corpus(folder, plan, progress)
    signer = CardSigner(
        train.train(key_for("door"), (), plan.pictures or train.PICTURES, progress).trained, key_for("cards")
    )
    run = _Run(corpus, plan, signer, progress)
    sections = [*run.thesis(), *run.letter(), *run.door()]
    return Report(title="Both papers, measured", facts=run.facts(folder), sections=sections, left_out=left_out)


@dataclass(frozen=True)
class _Run:
    corpus: Corpus
    plan: Plan
    signer: CardSigner
    progress: Progress

    def facts(self, folder: Path) -> dict[str, str]:
        corpus, plan = self.corpus, self.plan
        facts = {
            "The thesis": "K. Senel, A Learning Framework for Robust Hashing of Face Images, 2010",
            "The letter": "Y. Li and H. Luo, Approximate Nearest Neighbor Based Feature Quantization Algorithm for "
            "Robust Hashing, 2012",
            "Folder": str(folder),
            "Photos": f"{len(corpus.photos):,}, by name: {corpus.training:,} to train and {corpus.testing:,} to test",
            "NMF-NMF": f"{plan.nmf.patches} rectangles of size {plan.nmf.patch_size}; ranks {plan.nmf.ranks} and "
            f"iterations {plan.nmf.iterations}, which the thesis does not give",
            "The door's model": f"trained on {plan.pictures or train.PICTURES:,} drawn portraits, not on these",
            "Prints and cameras": "simulated",
        }
        if len(corpus.photos) < 0.99 * FULL.photos:
            facts["Scaled down"] = (
                f"The thesis has {FULL.photos:,} photos. With fewer, the learnt hashes do worse, small error rates are "
                "rough, and a claim may come out otherwise than at full size."
            )
        return facts

    def thesis(self) -> list[Section]:
        corpus, plan = self.corpus, self.plan
        results = self._each("The thesis's attacks", partial(comparison.under_attack, corpus, plan), list(ATTACKS))
        rules, *rest = self._each("Its other experiments", operator.call, [partial(e, corpus, plan) for e in _THESIS])
        return [rules, comparison.comparison(corpus, plan, dict(zip(ATTACKS, results, strict=True))), *rest]

    def letter(self) -> list[Section]:
        model, tested = self.signer.trained.model, self._tested(self.plan.letter_photos)
        tuning = self.corpus.photos[: identification.tuning_photos(len(tested))]
        work = partial(identification.features_of, model)
        features = np.array(self._each("The letter's manipulations", work, list(enumerate(tested + tuning)), _BATCH))
        changes = self._each("Keys from corners", content_key.changes_of, self._with_donors(), _BATCH)
        radon = normalised(features[0, 0, 0])
        return [
            identification.identification(features[len(tested) :], features[: len(tested)], model.recipe, self.plan),
            analysis.distortion_tolerance(self.plan),
            analysis.randomness(radon[:GROUP], self.plan),
            content_key.keys(radon, changes),
        ]

    def door(self) -> list[Section]:
        plan, signer, jobs = self.plan, self.signer, self._with_donors()
        tried = self._each("The door's cards", partial(try_card, signer, plan.side), jobs, _BATCH)
        issued = [(card, photo) for card, (_, photo, _) in zip(tried, jobs, strict=True) if card]
        if len(issued) < _FEWEST_CARDS:
            return [Section("The door", "Too few of these portraits have detail enough to be issued as cards.")]
        cards = [card for card, _ in issued]
        photos = list(enumerate(self.corpus.photos[: min(self.corpus.training, 3 * plan.cards)]))
        work = partial(training_views, signer.trained.model.recipe, plan.side)
        training = np.array(self._each("The steps to the door", work, photos, _BATCH))
        artwork = Trial(signer, cards[0].claims).card(issued[0][1].portrait())
        test_cards = signature.test_cards(write_code(cards[0].claims, signer.private_key), artwork)
        reads = self._each("RSA against Ed25519", partial(signature.reads, test_cards), range(plan.frames), _BATCH // 2)
        return [
            properties(cards, len(tried) - len(cards), signer),
            signature.signatures(test_cards, reads),
            departures(cards, training, signer, plan),
        ]

    def _tested(self, most: int) -> list[Photo]:
        return self.corpus.photos[self.corpus.training :][:most]

    def _with_donors(self) -> list[tuple[int, Photo, Photo]]:
        photos = self._tested(self.plan.cards)
        return [(number, photo, photos[number - 1]) for number, photo in enumerate(photos)]

    def _each(self, label: str, work: Callable[[T], R], jobs: Sequence[T], size: int = 1) -> list[R]:
        return list(in_batches(work, jobs, size, self.progress, label))
