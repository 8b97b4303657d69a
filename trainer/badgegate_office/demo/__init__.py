"""The whole path on a laptop: a new site, six cards, a simulated camera and the real door."""

from collections.abc import Callable
from contextlib import closing
from itertools import islice
from pathlib import Path

import numpy as np
from PIL import Image

from badgegate.arrays import Colour
from badgegate.errors import SiteError
from badgegate.formats.events import Event, Kind
from badgegate.reasons import hint_for
from badgegate.vision.images import decode_colour
from badgegate_door.hardware.pins import Pins, pin_factory
from badgegate_door.hardware.recording import Recording
from badgegate_door.runtime.loop import Door
from badgegate_host.folder import DoorFolder
from badgegate_office.demo.cards import make_cards
from badgegate_office.demo.picture import Column, draw_picture
from badgegate_office.operations.sites import FIRST_DOOR, create_site
from badgegate_trainer import progress
from badgegate_trainer.photos.portrait import portrait_from
from badgegate_trainer.simulate.capture import frames
from badgegate_trainer.simulate.conditions import NORMAL

_FRAMES, _EMPTY_FRAMES = 12, 35
_OUTPUTS = ("site", "cards", "frames", "demo.png")

Say = Callable[[str], None]


def run_demo(out: Path, photo: Path | None, say: Say) -> None:
    if taken := [name for name in _OUTPUTS if (out / name).exists()]:
        raise SiteError(f"{out} holds {taken[0]} already; name a new folder")
    portrait = portrait_from(photo) if photo else None
    out.mkdir(parents=True, exist_ok=True)
    with create_site(out / "site", organisation="Example School", progress=progress.bar) as site:
        test_cards, door = make_cards(site, portrait), site.door_folder(FIRST_DOOR)

    (out / "cards").mkdir()
    columns, rng = [], np.random.default_rng(1)
    for number, (title, card) in enumerate(test_cards.items(), 1):
        stem = f"{number}-{title}"
        (out / "cards" / f"{stem}.png").write_bytes(card.png)
        (out / "cards" / f"{stem}.pdf").write_bytes(card.pdf)
        artwork = decode_colour(card.png)
        filmed = list(islice(frames(artwork, NORMAL, rng), _FRAMES))
        say(f"\nThe {title} card")
        decision = _present(door, _save(filmed, out / "frames", stem), say)
        columns.append(Column(title, artwork, filmed[0], decision))
    draw_picture(columns).save(out / "demo.png")
    say(f"\nThe camera and the relay were simulated. {out / 'demo.png'} shows what the door saw.")
    say(f"Print the cards in {out / 'cards'}, and hold them up to a webcam:")
    say(f"  badgegate-door run {door.path} --webcam 0 --mock-pins")


def _save(filmed: list[Colour], folder: Path, stem: str) -> list[Path]:
    """Save the frames and then an empty second, so that the whole folder also plays as six presentations."""
    folder.mkdir(exist_ok=True)
    recording = [*filmed, *[np.full_like(filmed[0], 128)] * _EMPTY_FRAMES]
    paths = [folder / f"{stem}-{number:02}.jpg" for number in range(len(recording))]
    for path, frame in zip(paths, recording, strict=True):
        Image.fromarray(frame).save(path, quality=95)
    return paths


def _present(folder: DoorFolder, pictures: list[Path], say: Say) -> Event | None:
    """Play the pictures to a real door, and return its last decision."""
    decisions: list[Event] = []

    def hear(event: Event) -> None:
        if event.kind in (Kind.GRANTED, Kind.REFUSED) and event.reason:
            decisions.append(event)
            why = f", {event.reason}: {event.detail or hint_for(event.reason)}" if event.kind == Kind.REFUSED else ""
            say(f"  {event.kind}{why}{'' if event.distance is None else f' (distance {event.distance:.2f}, limit 1)'}")
        elif event.kind in (Kind.UNLOCK, Kind.LOCK):
            say(f"  relay {'on' if event.kind == Kind.UNLOCK else 'off'}")

    config = folder.config()
    with Pins(config, pin_factory(mock=True)) as pins, closing(Recording(pictures)) as recording:
        Door(folder, config, pins, lambda: recording, [hear]).run(terminal=True)
    if not any(event.kind == Kind.GRANTED for event in decisions):
        say("  relay stays off")
    return decisions[-1] if decisions else None
