"""Measure the cards' layouts and the check for duplicate photos. PHOTOS holds portraits of different people."""

import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from pathlib import Path

import click
import numpy as np
from PIL import Image, ImageOps

from badgegate.arrays import Colour
from badgegate.errors import PhotoError
from badgegate.formats import cose
from badgegate.policy import EVERYONE
from badgegate.vision.geometry import LAYOUTS
from badgegate.vision.images import decode_colour
from badgegate_trainer.cards.render import CardText
from badgegate_trainer.cards.signer import CardSigner, draw
from badgegate_trainer.photos.duplicates import DuplicateIndex, fingerprints, is_same_photo
from badgegate_trainer.photos.photo import load_photo, photos_in
from badgegate_trainer.photos.portrait import portrait_from
from badgegate_trainer.simulate.capture import frames
from badgegate_trainer.simulate.conditions import HARD, NORMAL
from badgegate_trainer.simulate.forgeries import morph
from benchmarks.arguments import FOLDER, model_of, site_argument

_COPIES = ((1, 60), (0.6, 80), (1.7, 85))
"""Each copy has a scale and a JPEG quality."""

main = click.Group(help=__doc__)
people_option = click.option(
    "--people", default=50, show_default=True, help="How many photos to take, from the folder's end."
)


def portraits(photos: Path, people: int) -> Iterator[tuple[Path, Colour]]:
    """Yield the path and the portrait of each usable photo among the last `people` in the folder."""
    for path in photos_in(photos)[-people:]:
        with suppress(PhotoError):
            yield path, portrait_from(path)


@main.command()
@site_argument
@click.argument("photos", type=FOLDER)
@people_option
def layouts(source: Path, photos: Path, people: int) -> None:
    """Count a door's verdicts on each layout.

    Each card is shown in four frames in each condition, each of a new print, and in two as a morph with the next
    person.
    """
    signer = CardSigner(model_of(source), cose.new_key())
    door, card_text = signer.verifier(), CardText("Example School", "Alex Example", "Teacher", date(2030, 1, 1))
    reasons: dict[str, Counter[str]] = {}
    faces = [portrait for _, portrait in portraits(photos, people)]
    for number, portrait in enumerate(faces, 1):
        for layout in LAYOUTS.values():
            try:
                code, files = signer.make(signer.claims(layout.number, number, 1, 2**31, EVERYONE), portrait, card_text)
            except PhotoError as error:
                click.echo(f"{layout.name}, person {number}: {error}")
                continue
            forged = draw(code, morph(portrait, faces[number % len(faces)]), card_text)
            tries = {"normal": (files, NORMAL, 4), "hard": (files, HARD, 4), "morph": (forged, NORMAL, 2)}
            for name, (card, conditions, count) in tries.items():
                rngs = (np.random.default_rng([number, name == "hard", each]) for each in range(count))
                shots = (next(frames(decode_colour(card.png), conditions, rng)) for rng in rngs)
                tally = reasons.setdefault(f"{layout.name}, {name}", Counter())
                tally.update(door.verify(shot, 2).reason.value for shot in shots)
    for title, tally in reasons.items():
        click.echo(f"{title}: {dict(tally.most_common())}")


@main.command()
@click.argument("photos", nargs=-1, required=True, type=FOLDER)
def lookalikes(photos: tuple[Path, ...]) -> None:
    """Count the different photos that are taken for the same. They must be framed already."""
    paths, table, suspects, alarms = [path for folder in photos for path in photos_in(folder)], DuplicateIndex(), 0, 0
    for number, path in enumerate(paths):
        own = fingerprints(portrait := load_photo(path))
        for other in table.suspects(own):
            suspects += 1
            alarms += is_same_photo(portrait, load_photo(paths[other]))
        table.add(number, own[0])
    click.echo(f"{len(paths)} photos: {suspects} pairs compared in detail, {alarms} taken for the same")


@main.command()
@click.argument("photos", type=FOLDER)
@people_option
def copies(photos: Path, people: int) -> None:
    """Count the resaved and resized copies that are caught as the same photo."""
    caught: list[bool] = []
    with tempfile.TemporaryDirectory() as folder:
        for path, portrait in portraits(photos, people):
            (table := DuplicateIndex()).add(0, fingerprints(portrait)[0])
            for scale, quality in _COPIES:
                file = Path(folder, "copy.jpg")
                ImageOps.scale(Image.fromarray(load_photo(path)), scale).save(file, quality=quality)
                with suppress(PhotoError):
                    copy = portrait_from(file)
                    caught.append(bool(table.suspects(fingerprints(copy))) and is_same_photo(copy, portrait))
    click.echo(f"{sum(caught)} of {len(caught)} copies caught")
