"""Who may enter, worked out from sets of people's acts. This imports nothing from the product.

Every registry, bundle and door has come to know some set of acts, and each act remembers what its registry knew.
One act overrides another only if it is about the same thing and knew of it.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import combinations, product
from typing import Any

HANDOVER_SECONDS = 14 * 24 * 3600


class Topic(Enum):
    """What an act is about. The comments give its value."""

    CARD = auto()  # True for a new card, and False for a revocation.
    SUSPENDED = auto()  # A bool.
    LEAVES = auto()  # A time, or None.
    GROUPS = auto()  # A set of names.
    PIN = auto()  # Digits, or None.
    SIGHTING = auto()  # Nothing: a door told the registry that it had seen a later card of this person.
    POLICY = auto()  # A tuple of policies, all of which must admit.
    LOCKDOWN = auto()  # A bool.
    RETIRED = auto()  # Nothing: the subject is a key.
    REMOVED = auto()  # Nothing: the subject is a door.


STANDING = (Topic.CARD, Topic.SUSPENDED, Topic.LEAVES, Topic.GROUPS, Topic.SIGHTING)
"""The topics that two copies of a site settle together, by keeping the stricter of everything."""


@dataclass(frozen=True, eq=False)
class Act:
    topic: Topic
    subject: str
    """The person, key or door. It is empty for the site as a whole."""
    value: Any
    knew: "Knowledge" = field(repr=False)
    handover_ends: float = 0
    """For a routine change of card, the time until which the earlier one may still work."""


Knowledge = frozenset[Act]


@dataclass(frozen=True)
class Policy:
    anywhere: frozenset[str]
    """The groups that every door admits."""
    at_main: frozenset[str] = frozenset()
    """The further groups that the door `main` admits."""
    in_lockdown: frozenset[str] = frozenset()
    pin_doors: frozenset[str] = frozenset()

    def admits(self, door: str, groups: frozenset[str], lockdown: bool) -> bool:
        allowed = self.anywhere | self.at_main if door == "main" else self.anywhere
        return bool(allowed & (groups | {"everyone"})) and (not lockdown or bool(self.in_lockdown & groups))


@dataclass(frozen=True)
class Card:
    name: str
    issue: Act
    knew: Knowledge
    """What its registry knew once it was issued."""
    key: str
    expires: int
    code: str = field(repr=False)

    @property
    def person(self) -> str:
        return self.issue.subject


@dataclass(frozen=True)
class Attempt:
    card: Card
    door: str
    time: float
    pin: str | None
    also_in: frozenset[str] = frozenset()
    """Groups that count for this attempt, whatever the acts say."""


def about(known: Iterable[Act], topic: Topic, subject: str = "") -> list[Act]:
    return [act for act in known if act.topic is topic and act.subject == subject]


def latest(known: Knowledge, topic: Topic, subject: str = "") -> list[Act]:
    """Return the acts on one thing that nothing overrides. There are several if none knew of the others."""
    acts = about(known, topic, subject)
    return [act for act in acts if not any(act in other.knew for other in acts)]


def values(known: Knowledge, topic: Topic, subject: str = "") -> list[Any]:
    return [act.value for act in latest(known, topic, subject)]


def first_acts(known: Knowledge, person: str) -> list[Act]:
    """Return the acts by which a person got their first card."""
    acts = [act for topic in (Topic.CARD, Topic.GROUPS, Topic.PIN) for act in about(known, topic, person)]
    return [act for act in acts if not about(act.knew, act.topic, person)]


def contested(known: Knowledge, topics: Iterable[Topic], subject: str = "") -> bool:
    """Return whether two copies of the site have ever changed this without knowing of each other."""
    acts = [act for topic in topics for act in about(known, topic, subject)]
    return any(not (one in other.knew or other in one.knew) for one, other in combinations(acts, 2))


def refusal(told: Iterable[Knowledge], attempt: Attempt) -> str | None:
    """Return why a door that has been told these things must refuse, or None if it need not.

    A refusal is lifted only by an act that knew of it, and that has reached the door in a bundle or on the card.
    """
    told = list(told)
    reached = attempt.card.knew.union(*told)
    return next((reason for known in told for reason in _refusals(known, reached, attempt)), None)


def entitled(known: Knowledge, attempt: Attempt) -> bool:
    """Return whether every act that stands lets this attempt in."""
    is_latest = latest(known, Topic.CARD, attempt.card.person) == [attempt.card.issue]
    return is_latest and not any(_refusals(known, frozenset(), attempt))


def _refusals(known: Knowledge, reached: Knowledge, attempt: Attempt) -> Iterator[str]:
    card, person = attempt.card, attempt.card.person
    if attempt.time >= card.expires:
        yield "the card has expired"
    if about(known, Topic.RETIRED, card.key):
        yield "its key is retired"
    if about(known, Topic.REMOVED, attempt.door):
        yield "the door is removed"
    for act in about(known, Topic.CARD, person):
        if act.value and card.issue in act.knew and attempt.time >= _end_of_handover(act, reached):
            yield "the card has been replaced"
        if not act.value and act not in card.knew:
            yield "the card is revoked"
    for act in latest(known, Topic.SUSPENDED, person):
        if all(_since(act, reached)):
            yield "the holder is suspended"
    for act in latest(known, Topic.LEAVES, person):
        if all(leaves is not None and leaves <= attempt.time for leaves in _since(act, reached)):
            yield "the holder has left"
    yield from _refusals_by_policy(known, reached, attempt)


def _refusals_by_policy(known: Knowledge, reached: Knowledge, attempt: Attempt) -> Iterator[str]:
    """Yield the refusals by the policy, the lockdown, the groups and the PIN. A change to any may lift one."""
    person = attempt.card.person
    first = first_acts(attempt.card.knew, person)
    groups = latest(known, Topic.GROUPS, person) or about(first, Topic.GROUPS, person)
    pins = latest(known, Topic.PIN, person) or about(first, Topic.PIN, person)
    for grounds in product(latest(known, Topic.POLICY), latest(known, Topic.LOCKDOWN), groups, pins):
        choices = [_since(act, reached) for act in grounds]
        if not any(_admits(attempt, *each) for each in product(*choices)):
            policies, lockdown, names, pin = (act.value for act in grounds)
            yield f"the groups are {sorted(names)}, the PIN is {pin} and lockdown is {lockdown}, under {policies}"


def _end_of_handover(act: Act, reached: Knowledge) -> float:
    """Return when the cards before this one stop working. A further routine change before then restarts the time."""
    ends = act.handover_ends
    for later in sorted(each.handover_ends for each in about(reached, Topic.CARD, act.subject) if act in each.knew):
        if later - HANDOVER_SECONDS < ends:
            ends = max(ends, later)
    return ends


def _since(act: Act, reached: Knowledge) -> list[Any]:
    """Return an act's value, and those of the acts that override it."""
    return [act.value, *(each.value for each in about(reached, act.topic, act.subject) if act in each.knew)]


def _admits(
    attempt: Attempt, policies: tuple[Policy, ...], lockdown: bool, groups: frozenset[str], pin: str | None
) -> bool:
    knows_pin, groups = pin is not None and attempt.pin == pin, groups | attempt.also_in
    return all(
        policy.admits(attempt.door, groups, lockdown) and (knows_pin or attempt.door not in policy.pin_doors)
        for policy in policies
    )
