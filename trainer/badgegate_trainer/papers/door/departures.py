"""This measures what each of the door's departures from the papers gains."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from badgegate.arrays import Floats
from badgegate.formats.model import Recipe
from badgegate.hashing.hasher import hasher_for
from badgegate_trainer.cards.signer import CardSigner
from badgegate_trainer.evaluation.findings import Figure, Section, Table, roc, roc_plot
from badgegate_trainer.evaluation.rates import threshold_rejecting
from badgegate_trainer.papers.door.cards import FALSE_REJECTS, FORGED_PRINTS, GENUINE_PRINTS, Card
from badgegate_trainer.papers.letter.quantizers import BITS, GROUP, ann, hamming, normalised
from badgegate_trainer.papers.plan import Plan, key_for
from badgegate_trainer.papers.thesis.hashes import LENGTH, OPCA, Stages, Trial, oriented
from badgegate_trainer.simulate.conditions import CONDITIONS
from badgegate_trainer.simulate.forgeries import FORGERIES

_ALL_GENUINE = GENUINE_PRINTS * len(CONDITIONS)


def departures(cards: Sequence[Card], training: Floats, signer: CardSigner, plan: Plan) -> Section:
    """Report the forgeries that are accepted at each step from the thesis's settings to the door's."""
    recipe = signer.trained.model.recipe
    steps = _thesis_steps(np.array([card.views for card in cards]), training, recipe, plan) | _door_steps(cards, signer)
    genuine, forged = {}, {}
    for name, distances in steps.items():
        genuine[name] = dict(
            zip(CONDITIONS, np.split(distances[:, :_ALL_GENUINE], len(CONDITIONS), axis=1), strict=True)
        )
        forged[name] = dict(zip(FORGERIES, np.split(distances[:, _ALL_GENUINE:], len(FORGERIES), axis=1), strict=True))

    def accepted(step: str, conditions: str) -> dict[str, float | str]:
        threshold = threshold_rejecting(genuine[step][conditions], FALSE_REJECTS)
        return {kind: float(np.mean(each <= threshold)) for kind, each in forged[step].items()}

    title = f"Forgeries accepted where {FALSE_REJECTS:.0%} of genuine prints are missed"
    tables = [
        Table(f"{title}, in {name} conditions", "Step", {step: accepted(step, name) for step in steps}, ".1%")
        for name in CONDITIONS
    ]
    plots = [roc_plot(kind, [roc(n, genuine[n]["hard"], forged[n][kind]) for n in steps]) for kind in FORGERIES]
    return Section(
        "From the papers to the door",
        f"{len(cards):,} cards, each with {GENUINE_PRINTS} genuine prints in each condition and {FORGED_PRINTS} of "
        "each forgery in normal conditions, one crop of each. Each step keeps those before it, but for 4a. Steps 1 "
        f"to 4 are {OPCA} at length {LENGTH}, trained on prints of {len(training):,} photos. From step 5 on it is the "
        "door's own model, which learnt from drawn portraits and stores the mean of simulated prints, not the photo. "
        f"It has {recipe.zones[0].directions} directions in the {recipe.zones[0].name} zone: {BITS} bits each under "
        f"the letter's quantizer, {recipe.bits} under the door's. "
        "Step 8 is the verifier itself, with its second look at a shifted portrait, and it alone sees colour.",
        tables=tables,
        figures=[Figure("ROC curves, with genuine prints in hard conditions", plots)],
    )


def _thesis_steps(shown: Floats, training: Floats, recipe: Recipe, plan: Plan) -> dict[str, Floats]:
    """Return the distances, as cards x prints, for each step that changes the thesis's own hash."""
    key, zone = key_for("departures"), recipe.zones[0].name
    theirs, ours = (Stages(settings, key, plan.side) for settings in (plan.nmf, recipe.nmf))

    def distances(view: int, stages: Stages | None) -> Floats:
        learnt, seen = training[:, :, view], shown[:, :, view]
        trial = Trial(
            learnt[:, 0], learnt[:, 1:], seen[:, :1], seen[:, 1 : 1 + _ALL_GENUINE], seen[:, 1 + _ALL_GENUINE :]
        )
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
    """Return the distances, as cards x prints, for each step that uses the door's model."""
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
