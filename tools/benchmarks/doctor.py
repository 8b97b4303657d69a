"""Measure the doctor: how often `explain` names a cause, what the limits of quality cost, and what captures teach.

SITE lends its model and is not changed. DATA is the benchmark's folder of portraits. The limits of quality were chosen
on other people and another seed.
"""

import tempfile
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

import click
import cv2
import numpy as np

from badgegate.arrays import Colour, Floats
from badgegate.errors import PhotoError
from badgegate.policy import Situation
from badgegate.reasons import Reason
from badgegate.vision.images import decode_colour
from badgegate_doctor.camera.explain import examine
from badgegate_doctor.camera.record import record
from badgegate_office.issuing.captures import read_grains
from badgegate_office.issuing.request import Request
from badgegate_office.operations.cards import issue
from badgegate_office.operations.sites import FIRST_DOOR, create_site
from badgegate_office.registry.holders import card_files
from badgegate_trainer.cards.signer import CardSigner
from badgegate_trainer.evaluation.rates import rate
from badgegate_trainer.evaluation.trials import NOW, Trial, prints
from badgegate_trainer.simulate.capture import frames
from badgegate_trainer.simulate.conditions import HARD, NORMAL
from badgegate_trainer.simulate.forgeries import FORGERIES, face_swap
from badgegate_trainer.training.recipe import RECIPE
from badgegate_trainer.training.train import train
from badgegate_trainer.training.trained import Trained
from benchmarks.arguments import FOLDER, model_of, site_argument
from benchmarks.people import People, portrait
from benchmarks.spoiled import CAUSES, door_for, spoil

COARSE = replace(NORMAL, screens_lpi=(20,), laser_share=1.0)
"""This printer has 20 lines an inch. At 25 and finer, the default model has too few false rejects to show a gain."""


def causes(model: Trained, people: list[Colour]) -> None:
    """Print how often each cause of refusal is named. A frame that opens the door despite its fault is drawn again."""
    signer, rng = CardSigner(model, bytes(32)), np.random.default_rng(61)
    named, admitted = Counter[tuple[str, str]](), 0
    for holder, (trial, own, donor) in enumerate(_issued(signer, people)[:50]):
        genuine, forged = trial.card(own), trial.card(list(FORGERIES.values())[holder % len(FORGERIES)](own, donor))
        for cause in CAUSES:
            door = door_for(cause, signer.verifier(), trial.claims.holder)
            for _ in range(20):
                spoiled = spoil(cause, forged if cause == "photo changed" else genuine, rng)
                found = examine(door, spoiled.frame, NOW, Situation(), spoiled.focus_cm)
                if not found.verdict.granted:
                    break
                admitted += 1
            named[cause, "photo changed" if found.mismatch else found.cause] += 1
    for cause in CAUSES:
        wrong = {said: count for (true, said), count in named.items() if true == cause != said}
        print(f"{cause}: {named[cause, cause]} right", wrong or "")
    print(f"{sum(named[each, each] for each in CAUSES)} of {named.total()} named; {admitted} more opened the door")


def acceptance(model: Trained, people: list[Colour]) -> None:
    """Print how often genuine cards are admitted, and how often a swapped face is called a mismatch."""
    rng, normal, hard, forged = np.random.default_rng(62), [], [], []
    for trial, own, donor in _issued(CardSigner(model, bytes(32)), people):
        card = trial.card(own)
        normal.append([trial.verify(next(frames(card, NORMAL, rng))).reason for _ in range(8)])
        hard.append([trial.opens_to_frames(frames(card, HARD, rng)) for _ in range(4)])
        card = trial.card(face_swap(own, donor))
        forged.append([trial.verify(next(frames(card, NORMAL, rng))).reason for _ in range(2)])
    for name, reasons, wanted in (("normal", normal, Reason.OK), ("face-swapped", forged, Reason.PHOTO_MISMATCH)):
        share = rate(np.array(reasons) == wanted, np.array(reasons) != Reason.NO_CARD)
        print(f"{name} frames whose code reads, {wanted}: {share}", dict(Counter(np.ravel(reasons).tolist())))
    print(f"hard presentations that open: {rate(hard)}")


def captures(model: Trained, people: list[Colour]) -> None:
    """Train a model under the same key on five captures each of twenty cards, and try it on other people."""
    if model.model.recipe != RECIPE:
        raise click.UsageError("SITE's model is of another recipe, so the two would not compare; make a new site")
    if len(people) <= 20:
        raise click.UsageError("the first 20 people are trained on, so --people must be more than that")
    rng = np.random.default_rng(63)
    with tempfile.TemporaryDirectory() as scratch, create_site(Path(scratch, "site"), model) as site:
        for number, own in enumerate(people[:20]):
            issue(site, Request(str(number), "Alex Example", own))
            card = decode_colour(card_files(site, str(number))[0].read_bytes())
            for _ in record(site.door_folder(FIRST_DOOR), frames(card, COARSE, rng), Path(scratch, "captures"), 5, 5):
                pass
        print(found := read_grains(site, Path(scratch, "captures")))
    taught = train(model.model.key, grains=found.grains, tints=found.tints).trained
    for printer, conditions in (("coarse", COARSE), ("usual", NORMAL)):
        for name, each in (("default", model), ("taught", taught)):
            rng, genuine, forged = np.random.default_rng(64), [], []
            for trial, own, donor in _issued(CardSigner(each, bytes(32)), people[20:80]):
                genuine.append(trial.distances(prints(own, conditions, rng, 12)).max(axis=1))
                fakes = [next(prints(forge(own, donor), conditions, rng, 1)) for forge in [*FORGERIES.values()] * 2]
                forged.append(trial.distances(fakes).max(axis=1))
            _print_errors(f"{printer} printer, {name} model", np.array(genuine), np.array(forged))


def _print_errors(title: str, genuine: Floats, forged: Floats) -> None:
    print(f"{title}\n  at the door's limit: false rejects {rate(genuine > 1)}; false accepts {rate(forged <= 1)}")
    for share in (0.001, 0.01):
        limit = np.quantile(forged, share, method="lower")
        print(
            f"  where {(forged <= limit).sum()} of {forged.size} forgeries pass: false rejects {rate(genuine > limit)}"
        )


def _issued(signer: CardSigner, people: list[Colour]) -> list[tuple[Trial, Colour, Colour]]:
    """Return a trial, the portrait and a donor's for each person who is not refused at issue."""
    trials = []
    for holder, own in enumerate(people):
        try:
            trials.append((Trial.issue(signer, own, holder), own, people[holder - 1]))
        except PhotoError:
            print(f"portrait {holder} is refused at issue")
    return trials


PARTS = {part.__name__: part for part in (causes, acceptance, captures)}


@click.command(help=__doc__)
@click.argument("part", type=click.Choice(list(PARTS)))
@site_argument
@click.argument("data", type=FOLDER)
@click.option("--people", default=100, show_default=True, type=click.IntRange(2), help="How many portraits to use.")
def main(part: str, source: Path, data: Path, people: int) -> None:
    if not (paths := People.find(data).congress[:people]):
        raise click.UsageError(f"{data} must hold congress.")
    cv2.setNumThreads(1)
    PARTS[part](model_of(source), [portrait(path) for path in paths])
    print(f"{time.process_time():.0f} s of CPU in this process")
