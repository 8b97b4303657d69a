"""A lived-in site for the console, with two simulated doors that can be shown cards."""

import queue
import secrets
import shutil
import socket
import time
from collections.abc import Iterator
from datetime import timedelta
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from badgegate.arrays import Colour
from badgegate.formats.events import Event, Kind
from badgegate.reasons import Reason
from badgegate.vision.images import decode_colour
from badgegate_door.hardware.pins import Pins, pin_factory
from badgegate_door.runtime.loop import Door
from badgegate_host import files
from badgegate_host.folder import DoorFolder
from badgegate_office.demo.cards import make_cards
from badgegate_office.issuing.request import Request
from badgegate_office.operations import cards, doors, links, operators, people, policy
from badgegate_office.operations.sites import FIRST_DOOR, create_site
from badgegate_office.registry import cards as card_table
from badgegate_office.registry import events, presence
from badgegate_office.registry.holders import Holder, cards_in_use
from badgegate_office.registry.operators import Role
from badgegate_office.registry.site import POLICY, Site
from badgegate_office.service.office import Office
from badgegate_trainer import progress
from badgegate_trainer.cards.specimen import specimen_portrait
from badgegate_trainer.photos.portrait import portrait_from
from badgegate_trainer.simulate.capture import frames
from badgegate_trainer.simulate.conditions import NORMAL

_OPERATOR, _SECOND_DOOR = "Demo", "laboratory"
_FRAMES, _DAYS, _UNPRINTED = 18, 7, 3
_FIRST_NAMES = "Amara Bao Chloé Dmitri Esi Farid Greta Hiro Inés Jonas Kavya Leila Mateo Noor Oskar Priya Quinn Rosa"
_LAST_NAMES = "Okafor Lindqvist Nakamura Haddad Moreau Kowalski Mensah"
_POSTS = (
    ("Teacher", "staff"),
    ("Technician", "science"),
    ("Teacher", "science"),
    ("Cleaner", "cleaners"),
    ("Bursar", "staff"),
)
_RULES = f"""
[[allow]]
groups = ["science"]
doors = ["{_SECOND_DOOR}"]
hours = ["mon-fri 07:00-19:00"]

[[allow]]
groups = ["cleaners"]
hours = ["mon-fri 18:00-22:00"]

[[door]]
name = "{FIRST_DOOR}"
remote = true
direction = "entry"
"""


class _Camera:
    """A camera that sees a plain wall, until it is given frames."""

    live, frame_rate = True, 30.0

    def __init__(self) -> None:
        self.frames: queue.SimpleQueue[Colour] = queue.SimpleQueue()
        self._wall = np.full((720, 1280, 3), (150, 140, 130), np.uint8)

    def read(self) -> Colour:
        time.sleep(1 / self.frame_rate)
        return self._wall if self.frames.empty() else self.frames.get()

    def hold_exposure(self, hold: bool) -> None:
        """Do nothing, since the frames are filmed beforehand."""

    def close(self) -> None:
        """Do nothing, since there is nothing to release."""


class SimulatedDoors:
    """Real doors with mock pins and simulated cameras, which are linked to the built-in broker on loopback."""

    def __init__(self, pictures: dict[str, Colour]) -> None:
        self._pictures, self._cameras = pictures, {name: _Camera() for name in (FIRST_DOOR, _SECOND_DOOR)}
        self.doors, self.cards = list(self._cameras), list(pictures)
        self.operator, self.secret = _OPERATOR, secrets.token_urlsafe(24)

    def start(self, office: Office) -> None:
        for name, camera in self._cameras.items():
            office.spawn(partial(_run_door, office, name, camera))

    def show(self, door: str, card: str) -> None:
        for frame in islice(frames(self._pictures[card], NORMAL, np.random.default_rng()), _FRAMES):
            self._cameras[door].frames.put(frame)


def make_site(path: Path, photo: Path | None = None) -> SimulatedDoors:
    portrait = portrait_from(photo) if photo else None
    with create_site(path, organisation="Example School", progress=progress.bar) as site:
        pictures = {title: decode_colour(card.png) for title, card in make_cards(site, portrait).items()}
        doors.add_door(site, _SECOND_DOOR)
        _add_people(site)
        _add_rules(site)
        _add_history(site)
        with socket.create_server(("127.0.0.1", 0)) as spare:
            links.link_broker(site, *spare.getsockname())
        operators.join(site, operators.invite(site, _OPERATOR, Role.ADMINISTRATOR), "", secrets.token_urlsafe(24))
    return SimulatedDoors(pictures)


def _run_door(office: Office, name: str, camera: _Camera) -> None:
    site = office.site
    folder = DoorFolder(shutil.copytree(site.door_folder(name).path, site.path.parent / "walls" / name))
    office.stopping.wait(1)  # The broker starts meanwhile.
    with Pins(config := folder.config(), pin_factory(mock=True)) as pins:
        door = Door(folder, config, pins, lambda: camera, [])
        office.spawn(lambda: door.stop.set() if office.stopping.wait() else None)
        door.run(terminal=True)


def _faces(seed: int) -> Iterator[Colour]:
    rng = np.random.default_rng(seed)
    while True:
        yield specimen_portrait(rng)


def _add_people(site: Site) -> None:
    faces, last_names, requests = _faces(11), _LAST_NAMES.split(), []
    for number, first in enumerate(_FIRST_NAMES.split()):
        role, group = _POSTS[number % len(_POSTS)]
        last_day = site.today() + timedelta(12 if number == 4 else 900)
        name = f"{first} {last_names[number % len(last_names)]}"
        requests.append(Request(str(1001 + number), name, next(faces), role=role, last_day=last_day, groups=[group]))
    requests.append(
        Request("visitor-1", "Vera Guest", next(faces), role="Visitor", visitor=True, host=requests[0].name)
    )
    # A drawn face that is too plain is refused, as a photo would be. The demo does without that person.
    made = [
        request
        for request, error in progress.bar(cards.issue_many(site, requests, []), len(requests), "Issuing cards")
        if not error
    ]
    people.suspend(site, made[2].id)
    people.set_groups(site, "1", ["staff"])
    with site.transaction():
        card_table.mark_printed(
            site, [(holder.number, card.issued) for holder, card in cards_in_use(site)][_UNPRINTED:]
        )


def _add_rules(site: Site) -> None:
    text = files.read_text(site.path / POLICY)
    everyone = 'groups = ["everyone", "visitors"]'
    text = text.replace(everyone, f'{everyone}\ndoors = ["{FIRST_DOOR}"]', 1)
    files.write_durably(site.path / POLICY, (text + _RULES).encode())
    policy.apply_policy(site)


def _add_history(site: Site) -> None:
    """Make up a week of arrivals, which the log names as such."""
    rng, staff = np.random.default_rng(5), [holder for holder, _ in cards_in_use(site) if not holder.visitor]
    made_up = [
        _arrival(holder, site.midnight(site.today(), -days) + rng.uniform(7.5, 9.2) * 3600)
        for days in range(_DAYS, 0, -1)
        for holder in staff
        if rng.random() < 0.9
    ]
    made_up.append(Event(Kind.HELD_OPEN, site.midnight(site.today()) - 8 * 3600, True))
    numbered = [replace(event, number=number) for number, event in enumerate(made_up, 1)]
    with site.transaction():
        events.add(site, FIRST_DOOR, "made-up history", numbered)
        presence.follow(site, FIRST_DOOR, 0)


def _arrival(holder: Holder, moment: float) -> Event:
    kind, reason = (Kind.REFUSED, Reason.SUSPENDED) if holder.suspended else (Kind.GRANTED, Reason.OK)
    return Event(kind, moment, True, 0, holder.number, holder.card.issued if holder.card else None, reason)
