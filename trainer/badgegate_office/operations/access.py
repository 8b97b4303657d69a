"""Asking what a door would decide, of a person or of a picture."""

from dataclasses import dataclass
from functools import lru_cache

from msgspec.structs import replace

from badgegate.access import AccessRules
from badgegate.arrays import Colour, Grey
from badgegate.errors import SiteError
from badgegate.formats.credential import parse_code
from badgegate.policy import AccessDecision, Situation
from badgegate.reasons import Reason
from badgegate.verifier import Verdict, Verifier
from badgegate_host.folder import DoorFolder
from badgegate_office.registry import cards, holders
from badgegate_office.registry.doors import find_door
from badgegate_office.registry.holders import Holder
from badgegate_office.registry.site import Site


@dataclass(frozen=True)
class Answer:
    decision: AccessDecision
    door_is_behind: bool
    """Whether the door may lack the latest changes, and so may answer otherwise."""


@dataclass(frozen=True)
class Checked:
    verdict: Verdict
    holder: Holder | None


def may_pass(site: Site, identifier: str, door_name: str, moment: float) -> Answer:
    """Return what a door with its latest bundle would decide of a holder's latest card at this time."""
    holder, door = holders.find(site, identifier), find_door(site, door_name)
    if holder.revoked:
        return Answer(AccessDecision(Reason.REVOKED), door.behind)
    if not (holder.card and holder.name):
        raise SiteError(f"the registry has no card of {holder}")
    claims, rules = (
        parse_code(cards.code_of(site, holder.number, holder.card.issued))[1],
        _rules(site, door.name, moment),
    )
    if claims.key not in rules.keys or claims.model not in rules.models:
        return Answer(
            AccessDecision(Reason.UNKNOWN_MODEL if claims.key in rules.keys else Reason.BAD_SIGNATURE), door.behind
        )
    decision = rules.decide(claims, moment, Situation())
    return Answer(AccessDecision(Reason.NO_PIN) if decision.pin_wanted and not holder.pin else decision, door.behind)


def check_card(site: Site, door_name: str, picture: Grey | Colour) -> Checked:
    """Return the verdict of a door with its latest bundle on one picture, with the card's holder if it is signed."""
    verdict = _verifier_of(site, find_door(site, door_name).name).verify(picture, site.clock())
    return Checked(verdict, holders.by_number(site, verdict.claims.holder) if verdict.claims else None)


def _rules(site: Site, door: str, moment: float) -> AccessRules:
    """Return a door's rules, backdated if need be: a person may ask about a time before the bundle was made."""
    bundle = _verifier_of(site, door).bundle
    return AccessRules(replace(bundle, created=min(bundle.created, int(moment))))


def _verifier_of(site: Site, door: str) -> Verifier:
    status = (folder := site.door_folder(door)).bundle_file.stat()
    return _verifier(folder, (status.st_ino, status.st_mtime_ns))


@lru_cache(maxsize=4)
def _verifier(folder: DoorFolder, _version: object) -> Verifier:
    return Verifier(folder.bundle())
