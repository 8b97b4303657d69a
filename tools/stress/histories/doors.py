"""A door on its wall: a real folder, with a record of what it has been told."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache

from badgegate.access import AccessRules
from badgegate.errors import SignatureError
from badgegate.formats import credential
from badgegate.formats.credential import Claims
from badgegate.formats.doorkey import DoorKey
from badgegate.policy import Situation
from badgegate.reasons import Reason
from badgegate_door.control.facts import Cutoff, KnownTime
from badgegate_door.storage import state
from badgegate_door.storage.bundles import load_rules
from badgegate_door.storage.report import Health
from badgegate_host.folder import DoorFolder
from stress.histories.model import Attempt, Card, Knowledge


@dataclass(frozen=True)
class DoorAsOf:
    """All that a door judged by at one moment, and all that it had been told by then."""

    order: int
    key: DoorKey
    rules: AccessRules
    cutoffs: Mapping[int, int]
    told: tuple[Knowledge, ...]

    def verdict(self, attempt: Attempt, clock_trusted: bool = True) -> str:
        """Return "ok" if the door opens, or else its reason."""
        if not (claims := _read_code(attempt.card.code, tuple(self.rules.keys.items()))):
            return Reason.BAD_SIGNATURE
        situation = Situation(clock_trusted, cutoffs=self.cutoffs, earliest=attempt.time)
        decision = self.rules.decide(claims, attempt.time if clock_trusted else 0, situation)
        if decision.reason is not Reason.OK:
            return decision.reason
        if claims.model not in self.rules.models:
            return Reason.UNKNOWN_MODEL
        if decision.pin_wanted and not (attempt.pin and self.rules.pin_matches(claims.holder, attempt.pin, self.key)):
            return "wrong-pin"
        return Reason.OK


@dataclass
class WallDoor:
    folder: DoorFolder
    linked: bool
    online: bool = True
    clock_lost_at: float | None = None
    """The last time that the door knew, if its clock cannot be trusted."""
    now: DoorAsOf = field(init=False)

    def __post_init__(self) -> None:
        self.key = self.folder.key()
        self.name = self.key.name
        self._order, self._told = 0, tuple[Knowledge, ...]()

    def was_given(self, known: Knowledge) -> None:
        """Record that the door has been given a bundle, whatever it made of that, and load its folder again."""
        if not any(known <= each for each in self._told):
            self._told = (*(each for each in self._told if not each <= known), known)
        self._load()

    def time(self, true_time: float) -> float:
        return self.clock_lost_at or true_time

    def health(self, true_time: float) -> Health:
        held = tuple(each.id for each in self.now.rules.held)
        return Health(held, (), self.time(true_time), not self.clock_lost_at)

    def lose_clock(self, true_time: float) -> None:
        self.clock_lost_at = true_time
        with state.remembering(self.folder) as db:
            state.remember(db, KnownTime(true_time))

    def admitted(self, card: Card, pins: Iterable[str], true_time: float) -> list[Attempt]:
        """Return the ways in which a card opens the door: with no PIN, or else with each PIN that does."""
        bare, trusted = Attempt(card, self.name, self.time(true_time), None), not self.clock_lost_at
        if (verdict := self.now.verdict(bare, trusted)) != "wrong-pin":
            return [bare] if verdict == Reason.OK else []
        attempts = (Attempt(card, self.name, bare.time, pin) for pin in pins)
        return [each for each in attempts if self.now.verdict(each, trusted) == Reason.OK]

    def remember_entry(self, card: Card) -> None:
        """Remember that a card has opened the door, which from then on refuses its holder's earlier ones."""
        claims = credential.parse_code(card.code)[1]
        with state.remembering(self.folder) as db:
            state.remember(db, Cutoff(claims.holder, claims.issued))
        self._load()

    def _load(self) -> None:
        remembered = state.recall(self.folder)
        rules, cutoffs = load_rules(self.folder, remembered.held), dict(remembered.cutoffs)
        for holder, cutoff in (pair for bundle in rules.held for pair in bundle.cutoffs().items()):
            cutoffs[holder] = max(cutoff, cutoffs.get(holder, 0))
        self._order += 1
        self.now = DoorAsOf(self._order, self.key, rules, cutoffs, self._told)


@lru_cache(maxsize=1024)
def _read_code(code: str, keys: tuple[tuple[int, bytes], ...]) -> Claims | None:
    try:
        return credential.read_code(code, dict(keys))
    except SignatureError:
        return None
