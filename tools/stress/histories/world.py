"""The copies of one site, its doors and its sticks, with the model's account of what each has come to know."""

import shutil
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from random import Random
from types import SimpleNamespace

from badgegate.errors import BadgegateError, BundleError, ErrorCode
from badgegate.formats.bundle import Bundle, seal_bundle
from badgegate.formats.doorkey import DoorKey
from badgegate_door.storage import usb
from badgegate_host.folder import BUNDLE_SUFFIX, DoorFolder
from badgegate_office.operations.doors import export_bundles
from badgegate_office.operations.records import read_events
from badgegate_office.registry.doors import Door
from badgegate_office.registry.site import Site
from badgegate_office.sync.broker import is_linked
from badgegate_office.sync.delivery import Sync
from badgegate_office.sync.merge import merge
from badgegate_office.sync.merge.people import raise_cutoff
from stress.histories.broker import Broker
from stress.histories.doors import DoorAsOf, WallDoor
from stress.histories.model import Act, Card, Knowledge, Policy, Topic, first_acts

DAY = 24 * 3600
START = 1_800_000_000


class Violation(Exception):
    """The product has broken one of its promises."""


@dataclass
class Office:
    """One copy of the site, on a computer of its own."""

    name: str
    site: Site
    knows: Knowledge = frozenset()
    heard: dict[bytes, DoorAsOf] = field(default_factory=dict)
    """By its id, each door as of the newest of its reports that this copy has read."""
    clock_error: float = 0

    def read_report(self, door: DoorAsOf) -> None:
        if door.order >= self.heard.get(door.key.door, door).order:
            self.heard[door.key.door] = door


@dataclass
class Stick:
    path: Path
    reports: dict[str, DoorAsOf] = field(default_factory=dict)


@dataclass(frozen=True)
class Backup:
    path: Path
    knew: Knowledge


class World:
    office: Office
    """The copy at which someone is working."""

    def __init__(self, path: Path, seed: int) -> None:
        self.path, self.random, self.time = path, Random(seed), float(START)
        self.offices: list[Office] = []
        self.doors: dict[str, WallDoor] = {}
        self.sticks: list[Stick] = []
        self.backups: list[Backup] = []
        self.cards: list[Card] = []
        self.group_bits: dict[str, dict[str, int]] = {}
        """For each card's name, the bit that its registry had for each group."""
        self.people: dict[int, str] = {}
        """The model's name for each holder's number."""
        self.pins: dict[str, list[str]] = defaultdict(list)
        """Every PIN that each person has ever been given."""
        self.policies: dict[str, Policy] = {}
        """What each text of policy.toml means."""
        self.story: list[str] = []
        self.tally = Counter[str]()
        self._numbers = count(1)
        self._by_file: dict[bytes, Knowledge] = {}
        self._by_id: dict[int, Knowledge] = {}
        self.broker = Broker(self.random, self._by_file, lambda door: self.office.read_report(door))

    @property
    def site(self) -> Site:
        return self.office.site

    def connections(self) -> dict[str, object]:
        """Return what gives the product this world's clocks and broker, and shows the model where bundles go."""
        return {
            "badgegate_door.storage.report.time": SimpleNamespace(time=lambda: self.time),
            "badgegate_office.registry.site.time": SimpleNamespace(time=self._office_time),
            "badgegate_office.sync.exchange.time": self.broker,
            "badgegate_office.sync.exchange.Connection": self.broker.connect,
            "badgegate_office.sync.bundles.seal_bundle": self._seal,
            "badgegate_office.sync.reports.merge": self._merge,
            "badgegate_office.sync.reports.raise_cutoff": self._raise_cutoff,
        }

    def new_name(self, kind: str) -> str:
        return f"{kind}{next(self._numbers)}"

    def say(self, words: str) -> None:
        self.story.append(words)

    def record(self, topic: Topic, subject: str = "", value: object = None, handover_ends: float = 0) -> Act:
        act = Act(topic, subject, value, self.office.knows, handover_ends)
        self.office.knows |= {act}
        return act

    @contextmanager
    def refusable(self) -> Iterator[None]:
        """Let the product refuse an operation, whose acts then never happened."""
        before = self.office.knows
        try:
            yield
        except BadgegateError as error:
            if error.code is ErrorCode.NOT_PUBLISHED:
                raise
            self.office.knows = before
            self.tally["(an operation was refused)"] += 1
            self.say(f"  That is refused: {str(error).splitlines()[0]}")

    def mount(self, name: str) -> None:
        """Put a copy of a door's folder on the wall."""
        folder = DoorFolder(shutil.copytree(self.site.door_folder(name).path, self.path / self.new_name("wall")))
        self.doors[name] = door = WallDoor(folder, is_linked(folder))
        door.was_given(self._by_file[folder.bundle_file.read_bytes()])
        if door.linked:
            self.broker.attach(door, lambda: self.time)

    def new_stick(self) -> Stick:
        self.sticks.append(stick := Stick(self.path / self.new_name("stick")))
        return stick

    def export(self, stick: Stick) -> None:
        self._note_reports(stick)
        require_success(export_bundles(self.site, stick.path).sync)

    def read(self, stick: Stick) -> None:
        self._note_reports(stick)
        require_success(read_events(self.site, [stick.path]).sync)

    def visit(self, door: WallDoor, stick: Stick) -> None:
        self.time += 60
        file = stick.path / f"{door.name}{BUNDLE_SUFFIX}"
        if not file.exists():
            return
        with suppress(BundleError):
            usb.exchange(door.folder, stick.path, not door.clock_lost_at)
        door.was_given(self._by_file[file.read_bytes()])
        stick.reports[door.name] = door.now

    def _note_reports(self, stick: Stick) -> None:
        for door in stick.reports.values():
            self.office.read_report(door)

    def _office_time(self) -> float:
        return self.time + self.office.clock_error

    def _seal(self, bundle: Bundle, key: DoorKey, root: bytes) -> bytes:
        data = seal_bundle(bundle, key, root)
        self._by_file[data] = self._by_id[bundle.id] = self.office.knows
        return data

    def _merge(self, site: Site, door: Door, bundle: Bundle) -> None:
        merge(site, door, bundle)
        self.office.knows |= self._by_id[bundle.id]
        self.tally["(a copy learnt from another's bundle)"] += 1
        self.say(f"  {self.office.name} learns from a bundle at {door.name}.")

    def _raise_cutoff(self, site: Site, number: int, cutoff: int) -> bool:
        if learnt := raise_cutoff(site, number, cutoff):
            card = next(each for each in self.cards if each.person == self.people[number])
            self.office.knows |= set(first_acts(card.knew, card.person))
            self.record(Topic.SIGHTING, card.person)
            self.tally["(a copy learnt of a card from a door's memory)"] += 1
            self.say(f"  {self.office.name} learns that a door knows a later card of {card.person}.")
        return learnt


def require_success(sync: Sync) -> None:
    if sync.failure:
        raise Violation(f"the doors could not be reached: {sync.failure}")
