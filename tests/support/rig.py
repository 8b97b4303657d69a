"""A site and a door in miniature, for tests that need no portrait. Its bundles are real, and have no model."""

from datetime import datetime
from zoneinfo import ZoneInfo

import numpy as np

from badgegate import pin
from badgegate.formats import cose
from badgegate.formats.bundle import Bundle, seal_bundle
from badgegate.formats.credential import Claims
from badgegate.formats.doorkey import DoorKey
from badgegate.formats.events import Event
from badgegate.formats.history import FIRST_RANDOM_ID
from badgegate.policy import EVERYONE, Pin, Policy
from badgegate.reasons import Reason
from badgegate.verifier import Verdict, Verifier
from badgegate_door.control.facts import DoorState
from badgegate_door.control.machine import Machine
from badgegate_door.control.messages import ENTER, Keypress, Loaded, Moment, Seen, Switch, Tick
from badgegate_host.config import DoorConfig, InputsConfig, RelayConfig
from badgegate_host.folder import DoorFolder
from badgegate_host.logins import Login

ROOT = bytes(range(32))
KEY = DoorKey(b"the door", "main", b"s" * 32, cose.public_key(ROOT))
SALT = b"salt" * 4
STRIKE = 3
CONFIG = DoorConfig(RelayConfig(17, True, STRIKE), inputs=InputsConfig(5, 6, 13, 16))


def at(text):
    """Unix time for a time in London, or for one with its offset."""
    moment = datetime.fromisoformat(text)
    return moment.replace(tzinfo=moment.tzinfo or ZoneInfo("Europe/London")).timestamp()


CREATED, MONDAY_NOON = int(at("2020-01-01 00:00")), at("2030-01-07 12:00")


def claims(holder=1, groups=EVERYONE, issued=1000, expires=2**32 - 1):
    return Claims(1, 1, 1, holder, issued, expires, groups, b"hash", b"t")


def bundle_id(sequence):
    return FIRST_RANDOM_ID + sequence


def bundle(sequence=10, holders=None, created=CREATED, pins=None, **policy):
    """Each bundle follows all those of a lower sequence."""
    ids = tuple(map(bundle_id, range(1, sequence + 1)))
    return Bundle(KEY.door, ids, created, {}, {}, Policy("Europe/London", **policy), holders or {}, pins or {})


def sealed(*arguments, **changes):
    return seal_bundle(bundle(*arguments, **changes), KEY, ROOT)


def pin_of(holder, digits):
    return Pin(pin.stretch(digits, holder, SALT)[: pin.VERIFIER_BYTES])


def door_folder(path, extra=""):
    path.mkdir()
    folder = DoorFolder(path)
    folder.key_file.write_bytes(KEY.encode())
    folder.bundle_file.write_bytes(sealed())
    folder.config_file.write_text(f"[relay]\npin = 17\nactive_high = true\nstrike_seconds = 0.2\n{extra}")
    return folder


class Blind(Verifier):
    """The real policy, but each frame comes with its distance."""

    def compare(self, verdict, vectors):
        return verdict

    def judge(self, card, distance, now, situation):
        if (reason := self.rules.decide(card, now, situation).reason) is not Reason.OK:
            return Verdict(reason, claims=card)
        reason = Reason.OK if distance <= 1 else Reason.PHOTO_MISMATCH
        return Verdict(reason, claims=card, vector=np.zeros(1), zones={"face": distance})


class Bench:
    """The machine, with clocks that move only when told to."""

    FRAME_SECONDS = 1 / 8

    def __init__(self, first=None, memory=None, config=CONFIG, trusted=True):
        self.steady, self.wall, self.trusted, self.actions = 0.0, MONDAY_NOON, trusted, []
        self.machine = Machine(config, self.now)
        if first:
            self.load(first, memory)

    @property
    def now(self):
        return Moment(self.steady, self.wall, self.trusted)

    @property
    def relay(self):
        return self.machine.levels.relay

    def send(self, message):
        self.actions += self.machine.handle(message, self.now)

    def load(self, new, memory=None):
        self.send(Loaded(KEY, Blind(new), memory or DoorState()))

    def wait(self, seconds):
        self.steady, self.wall = self.steady + seconds, self.wall + seconds
        self.send(Tick())

    def film(self, card, frames, distance=0.1):
        """`card` None is an empty scene."""
        for _ in range(frames if self.machine.loaded else 0):
            self.wait(self.FRAME_SECONDS)
            verifier, situation = self.machine.loaded.verifier, self.machine.situation
            verdict = verifier.judge(card, distance, self.wall, situation) if card else Verdict(Reason.NO_CARD)
            self.send(Seen(verdict, verifier, self.steady))

    def present(self, card, distance=0.1):
        """Holds the card up and takes it away, in under two seconds. Gives the reasons that this brought."""
        since = len(self.actions)
        self.film(card, 5, distance)
        self.film(None, 10)
        return self.reasons(since)

    def type(self, digits):
        since = len(self.actions)
        for key in digits + ENTER:
            self.send(Keypress(key))
        return self.reasons(since)

    def switch(self, name, active):
        self.send(Switch(name, active))

    def events(self, since=0):
        return [action for action in self.actions[since:] if isinstance(action, Event)]

    def kinds(self):
        return [event.kind for event in self.events()]

    def reasons(self, since=0):
        return [
            event.kind if event.kind == "pin-wanted" else event.reason for event in self.events(since) if event.reason
        ]


def login_of(site, name):
    return Login.of_door((folder := site.door_folder(name)).key(), folder.certificate())
