"""What a person can do at the office. Each function tells the model, and then runs the real operation."""

from collections.abc import Iterable
from datetime import date
from typing import Literal

import numpy as np

from badgegate_office.issuing.request import Request
from badgegate_office.operations import cards, doors, keys, people, policy
from badgegate_office.registry import policies
from badgegate_office.registry.cards import code_of
from badgegate_office.registry.groups import group_bits
from badgegate_office.registry.holders import Holder, State
from badgegate_office.registry.keys import public_key
from badgegate_office.registry.site import POLICY
from badgegate_office.sync.broker import point_at
from stress.histories.checks import check_delivery
from stress.histories.model import HANDOVER_SECONDS, Act, Card, Policy, Topic
from stress.histories.world import World, require_success

GROUPS = ("science", "interns", "staff", "finance")
"""The last two choose the same bit, if it is free."""
_PHOTO = np.zeros((1, 1, 3), np.uint8)


def issue(world: World, groups: Iterable[str], identifier: str | None = None) -> None:
    """Issue a card to someone new. With `identifier`, they take the place of a holder whose name has been lost."""
    person, groups = world.new_name("person"), sorted(groups)
    world.say(f"{world.office.name} issues a card to {person}, in the groups {groups}.")
    act = world.record(Topic.CARD, person, True)
    world.record(Topic.GROUPS, person, frozenset(groups))
    world.record(Topic.PIN, person, None)
    request = Request(identifier or person, person, _PHOTO, groups=groups)
    _note_card(world, act, cards.issue(world.site, request))


def reissue(world: World, holder: Holder, returning: bool = False) -> None:
    person = _announce(world, "reissues the card of", holder)
    act = world.record(Topic.CARD, person, True)
    if returning and holder.leaves is not None and holder.leaves <= world.site.now():
        world.record(Topic.LEAVES, person, None)
    _note_card(world, act, cards.reissue(world.site, holder.id, returning=returning))


def change_role(world: World, holder: Holder) -> None:
    """Make a routine change, after which the old card may work for two weeks."""
    person = _announce(world, "gives a new role, and so a new card, to", holder)
    act = world.record(Topic.CARD, person, True, handover_ends=world.site.now() + HANDOVER_SECONDS)
    _note_card(world, act, cards.issue(world.site, Request(holder.id, role=world.new_name("role"))))


def revoke(world: World, holder: Holder, on: date | None = None) -> None:
    site, person = world.site, _announce(world, f"revokes, from {on or 'now'},", holder)
    if on and site.midnight(on) > site.trusted_now() and holder.state(site.trusted_now()) is not State.REVOKED:
        world.record(Topic.LEAVES, person, site.midnight(on))
    else:
        world.record(Topic.CARD, person, False)
    check_delivery(world, people.revoke(site, holder.id, on).delivery)


def cancel_leaving(world: World, holder: Holder) -> None:
    world.record(Topic.LEAVES, _announce(world, "cancels the leaving date of", holder), None)
    check_delivery(world, people.cancel_leaving(world.site, holder.id).delivery)


def suspend(world: World, holder: Holder) -> None:
    world.record(Topic.SUSPENDED, _announce(world, "suspends", holder), True)
    check_delivery(world, people.suspend(world.site, holder.id).delivery)


def resume(world: World, holder: Holder) -> None:
    world.record(Topic.SUSPENDED, _announce(world, "resumes", holder), False)
    check_delivery(world, people.resume(world.site, holder.id).delivery)


def set_groups(world: World, holder: Holder, groups: Iterable[str]) -> None:
    groups = sorted(groups)
    world.record(Topic.GROUPS, _announce(world, f"gives the groups {groups} to", holder), frozenset(groups))
    check_delivery(world, people.set_groups(world.site, holder.id, groups).delivery)


def set_pin(world: World, holder: Holder, remove: bool = False) -> None:
    digits = None if remove else world.new_name("").zfill(4)
    world.record(Topic.PIN, person := _announce(world, f"gives the PIN {digits} to", holder), digits)
    world.pins[person] += [digits] if digits else []
    check_delivery(world, people.set_pin(world.site, holder.id, digits).delivery)


def edit_policy(world: World, wanted: Policy) -> None:
    lines = ['timezone = "UTC"', f"lockdown_groups = {sorted(wanted.in_lockdown)}"]
    lines += [f"groups = {sorted((wanted.anywhere | wanted.at_main | wanted.in_lockdown) - {'everyone'})}"]
    lines += ["[[allow]]", f"groups = {sorted(wanted.anywhere)}"]
    lines += ["[[allow]]", f"groups = {sorted(wanted.at_main)}", "doors = ['main']"] if wanted.at_main else []
    lines += [f"[[door]]\nname = '{name}'\npin = true" for name in sorted(wanted.pin_doors)]
    world.policies[text := "\n".join(lines) + "\n"] = wanted
    (world.site.path / POLICY).write_text(text)
    world.say(f"{world.office.name} writes in {POLICY}: {'; '.join(text.splitlines())}")


def apply_policy(world: World) -> None:
    """Another copy's policy stays in force beside the new one, until someone reconciles them."""
    world.say(f"{world.office.name} applies {POLICY}.")
    texts = [(world.site.path / POLICY).read_text(), *policies.in_force(world.site)[1:]]
    world.record(Topic.POLICY, value=tuple(world.policies.get(text) for text in texts))
    check_delivery(world, policy.apply_policy(world.site).delivery)


def reconcile(world: World, keep: Literal["site", "doors"]) -> None:
    world.say(f"{world.office.name} reconciles, and keeps the policy of the {keep}.")
    if len(texts := policies.in_force(world.site)) > 1:
        kept = texts[:1] if keep == "site" else texts[1:]
        world.record(Topic.POLICY, value=tuple(world.policies[text] for text in kept))
        world.tally["(a dispute over the policy was settled)"] += 1
    check_delivery(world, policy.reconcile(world.site, keep).delivery)


def set_lockdown(world: World, on: bool) -> None:
    world.say(f"{world.office.name} {'starts' if on else 'ends'} a lockdown.")
    world.record(Topic.LOCKDOWN, value=on)
    check_delivery(world, policy.set_lockdown(world.site, on).delivery)


def retire_key(world: World, number: int) -> None:
    world.say(f"{world.office.name} retires key {number}.")
    world.record(Topic.RETIRED, _key_name(world, number))
    check_delivery(world, keys.retire(world.site, "key", number).delivery)


def add_door(world: World, name: str, linked: bool) -> None:
    world.say(f"{world.office.name} adds the door {name}, {'linked' if linked else 'for sticks'}.")
    folder = doors.add_door(world.site, name, anyway=True).folder
    if not linked:
        point_at(folder, None)
    world.mount(name)


def remove_door(world: World, name: str) -> None:
    world.say(f"{world.office.name} removes the door {name}.")
    world.record(Topic.REMOVED, name)
    require_success(doors.remove_door(world.site, name).sync)


def _announce(world: World, words: str, holder: Holder) -> str:
    person = world.people[holder.number]
    world.say(f"{world.office.name} {words} {person}.")
    return person


def _note_card(world: World, act: Act, issued: cards.Issued) -> None:
    holder, card = issued.holder, issued.holder.card
    assert card
    world.people[holder.number] = act.subject
    code, key = code_of(world.site, holder.number, card.issued), _key_name(world, card.key)
    knew = act.knew | {each for each in world.office.knows if act in each.knew and each.subject == act.subject} | {act}
    world.cards.append(Card(name := world.new_name("card"), act, knew, key, card.expires, code))
    world.group_bits[name] = group_bits(world.site)
    world.say(f"  That is {name}.")
    check_delivery(world, issued.delivery)


def _key_name(world: World, number: int) -> str:
    """Two copies may give one number to different keys."""
    return f"{number}-{public_key(world.site, number).hex()}"
