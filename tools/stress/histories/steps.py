"""The kinds of step that a history is made of, and how often each is taken."""

import shutil
from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta

from badgegate_office.operations import backup, keys, sites
from badgegate_office.operations.status import site_status
from badgegate_office.registry.broker import broker_of
from badgegate_office.registry.doors import all_doors
from badgegate_office.registry.holders import Holder, all_holders
from badgegate_office.registry.site import POLICY, Site
from stress.histories import acts
from stress.histories.checks import check_delivery, check_status
from stress.histories.doors import WallDoor
from stress.histories.model import Policy
from stress.histories.world import DAY, Backup, Office, Stick, World, require_success

Step = Callable[[World], None]
STEPS: dict[Step, float] = {}
LASTING_DOORS = ("main", "lab")
"""Policies may name these, so they are never removed."""
_PASSPHRASE = "a few plain words"
_CLOCK_ERRORS = {"right": 0, "a day fast": DAY, "four years fast": 1461 * DAY, "four years slow": -1461 * DAY}


def step(weight: float) -> Callable[[Step], Step]:
    def register(function: Step) -> Step:
        STEPS[function] = weight
        return function

    return register


@step(2)
def issue(world: World) -> None:
    with world.refusable():
        acts.issue(world, some_groups(world))


@step(5)
def reissue(world: World) -> None:
    with world.refusable():
        acts.reissue(world, _someone(world), returning=world.random.random() < 0.5)


@step(3)
def change_role(world: World) -> None:
    if (holder := _someone(world, lambda each: each.in_use(world.site.now()))).in_use(world.site.now()):
        with world.refusable():
            acts.change_role(world, holder)


@step(3)
def revoke(world: World) -> None:
    acts.revoke(world, _someone(world))


@step(2)
def revoke_on_a_date(world: World) -> None:
    acts.revoke(world, _someone(world), world.site.today() + timedelta(world.random.choice([2, 5, 30, 200])))


@step(1)
def cancel_leaving(world: World) -> None:
    with world.refusable():
        acts.cancel_leaving(world, _someone(world, lambda holder: holder.leaves is not None))


@step(3)
def suspend(world: World) -> None:
    with world.refusable():
        acts.suspend(world, _someone(world))


@step(3)
def resume(world: World) -> None:
    with world.refusable():
        acts.resume(world, _someone(world, lambda holder: holder.suspended))


@step(4)
def set_groups(world: World) -> None:
    acts.set_groups(world, _someone(world), some_groups(world))


@step(4)
def set_pin(world: World) -> None:
    acts.set_pin(world, _someone(world), remove=world.random.random() < 0.15)


@step(3)
def change_policy(world: World) -> None:
    acts.edit_policy(world, some_policy(world))
    acts.apply_policy(world)


@step(1)
def edit_policy_without_applying(world: World) -> None:
    acts.edit_policy(world, some_policy(world))


@step(1)
def break_policy_file(world: World) -> None:
    world.say(f"{world.office.name} leaves a typo in {POLICY}.")
    (world.site.path / POLICY).write_text("[[alow]\n")


@step(0.5)
def apply_policy_file(world: World) -> None:
    with world.refusable():
        acts.apply_policy(world)


@step(1)
def reconcile(world: World) -> None:
    acts.reconcile(world, "site" if world.random.random() < 0.5 else "doors")


@step(3)
def start_or_end_lockdown(world: World) -> None:
    acts.set_lockdown(world, world.random.random() < 0.35)


@step(2)
def rotate_key(world: World) -> None:
    world.say(f"{world.office.name} makes a new key.")
    check_delivery(world, keys.rotate_key(world.site).delivery)
    if world.random.random() < 0.5:
        world.say(f"{world.office.name} switches to it at once.")
        check_delivery(world, keys.switch_keys(world.site).delivery)


@step(1)
def train_model(world: World) -> None:
    world.say(f"{world.office.name} trains a model, and switches to it at once.")
    check_delivery(world, keys.train_model(world.site).rotation.delivery)
    check_delivery(world, keys.switch_keys(world.site).delivery)


@step(2)
def retire_key(world: World) -> None:
    versions = [each for each, _ in keys.list_keys(world.site) if each.kind == "key"]
    if spare := [each.number for each in versions if each.state in ("old", "next")]:
        acts.retire_key(world, world.random.choice(spare))


@step(0.7)
def add_door(world: World) -> None:
    acts.add_door(world, world.new_name("door"), linked=bool(broker_of(world.site)) and world.random.random() < 0.5)


@step(1)
def remove_door(world: World) -> None:
    if spare := [each.name for each in all_doors(world.site) if each.name not in LASTING_DOORS and not each.removal]:
        acts.remove_door(world, world.random.choice(spare))


@step(2)
def back_up(world: World) -> None:
    path = world.path / world.new_name("backup")
    world.say(f"{world.office.name} writes {path.name}.")
    backup.write_backup(world.site, path, _PASSPHRASE)
    world.backups.append(Backup(path, world.office.knows))


@step(3)
def restore(world: World) -> None:
    """Restore a backup. The copy that was in use is mostly lost, but sometimes it lives on."""
    chosen, former, path = world.random.choice(world.backups), world.office, world.path / world.new_name("site")
    lost = len(world.offices) > 1 or world.random.random() < 0.6
    world.say(f"{chosen.path.name} is restored as {path.name}, and {former.name} {'is lost' if lost else 'lives on'}.")
    world.office = Office(path.name, Site(path), chosen.knew, clock_error=former.clock_error)
    world.offices.append(world.office)
    backup.restore_backup(chosen.path, path, _PASSPHRASE)
    if lost:
        former.site.close()
        world.offices.remove(former)


@step(2)
def copy_site(world: World) -> None:
    if len(world.offices) < 3:
        path = shutil.copytree(world.site.path, world.path / world.new_name("site"))
        world.say(f"The folder of {world.office.name} is copied to {path.name}.")
        world.offices.append(replace(world.office, name=path.name, site=Site(path), heard=dict(world.office.heard)))


@step(2)
def set_office_clock(world: World) -> None:
    words = "right" if world.office.clock_error else world.random.choice(list(_CLOCK_ERRORS)[1:])
    world.say(f"The clock of {world.office.name} is now {words}.")
    world.office.clock_error = _CLOCK_ERRORS[words]


@step(1)
def confirm_clock(world: World) -> None:
    """Vouch for the clock, as people do even when it is wrong."""
    world.say(f"{world.office.name} confirms its clock.")
    sites.confirm_clock(world.site)


@step(1)
def lose_or_set_door_clock(world: World) -> None:
    door = _some_door(world)
    world.say(f"The clock of {door.name} is {'set' if door.clock_lost_at else 'lost'}.")
    if door.clock_lost_at:
        door.clock_lost_at = None
    else:
        door.lose_clock(world.time)


@step(2)
def let_days_pass(world: World) -> None:
    world.say(f"{(days := world.random.choice([1, 3, 10, 40, 200]))} days pass.")
    world.time += days * DAY


@step(4)
def show_cards(world: World) -> None:
    door = _some_door(world)
    for card in world.random.sample(world.cards, min(3, len(world.cards))):
        if door.admitted(card, world.pins[card.person], world.time):
            world.say(f"{card.name} opens {door.name}.")
            door.remember_entry(card)


@step(3)
def status(world: World) -> None:
    world.say(f"{world.office.name} runs status.")
    found = site_status(world.site)
    require_success(found.sync)
    check_status(world, found)


@step(9)
def export_and_walk(world: World) -> None:
    """Take a stick round the doors. The walk may miss any door, and the stick may never come back."""
    stick = world.new_stick() if not world.sticks or world.random.random() < 0.6 else world.random.choice(world.sticks)
    world.say(f"{world.office.name} exports to {stick.path.name}.")
    world.export(stick)
    for door in world.doors.values():
        if world.random.random() < 0.7:
            _visit(world, door, stick)
    if world.random.random() < 0.5:
        _read(world, stick)


@step(3)
def show_old_stick(world: World) -> None:
    if world.sticks:
        _visit(world, _some_door(world), world.random.choice(world.sticks))


@step(3)
def read_old_stick(world: World) -> None:
    if world.sticks:
        _read(world, world.random.choice(world.sticks))


@step(2)
def disconnect_or_reconnect(world: World) -> None:
    if (door := _some_door(world)).linked:
        world.say(f"{door.name} goes {'offline' if door.online else 'online'}.")
        if door.online:
            door.online = False
        else:
            world.broker.reconnect(door)


@step(1.5)
def spoil_or_fix_broker(world: World) -> None:
    if broker_of(world.site):
        world.broker.unreliability = 0 if world.broker.unreliability else 0.4
        world.say(f"The broker {'loses and replays messages' if world.broker.unreliability else 'is sound again'}.")


@step(2)
def replay_bundle(world: World) -> None:
    if (door := _some_door(world)).linked:
        world.say(f"The broker replays an old bundle to {door.name}.")
        world.broker.replay(door)


def some_groups(world: World, least: int = 0) -> frozenset[str]:
    return frozenset(world.random.sample(acts.GROUPS, world.random.randint(least, 3)))


def some_policy(world: World) -> Policy:
    anywhere = frozenset({"everyone"}) if world.random.random() < 0.3 else some_groups(world, least=1)
    return Policy(anywhere, some_groups(world), some_groups(world), some_pin_doors(world))


def some_pin_doors(world: World) -> frozenset[str]:
    return frozenset(name for name in LASTING_DOORS if world.random.random() < 0.4)


def _someone(world: World, preferred: Callable[[Holder], bool] = lambda _: True) -> Holder:
    everyone = all_holders(world.site)
    return world.random.choice(list(filter(preferred, everyone)) or everyone)


def _some_door(world: World) -> WallDoor:
    return world.random.choice(list(world.doors.values()))


def _visit(world: World, door: WallDoor, stick: Stick) -> None:
    world.say(f"{stick.path.name} is taken to {door.name}.")
    world.visit(door, stick)


def _read(world: World, stick: Stick) -> None:
    world.say(f"{world.office.name} runs log on {stick.path.name}.")
    world.read(stick)
