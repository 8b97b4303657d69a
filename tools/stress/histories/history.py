"""One history: a small site, some random steps with the checks after each, and then the recovery."""

import tempfile
from collections import Counter
from pathlib import Path

from badgegate_office.operations.links import link_broker
from badgegate_office.operations.sites import create_site
from badgegate_office.registry.holders import all_holders
from badgegate_office.registry.site import Site
from stress.histories import acts, steps
from stress.histories.checks import check_doors, check_status
from stress.histories.model import Policy, Topic
from stress.histories.recovery import recover
from stress.histories.stand_ins import MODEL, replacing, stand_ins
from stress.histories.world import Office, World

STEPS_IN_A_HISTORY = 30
_THEMES = (
    (steps.reissue, steps.revoke, steps.show_cards),
    (steps.change_role, steps.reissue, steps.show_cards, steps.let_days_pass, steps.train_model),
    (steps.suspend, steps.resume, steps.revoke_on_a_date, steps.cancel_leaving),
    (steps.issue, steps.set_groups, steps.change_policy),
    (steps.set_pin, steps.change_policy, steps.start_or_end_lockdown, steps.reconcile),
    (steps.rotate_key, steps.retire_key, steps.reissue),
    (steps.rotate_key, steps.retire_key),
    (steps.add_door, steps.remove_door, steps.revoke),
)
_MISHAPS = (
    (steps.set_office_clock, steps.confirm_clock, steps.lose_or_set_door_clock, steps.let_days_pass),
    (steps.show_old_stick, steps.read_old_stick),
    (steps.disconnect_or_reconnect, steps.spoil_or_fix_broker, steps.replay_bundle),
    (steps.back_up, steps.restore),
)
_MEMORY = Path("/dev/shm")


class FailedHistory(Exception):
    """The message tells the whole history, and the cause is what went wrong at its end."""


def run_history(seed: int, length: int = STEPS_IN_A_HISTORY) -> Counter[str]:
    """Return how often each kind of step and situation came up. Raises FailedHistory."""
    with tempfile.TemporaryDirectory(dir=_MEMORY if _MEMORY.is_dir() else None, prefix="histories-") as folder:
        world = World(Path(folder), seed)
        try:
            with replacing(stand_ins(seed) | world.connections()):
                _set_up(world)
                _diverge(world)
                weights = _weights(world)
                for _ in range(length):
                    _take_step(world, weights)
                recover(world)
        except Exception as error:
            raise FailedHistory("\n".join([f"Seed {seed}:", *world.story, f"Failed: {error}"])) from error
        finally:
            for office in world.offices:
                office.site.close()
    return world.tally


def _set_up(world: World) -> None:
    path, linked = world.path / "site0", world.random.choice([0, 0, 0, 1, 2])
    world.office = Office(path.name, Site(path))
    world.offices.append(world.office)
    world.record(Topic.LOCKDOWN, value=False)
    create_site(path, MODEL).close()
    if linked:
        link_broker(world.site, "broker.invalid")
    acts.add_door(world, "lab", linked=linked == 2)
    acts.edit_policy(world, Policy(frozenset({"everyone"}), pin_doors=steps.some_pin_doors(world)))
    acts.apply_policy(world)
    for _ in range(2):
        acts.issue(world, world.random.sample(acts.GROUPS[:2], 1))
    for holder in all_holders(world.site):
        acts.set_pin(world, holder)
    world.say(f"The doors get their folders, and main is {'linked' if linked else 'for sticks'}.")
    world.export(stick := world.new_stick())
    world.mount("main")
    world.visit(world.doors["lab"], stick)
    steps.back_up(world)


def _diverge(world: World) -> None:
    """Start most histories with two copies or a wrong clock, since most faults need them."""
    for step in (steps.rotate_key, steps.copy_site, steps.set_office_clock):
        if world.random.random() < 0.5:
            step(world)


def _weights(world: World) -> list[float]:
    """Favour one theme and some ways of going wrong, so that a few kinds of step meet in every order."""
    favoured = {*world.random.choice(_THEMES), *world.random.choice(_MISHAPS)}
    usual = (steps.export_and_walk, steps.restore, steps.copy_site)
    return [
        weight * (3 if step in favoured else 1.5 if step in usual else world.random.choice([0, 0, 1]))
        for step, weight in steps.STEPS.items()
    ]


def _take_step(world: World, weights: list[float]) -> None:
    world.time += world.random.choice([1, 60, 3600])
    if world.random.random() < 0.4:
        world.office = world.random.choice(world.offices)
    (step,) = world.random.choices(list(steps.STEPS), weights)
    world.tally[step.__name__.replace("_", " ")] += 1
    step(world)
    check_doors(world)
    check_status(world)
