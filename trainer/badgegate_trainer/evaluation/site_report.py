"""How a site's own cards fare: each is printed, forged and shown to a door under the code that it really carries."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import cv2
import numpy as np
from numpy.random import Generator

from badgegate import cose, credential
from badgegate.arrays import Colour, Floats
from badgegate.credential import Claims
from badgegate.errors import SiteError
from badgegate.images import decode_colour
from badgegate.verifier import THRESHOLD
from badgegate_trainer.cards.making import Press
from badgegate_trainer.evaluation.findings import Figure, Report, Section, Table, histograms, roc, roc_plot
from badgegate_trainer.evaluation.rates import equal_error_rate, rate
from badgegate_trainer.evaluation.trials import Trial
from badgegate_trainer.parallel import in_parallel
from badgegate_trainer.progress import Progress, silent
from badgegate_trainer.simulate.capture import crops
from badgegate_trainer.simulate.conditions import HARD, NORMAL, Conditions
from badgegate_trainer.simulate.forgeries import FORGERIES
from badgegate_trainer.simulate.portraits import draw_portrait
from badgegate_trainer.site import generations
from badgegate_trainer.site.card_files import artwork_of, stored_jpeg
from badgegate_trainer.site.holders import Holder, cards_in_use
from badgegate_trainer.site.site import Site

_CONDITIONS = {"normal": NORMAL, "hard": HARD}
_ROUNDS_IN_ALL, _MOST_ROUNDS = 200, 12
"""A round is one forgery of each kind, from one donor. A small site has more of them for each card."""
_GENUINE_A_ROUND = 6
_WEAKEST = 10


@dataclass(frozen=True)
class _Job:
    press: Press
    claims: Claims
    jpeg: bytes
    donors: list[bytes | None]
    """None is a drawn portrait."""


@dataclass(frozen=True)
class _Shown:
    """Cards x prints."""

    distances: Floats
    """Of the first crop of each presentation."""
    opened: Floats


def evaluate_site(site: Site, quick: bool = False, progress: Progress = silent) -> Report:
    """Changes nothing in the site, and needs no signing key. Raises SiteError if no card can be tried."""
    holders, left_out = [], []
    for holder, _ in cards_in_use(site):
        if stored_jpeg(site, holder.number):
            holders.append(holder)
        else:
            left_out.append(f"{holder}: the registry has no portrait")
    if not holders:
        raise SiteError(f"{site.path} has no working card with a portrait to evaluate; issue one first")
    rounds = 1 if quick else min(max(_ROUNDS_IN_ALL // len(holders), 1), _MOST_ROUNDS)
    results = list(progress(in_parallel(_try, _jobs(site, holders, rounds)), len(holders), "Trying the cards"))
    shown = {kind: _Shown(*np.moveaxis(np.array([each[kind] for each in results]), -1, 0)) for kind in results[0]}
    models = sorted({holder.card.model for holder in holders if holder.card})
    facts = {
        "Site": str(site.path),
        "Cards": f"{len(holders):,}, each under its own model ({', '.join(map(str, models))}) and tolerances",
        "Prints of each": f"{rounds * _GENUINE_A_ROUND} in each condition, and {rounds} of each forgery",
        "Donors of faces": "other holders, and drawn portraits when those run out",
        "Prints and cameras": "simulated, from the portrait on: reading the code is not tried. A model that was "
        "trained on these holders' photos will look better here than it is.",
    }
    sections = [_errors(shown), _weakest(shown, holders)]
    return Report(title=f"The cards of {site.settings.organisation}", facts=facts, sections=sections, left_out=left_out)


def _jobs(site: Site, holders: Sequence[Holder], rounds: int) -> Iterator[_Job]:
    presses: dict[int, Press] = {}
    for index, holder in enumerate(holders):
        artwork = artwork_of(site, holder)
        claims = credential.parse_code(artwork.code)[1]
        if claims.model not in presses:
            presses[claims.model] = Press(generations.trained(site, claims.model), cose.new_key(), claims.model)
        donors = [
            stored_jpeg(site, holders[index - step].number) if step < len(holders) else None
            for step in range(1, rounds + 1)
        ]
        yield _Job(presses[claims.model], claims, artwork.jpeg, donors)


def _try(job: _Job) -> dict[str, list[tuple[float, bool]]]:
    """For each condition and each kind of forgery, the distance and the outcome of each presentation."""
    trial, portrait = Trial(job.press, job.claims), decode_colour(job.jpeg)
    # The card was enrolled on the stream of its holder and time alone, so these prints are new to it.
    rng = np.random.default_rng([job.claims.holder, job.claims.issued, 1])
    donors = [
        cv2.resize(decode_colour(jpeg) if jpeg else draw_portrait(rng), portrait.shape[1::-1]) for jpeg in job.donors
    ]
    genuine = {
        name: [_present(trial, portrait, conditions, rng) for _ in range(_GENUINE_A_ROUND * len(donors))]
        for name, conditions in _CONDITIONS.items()
    }
    return genuine | {
        kind: [_present(trial, forge(portrait, donor), NORMAL, rng) for donor in donors]
        for kind, forge in FORGERIES.items()
    }


def _present(trial: Trial, portrait: Colour, conditions: Conditions, rng: Generator) -> tuple[float, bool]:
    captures = crops(portrait, conditions, rng)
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
        for name in _CONDITIONS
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
        for name in _CONDITIONS
    ]
    distances = {f"genuine, {name}": shown[name].distances for name in _CONDITIONS}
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


def _weakest(shown: dict[str, _Shown], holders: Sequence[Holder]) -> Section:
    kinds = list(FORGERIES)
    nearest = np.array([shown[kind].distances.min(axis=1) for kind in kinds])
    opened = np.hstack([shown[kind].opened for kind in kinds])
    typical = {name: np.median(shown[name].distances, axis=1) for name in _CONDITIONS}
    refusals = np.hstack([1 - shown[name].opened for name in _CONDITIONS])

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
        return Table(title, "Holder", {str(holders[card]): row(card) for card in weakest_first[:_WEAKEST]}, ".2f")

    return Section(
        "The weakest cards",
        "A card is weak if a forgery comes near its limit, or its own prints do. For both, the remedy is a new card "
        "from a sharper, better lit photo.",
        tables=[
            table("Easiest to forge", nearest.min(axis=0).argsort(), forged),
            table("Likeliest to be refused", np.lexsort((-typical["hard"], -refusals.sum(axis=1))), refused),
        ],
    )
