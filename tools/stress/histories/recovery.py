"""The documented steps that bring every door into line after any history, taken at one copy of the site."""

from badgegate_office.operations import sites
from badgegate_office.operations.people import show_person
from badgegate_office.operations.policy import review_differences
from badgegate_office.operations.status import BundleState, Concern, Status, site_status
from badgegate_office.registry.doors import all_doors
from badgegate_office.registry.holders import Holder, State, all_holders, reload
from stress.histories import acts, model
from stress.histories.checks import check_doors, check_entitled_get_in, check_status
from stress.histories.model import Topic
from stress.histories.world import Violation, World

MOST_WALKS = 3


def recover(world: World) -> None:
    world.say(f"The recovery begins at {world.office.name}. All clocks are set, and all links work.")
    _fix_clocks_and_links(world)
    status = _walk_until_up_to_date(world)
    if status.disputes:
        acts.reconcile(world, "site")
    if status.lockdown and not any(model.values(world.office.knows, Topic.LOCKDOWN)):
        _end_lockdown_again(world)
    for holder in all_holders(world.site):
        if holder.name and model.contested(world.office.knows, model.STANDING, world.people[holder.number]):
            _allow_again(world, holder)
    _replace_listed_cards(world)
    _replace_lost_pins(world)
    _add_unknown_doors(world)
    _walk_until_up_to_date(world)
    _check_outcome(world)


def _fix_clocks_and_links(world: World) -> None:
    world.office.clock_error = world.broker.unreliability = 0
    if world.site.clock_is_doubtful():
        sites.confirm_clock(world.site)
    for door in world.doors.values():
        door.clock_lost_at = None
        if not door.online:
            world.broker.reconnect(door)


def _walk_until_up_to_date(world: World) -> Status:
    for walks in range(1, MOST_WALKS + 1):
        world.say(f"{world.office.name} exports, walks to every door, and runs log and status.")
        world.export(stick := world.new_stick())
        for door in world.doors.values():
            world.visit(door, stick)
        world.read(stick)
        check_doors(world)
        check_status(world, status := site_status(world.site))
        if all(each.bundle is BundleState.CURRENT for each in status.doors):
            world.tally[f"(walks until every door was up to date: {walks})"] += 1
            return status
    states = ", ".join(f"{each.door.name} is {each.bundle}" for each in status.doors)
    raise Violation(f"after {MOST_WALKS} walks, {states}")


def _end_lockdown_again(world: World) -> None:
    if not model.contested(world.office.knows, [Topic.LOCKDOWN]):
        raise Violation("a lockdown that was ended is in force again")
    world.tally["(a lockdown had to be ended again)"] += 1
    acts.set_lockdown(world, False)


def _allow_again(world: World, holder: Holder) -> None:
    """Repeat an allowance that was lost because two copies changed one person, and the stricter change stood."""
    person, knows = world.people[holder.number], world.office.knows
    leaves = [each for each in model.values(knows, Topic.LEAVES, person) if each is not None]
    if not all(model.values(knows, Topic.CARD, person)) or any(each <= world.time for each in leaves):
        return
    if holder.state(world.time) is State.REVOKED and not _has_expired(world, holder):
        acts.reissue(world, holder, returning=True)
    if reload(world.site, holder).state(world.time) is not State.REVOKED:
        if holder.suspended and not any(model.values(knows, Topic.SUSPENDED, person)):
            acts.resume(world, holder)
        groups = frozenset.intersection(*model.values(knows, Topic.GROUPS, person))
        if len(model.latest(knows, Topic.GROUPS, person)) > 1 or groups - set(_groups_shown(world, holder)):
            acts.set_groups(world, holder, groups)
    world.tally["(an allowance had to be repeated)"] += world.office.knows != knows


def _groups_shown(world: World, holder: Holder) -> list[str]:
    return show_person(world.site, holder.id).person.groups


def _replace_listed_cards(world: World) -> None:
    concerns = site_status(world.site).concerns
    for holder in (*concerns.get(Concern.UNRECORDED, ()), *concerns.get(Concern.RETIRED, ())):
        person = world.people[holder.number]
        if not all(model.values(world.office.knows, Topic.CARD, person)):
            raise Violation(f"status asks for a new card for {person}, who is revoked")
        world.tally["(status listed someone for a new card)"] += 1
        if not holder.name:
            world.record(Topic.CARD, person, False)
            acts.issue(world, acts.GROUPS, holder.id)
        elif not _has_expired(world, holder):
            acts.reissue(world, holder)


def _has_expired(world: World, holder: Holder) -> bool:
    return bool(holder.card and holder.card.expires <= world.time)


def _replace_lost_pins(world: World) -> None:
    named = {each.holder.number: each.holder for each in review_differences(world.site) if each.holder}
    for number, holder in named.items():
        if not holder.pin and any(model.values(world.office.knows, Topic.PIN, world.people[number])):
            world.tally["(a PIN had to be set again)"] += 1
            acts.set_pin(world, holder)


def _add_unknown_doors(world: World) -> None:
    """Give a new folder to each door that only a lost copy knew of."""
    known = {each.name for each in all_doors(world.site, removed=True)}
    for name in sorted(world.doors.keys() - known):
        world.tally["(a door had to be added again)"] += 1
        del world.doors[name]
        acts.add_door(world, world.new_name("door"), linked=False)


def _check_outcome(world: World) -> None:
    knows = world.office.knows
    for door in world.doors.values():
        if model.about(knows, Topic.REMOVED, door.name):
            if any(door.admitted(card, world.pins[card.person], world.time) for card in world.cards):
                raise Violation(f"{door.name} is removed, and still admits someone")
        else:
            check_entitled_get_in(world, door.now, settled=True)
    for holder in all_holders(world.site):
        if holder.state(world.time) in (State.UNRECORDED, State.RETIRED) and not _has_expired(world, holder):
            raise Violation(f"{world.people[holder.number]} is still without a card")
