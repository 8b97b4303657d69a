"""This reports on issued cards. Each is printed, forged and shown to a door under the code that it really carries."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import cv2
import numpy as np
from numpy.random import Generator

from badgegate.arrays import Colour, Floats
from badgegate.formats import cose
from badgegate.formats.credential import Claims
from badgegate.verifier import THRESHOLD
from badgegate.vision.geometry import LAYOUTS
from badgegate_trainer.cards.signer import CardSigner
from badgegate_trainer.evaluation.findings import Figure, Report, Section, Table, histograms, roc, roc_plot
from badgegate_trainer.evaluation.rates import equal_error_rate, rate
from badgegate_trainer.evaluation.trials import Trial
from badgegate_trainer.parallel import in_parallel
from badgegate_trainer.photos.portrait import as_printed, to_jpeg
from badgegate_trainer.progress import Progress, silent
from badgegate_trainer.simulate.capture import crops
from badgegate_trainer.simulate.conditions import CONDITIONS, NORMAL, Conditions
from badgegate_trainer.simulate.forgeries import FORGERIES
from badgegate_trainer.simulate.portraits import draw_portrait
from badgegate_trainer.training.trained import Trained

_ROUNDS_IN_ALL, _MOST_ROUNDS = 200, 12
"""A round is one forgery of each kind, from one donor. A small site has more of them for each card."""
_GENUINE_A_ROUND = 6
_WEAKEST = 10


@dataclass(frozen=True)
class CardSet:
    """These are the cards to try. Portraits are fetched as needed, so memory does not grow with their number."""

    organisation: str
    source: str
    names: Sequence[str]
    claims: Sequence[Claims]
    portrait: Callable[[int], bytes]
    """This returns the JPEG of the holder with a given number."""
    model: Callable[[int], Trained]
    left_out: list[str]
    grey: Collection[int] = ()
    """The holders with these numbers have a grey portrait on their card."""


@dataclass(frozen=True)
class _Job:
    signer: CardSigner
    claims: Claims
    jpeg: bytes
    donors: list[bytes | None]
    """Each is a JPEG, or None where a drawn portrait is to stand in."""
    grey: bool
    """If the card is grey, so are its forgeries."""


@dataclass(frozen=True)
class _Shown:
    """This holds the results of one kind of presentation, as arrays of cards x prints."""

    distances: Floats
    """Each is the distance of a presentation's first crop."""
    opened: Floats


def evaluate_cards(cards: CardSet, quick: bool = False, progress: Progress = silent) -> Report:
    """Try each card and its forgeries in the simulator, and report the errors and the weakest cards."""
    count = len(cards.claims)
    rounds = 1 if quick else min(max(_ROUNDS_IN_ALL // count, 1), _MOST_ROUNDS)
    results = list(progress(in_parallel(_try, _jobs(cards, rounds)), count, "Trying the cards"))
    shown = {kind: _Shown(*np.moveaxis(np.array([each[kind] for each in results]), -1, 0)) for kind in results[0]}
    models = sorted({claims.model for claims in cards.claims})
    facts = {
        "Site": cards.source,
        "Cards": f"{count:,}, each under its own model ({', '.join(map(str, models))}) and tolerances",
        "Zones": "; ".join(f"model {number}: {_zone_names(cards.model(number))}" for number in models),
        "Prints of each": f"{rounds * _GENUINE_A_ROUND} in each condition, and {rounds} of each forgery",
        "Donors of faces": "other holders, and drawn portraits when those run out",
        "Prints and cameras": "simulated in colour, from the portrait on: reading the code is not tried. A model "
        "that was trained on these holders' photos will look better here than it is.",
    }
    sections = [_errors(shown), _weakest(shown, cards.names)]
    return Report(title=f"The cards of {cards.organisation}", facts=facts, sections=sections, left_out=cards.left_out)


def _zone_names(trained: Trained) -> str:
    return ", ".join(zone.name for zone in trained.model.recipe.zones)


def _jobs(cards: CardSet, rounds: int) -> Iterator[_Job]:
    for index, claims in enumerate(cards.claims):
        donors = [
            cards.portrait(cards.claims[index - step].holder) if step < len(cards.claims) else None
            for step in range(1, rounds + 1)
        ]
        signer = CardSigner(cards.model(claims.model), cose.new_key(), claims.model)
        yield _Job(signer, claims, cards.portrait(claims.holder), donors, claims.holder in cards.grey)


def _try(job: _Job) -> dict[str, list[tuple[float, bool]]]:
    """Return the distance and the outcome of each presentation, for each condition and each kind of forgery."""
    trial, portrait = Trial(job.signer, job.claims), as_printed(job.jpeg, job.grey)
    # The card was enrolled on the stream of its holder and time alone, so these prints are new to it.
    rng = np.random.default_rng([job.claims.holder, job.claims.issued, 1])
    donors = [
        cv2.resize(as_printed(jpeg or to_jpeg(draw_portrait(rng)), job.grey), portrait.shape[1::-1])
        for jpeg in job.donors
    ]
    genuine = {
        name: [_present(trial, portrait, conditions, rng) for _ in range(_GENUINE_A_ROUND * len(donors))]
        for name, conditions in CONDITIONS.items()
    }
    return genuine | {
        kind: [_present(trial, forge(portrait, donor), NORMAL, rng) for donor in donors]
        for kind, forge in FORGERIES.items()
    }


def _present(trial: Trial, portrait: Colour, conditions: Conditions, rng: Generator) -> tuple[float, bool]:
    captures = crops(portrait, conditions, rng, LAYOUTS[trial.claims.layout])
    first = [next(captures)]
    return float(trial.distances(first).max()), trial.opens_to_crops(chain(first, captures))


def _errors(shown: dict[str, _Shown]) -> Section:
    normal = shown["normal"].distances
    refused: dict[str, dict[str, float | str]] = {
        name: {
            "At the door": str(rate(shown[name].opened == 0)),
            "On one crop": str(rate(shown[name].distances > THRESHOLD)),
            "Median distance": float(np.median(shown[name].distances)),
        }
        for name in CONDITIONS
    }
    accepted: dict[str, dict[str, float | str]] = {
        kind: {
            "At the door": str(rate(shown[kind].opened)),
            "On one crop": str(rate(shown[kind].distances <= THRESHOLD)),
            "Median distance": float(np.median(shown[kind].distances)),
            "Equal error rate": equal_error_rate(normal, shown[kind].distances),
        }
        for kind in FORGERIES
    }
    curves = [
        roc_plot(
            f"Genuine cards in {name} conditions",
            [roc(k, shown[name].distances, shown[k].distances) for k in FORGERIES],
        )
        for name in CONDITIONS
    ]
    distances = {f"genuine, {name}": shown[name].distances for name in CONDITIONS}
    distances["forged"] = np.hstack([shown[kind].distances for kind in FORGERIES])
    return Section(
        "Errors",
        f"A distance is that of the worst zone, and the limit is {THRESHOLD:g}. The door decides on a few crops of one "
        "presentation; the curves are for one crop. Forgeries are shown in normal conditions. Intervals are 95%, over "
        "cards, so those of a small site are wide.",
        tables=[
            Table("Genuine cards refused", "Conditions", refused, ".2f"),
            Table("Forgeries accepted", "Forgery", accepted, ".2f", {"Equal error rate": ".2%"}),
        ],
        figures=[Figure("Error curves", [*curves, histograms("Distances, and the limit", distances, mark=THRESHOLD)])],
    )


def _weakest(shown: dict[str, _Shown], holders: Sequence[str]) -> Section:
    kinds = list(FORGERIES)
    nearest = np.array([shown[kind].distances.min(axis=1) for kind in kinds])
    opened = np.hstack([shown[kind].opened for kind in kinds])
    typical = {name: np.median(shown[name].distances, axis=1) for name in CONDITIONS}
    refusals = np.hstack([1 - shown[name].opened for name in CONDITIONS])

    def forged(card: int) -> dict[str, float | str]:
        return {
            "Nearest forgery": kinds[nearest[:, card].argmin()],
            "Its distance": float(nearest[:, card].min()),
            "Accepted": f"{opened[card].sum():.0f} of {opened.shape[1]}",
        }

    def refused(card: int) -> dict[str, float | str]:
        medians: dict[str, float | str] = {
            f"Median distance, {name}": float(each[card]) for name, each in typical.items()
        }
        return medians | {"Refused": f"{refusals[card].sum():.0f} of {refusals.shape[1]}"}

    def table(title: str, weakest_first: Floats, row: Callable[[int], dict[str, float | str]]) -> Table:
        return Table(title, "Holder", {holders[card]: row(card) for card in weakest_first[:_WEAKEST]}, ".2f")

    return Section(
        "The weakest cards",
        "A card is weak if a forgery comes near its limit, or its own prints do. For both, the remedy is a new card "
        "from a sharper, better lit photo.",
        tables=[
            table("Easiest to forge", nearest.min(axis=0).argsort(), forged),
            table("Likeliest to be refused", np.lexsort((-typical["hard"], -refusals.sum(axis=1))), refused),
        ],
    )
