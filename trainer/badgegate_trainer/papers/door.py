"""The door beside the papers: the three properties of its codes, and what each departure from the papers gains."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace
from scipy import stats

from badgegate.arrays import Floats, Grey, Indices
from badgegate.errors import PhotoError
from badgegate.formats.credential import Claims
from badgegate.formats.model import Recipe
from badgegate.hashing.hasher import hasher_for
from badgegate.hashing.zones import Atlas
from badgegate.policy import EVERYONE
from badgegate.verifier import THRESHOLD
from badgegate.vision.crop import Crop
from badgegate.vision.geometry import LANDSCAPE, PORTRAIT_SIZE, Box
from badgegate_trainer.cards.signer import CardSigner
from badgegate_trainer.evaluation import trials
from badgegate_trainer.evaluation.findings import Claim, Figure, Outcome, Plot, Section, Table, roc, roc_plot, series
from badgegate_trainer.evaluation.rates import rate, threshold_missing
from badgegate_trainer.evaluation.trials import NOW, prints
from badgegate_trainer.papers.corpus import Photo, grey, square
from badgegate_trainer.papers.letter.quantizers import BITS, GROUP, ann, hamming, normalised
from badgegate_trainer.papers.plan import Plan, key_for, random_for
from badgegate_trainer.papers.thesis.hashes import LENGTH, OPCA, Stages, Trial, oriented, pixels
from badgegate_trainer.simulate.conditions import HARD, NORMAL
from badgegate_trainer.simulate.forgeries import FORGERIES
from badgegate_trainer.training.enrolment import enrol

_GENUINE, _FORGED = 10, 2
"""Prints of each card in each condition, and of each kind of forgery of it."""
_CONDITIONS = {"normal": NORMAL, "hard": HARD}
_HONEST = _GENUINE * len(_CONDITIONS)
_FALSE_REJECTS = 0.01
_CHANCE = 0.001
"""A test of uniformity fails under this p."""


@dataclass(frozen=True)
class Card:
    """A card as `issue` makes it, and prints that are shown under its code: the genuine ones, then the forged."""

    claims: Claims
    centre: Floats
    vectors: Floats
    judged: Floats
    """The distance that the verifier gives each print."""
    views: Floats
    """The photo and then each print x what `_views` gives."""


def try_card(signer: CardSigner, side: int, job: tuple[int, Photo, Photo]) -> Card | None:
    """None if the portrait would be refused at issue."""
    number, photo, donor_photo = job
    portrait, donor, rng = photo.portrait(), donor_photo.portrait(), random_for("card", number)
    hasher, calibration = hasher_for(signer.trained.model), signer.trained.calibration
    enrolment = enrol(portrait, hasher, rng)
    try:
        claims = enrolment.completed(
            signer.claims(LANDSCAPE.number, number, NOW, 2 * NOW, EVERYONE), hasher, calibration
        )
    except PhotoError:
        return None
    shown = [crop for conditions in _CONDITIONS.values() for crop in prints(portrait, conditions, rng, _GENUINE)]
    for forge in FORGERIES.values():
        shown += prints(forge(portrait, donor), NORMAL, rng, _FORGED)
    vectors = np.array([hasher.vector(each) for each in shown])
    judged = trials.Trial(signer, claims).distances(shown).max(axis=1)
    views = _views([grey(portrait), *(each.grey for each in shown)], hasher.model.recipe, side)
    return Card(claims, enrolment.centre, vectors, judged, views)


def training_views(recipe: Recipe, side: int, job: tuple[int, Photo]) -> Floats:
    portrait, rng = job[1].portrait(), random_for("views", job[0])
    shown = [*prints(portrait, NORMAL, rng, 1), *prints(portrait, HARD, rng, 2)]
    return _views([grey(portrait), *(each.grey for each in shown)], recipe, side)


def _views(images: Sequence[Grey], recipe: Recipe, side: int) -> Floats:
    """Images x 3 x pixels: the whole portrait, the door's first zone, and that zone as the door normalises it."""
    zone = recipe.zones[0]
    view = replace(recipe.views[zone.view], box=zone.box, size=(side, side))
    atlas = Atlas(replace(recipe, views=(view,), zones=(replace(zone, view=0),)))

    def face(image: Grey) -> Grey:
        return image[Box(*(length * image.shape[1] / PORTRAIT_SIZE[0] for length in zone.box)).slices]

    return np.array(
        [[pixels(square(each, side)), pixels(square(face(each), side)), atlas(Crop.of(each))] for each in images]
    )


def departures(cards: Sequence[Card], training: Floats, signer: CardSigner, plan: Plan) -> Section:
    recipe = signer.trained.model.recipe
    steps = _thesis_steps(np.array([card.views for card in cards]), training, recipe, plan) | _door_steps(cards, signer)
    genuine, forged = {}, {}
    for name, distances in steps.items():
        genuine[name] = dict(zip(_CONDITIONS, np.split(distances[:, :_HONEST], len(_CONDITIONS), axis=1), strict=True))
        forged[name] = dict(zip(FORGERIES, np.split(distances[:, _HONEST:], len(FORGERIES), axis=1), strict=True))

    def accepted(step: str, conditions: str) -> dict[str, float | str]:
        threshold = threshold_missing(genuine[step][conditions], _FALSE_REJECTS)
        return {kind: float(np.mean(each <= threshold)) for kind, each in forged[step].items()}

    title = f"Forgeries accepted where {_FALSE_REJECTS:.0%} of genuine prints are missed"
    tables = [
        Table(f"{title}, in {name} conditions", "Step", {step: accepted(step, name) for step in steps}, ".1%")
        for name in _CONDITIONS
    ]
    plots = [roc_plot(kind, [roc(n, genuine[n]["hard"], forged[n][kind]) for n in steps]) for kind in FORGERIES]
    return Section(
        "From the papers to the door",
        f"{len(cards):,} cards, each with {_GENUINE} genuine prints in each condition and {_FORGED} of each forgery in "
        f"normal conditions, one crop of each. Each step keeps those before it, but for 4a. Steps 1 to 4 are {OPCA} at "
        f"length {LENGTH}, trained on prints of {len(training):,} photos. From step 5 on it is the door's own model, "
        "which learnt from drawn portraits and stores the mean of simulated prints, not the photo. It has "
        f"{recipe.zones[0].directions} directions in the "
        f"{recipe.zones[0].name} zone: {BITS} bits each under the letter's quantizer, {recipe.bits} under the door's. "
        "Step 8 is the verifier itself, with its second look at a shifted portrait, and it alone sees colour.",
        tables=tables,
        figures=[Figure("ROC curves, with genuine prints in hard conditions", plots)],
    )


def _thesis_steps(shown: Floats, training: Floats, recipe: Recipe, plan: Plan) -> dict[str, Floats]:
    """Cards x prints, for each step."""
    key, zone = key_for("departures"), recipe.zones[0].name
    theirs, ours = (Stages(settings, key, plan.side) for settings in (plan.nmf, recipe.nmf))

    def distances(view: int, stages: Stages | None) -> Floats:
        learnt, seen = training[:, :, view], shown[:, :, view]
        trial = Trial(learnt[:, 0], learnt[:, 1:], seen[:, :1], seen[:, 1 : 1 + _HONEST], seen[:, 1 + _HONEST :])
        trial = trial.through(stages) if stages else trial
        found = trial.distances(oriented(trial)[1])
        return np.hstack([found.genuine, found.forged])

    return {
        "1. The thesis's settings": distances(0, theirs),
        f"2. The {zone} zone alone": distances(1, theirs),
        "3. Local contrast normalised": distances(2, theirs),
        f"4. {recipe.nmf.patches} rectangles of size {recipe.nmf.patch_size}": distances(2, ours),
        "4a. No NMF: OPCA on those pixels": distances(2, None),
    }


def _door_steps(cards: Sequence[Card], signer: CardSigner) -> dict[str, Floats]:
    hasher = hasher_for(signer.trained.model)
    quantizer = hasher.quantizer
    typical = np.median([list(card.claims.tolerances) for card in cards], axis=0).astype(np.uint8).tobytes()

    def first_zone(card: Card, tolerances: bytes) -> Floats:
        claims = replace(card.claims, tolerances=tolerances)
        return quantizer.distances(card.vectors, replace(claims, hash=quantizer.quantize(card.centre, claims)))[:, 0]

    count = hasher.model.recipe.zones[0].directions // GROUP * GROUP
    hashes = np.array(
        [
            ann(normalised(np.vstack([card.centre, card.vectors])[:, :count]), key_for("card", card.claims.holder))
            for card in cards
        ]
    )
    return {
        "5. The door's model, the letter's quantizer": hamming(hashes[:, :1], hashes[:, 1:]),
        "6. The door's quantizer": np.array([first_zone(card, typical) for card in cards]),
        "7. A tolerance for each card": np.array([first_zone(card, card.claims.tolerances) for card in cards]),
        "8. Every zone: the door": np.array([card.judged for card in cards]),
    }


def properties(cards: Sequence[Card], refused: int, signer: CardSigner) -> Section:
    hasher, first = hasher_for(signer.trained.model), cards[0]
    quantize, width, length = hasher.quantizer.quantize, hasher.model.recipe.bits, len(first.centre)
    hashes = {
        "the cards": [card.claims.hash for card in cards],
        "one portrait on every card": [
            quantize(first.centre, replace(first.claims, holder=n)) for n in range(len(cards))
        ],
    }
    bits = {name: _unpacked(each, length * width) for name, each in hashes.items()}
    uniformity = {name: _uniformity(each, width) for name, each in bits.items()}
    apart = {
        name: np.concatenate([hamming(each[n], each[:n]) for n in range(len(each))]) for name, each in bits.items()
    }
    printed, deviation = list(bits), 0.5 / np.sqrt(length * width)
    error = deviation / np.sqrt(len(apart[printed[0]]))
    rejected = rate([card.judged[:_GENUINE] > THRESHOLD for card in cards])
    rows: dict[str, dict[str, float | str]] = {
        name: {
            "Share of ones": float(bits[name].mean()),
            "Uniformity, p": uniformity[name],
            "Mean NHD": float(apart[name].mean()),
            "Its deviation": float(apart[name].std()),
        }
        for name in bits
    }
    differing = np.arange(round(0.35 * length * width), round(0.65 * length * width))
    counts = {
        name: np.bincount(np.rint(each * length * width).astype(int), minlength=length * width)
        for name, each in apart.items()
    }
    lines = [series(name, differing, counts[name][differing] / len(apart[name]), "filled") for name in bits]
    lines.append(series("fair coins", differing, stats.binom.pmf(differing, length * width, 0.5)))
    return Section(
        "The three properties, on the codes that are printed",
        f"{len(cards):,} cards are issued ({refused} more portraits were refused), each with a hash of "
        f"{length * width} bits. Uniformity is a chi-squared test over the cells of every direction. Independent codes "
        f"differ as fair coins do: by 0.5, with a deviation of {deviation:.4f}. The thesis gives no bound on the share "
        f"of misses; {_FALSE_REJECTS:.0%} of single crops in normal conditions is taken.",
        [
            Claim(
                "Thesis 2.1",
                "Randomisation: the code of any image is uniform.",
                f"p = {uniformity[printed[0]]:.2f} over the cards, {uniformity[printed[1]]:.2f} for one portrait.",
                Outcome.of(uniformity[name] > _CHANCE for name in printed),
            ),
            Claim(
                "Thesis 2.1",
                "Pairwise independence: the codes of two images are independent.",
                f"They differ in {apart[printed[0]].mean():.4f} of their bits, with a deviation of "
                f"{apart[printed[0]].std():.4f}; fair coins give {deviation:.4f}.",
                Outcome.of(np.abs([apart[printed[0]].mean() - 0.5, apart[printed[0]].std() - deviation]) < 4 * error),
            ),
            Claim(
                "Thesis 2.1",
                "Robustness: a print stays within the threshold.",
                f"Single crops over the limit: {rejected}.",
                Outcome.of([rejected.share < _FALSE_REJECTS]),
            ),
        ],
        [Table("The codes", "Codes of", rows, ".4f")],
        [Figure("Pairs of codes", [Plot("Bits that differ", "Bits", "Share of pairs", lines)])],
    )


def _unpacked(hashes: Sequence[bytes], count: int) -> Indices:
    return np.array([np.unpackbits(np.frombuffer(each, np.uint8), count=count) for each in hashes], np.intp)


def _uniformity(bits: Indices, width: int) -> float:
    cells = bits.reshape(len(bits), -1, width) @ 2 ** np.arange(width)
    counts = (cells[..., None] == np.arange(2**width)).sum(axis=0)
    return float(stats.chisquare(counts.ravel(), ddof=len(counts) - 1).pvalue)
