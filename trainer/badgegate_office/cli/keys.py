"""The commands about card keys and models."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from badgegate_office.cli import prompts
from badgegate_office.cli.listing import table
from badgegate_office.cli.output import first_few, print_delivery, print_new_logins
from badgegate_office.cli.prompts import changing_site_argument, site_argument, yes_option
from badgegate_office.formatting import count
from badgegate_office.registry.keys import KINDS, KeyVersion, Kind
from badgegate_office.registry.site import Site
from badgegate_trainer import progress

if TYPE_CHECKING:
    from badgegate_office.operations.keys import Rotation

_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
_BACK_UP = "Make a new backup."


@click.command()
@site_argument
def keys(site: Site) -> None:
    """List the card keys and the models, and how many working cards use each."""
    from badgegate_office.operations import keys as rotation

    weak = rotation.weak_models(site)
    rows = [
        (
            *(f"{each.kind} {each.number}", each.state, site.local(each.created).date(), cards),
            _remark(each, weak),
        )
        for each, cards in rotation.list_keys(site)
    ]
    table(("", "STATE", "MADE", "CARDS", ""), rows)


@click.command()
@changing_site_argument
@click.option("--photos", type=_FOLDER, help="Learn from these portraits of many people, in place of drawn ones.")
@click.option("--captures", type=_FOLDER, help="Learn your printer and camera from `badgegate-doctor record`.")
def train(site: Site, photos: Path | None, captures: Path | None) -> None:
    """Train a new model, under a new hash key. Old cards keep working."""
    from badgegate_office.operations import keys as rotation

    training = rotation.train_model(site, photos, captures, progress.bar)
    if training.captures:
        click.echo(training.captures)
    for problem in training.unusable_photos:
        click.echo(f"Left out {problem}", err=True)
    _print_rotation(site, training.rotation)


@click.command("rotate-key")
@changing_site_argument
def rotate_key(site: Site) -> None:
    """Make a new key to sign cards. Old cards keep working."""
    from badgegate_office.operations import keys as rotation

    _print_rotation(site, rotation.rotate_key(site))


@click.command()
@changing_site_argument
def switch(site: Site) -> None:
    """Use the next key and model for new cards now, before every door has confirmed them."""
    from badgegate_office.operations import keys as rotation

    change = rotation.switch_keys(site)
    lines = [f"New cards use {each.kind} {each.number}." for each in change.switched]
    click.echo("\n".join(lines) or "No key or model is waiting.")
    print_delivery(site, change.delivery)


@click.command()
@changing_site_argument
@click.argument("kind", type=click.Choice(KINDS))
@click.argument("number", type=click.IntRange(1, 255))
@yes_option
def retire(site: Site, kind: Kind, number: int, yes: bool) -> None:
    """Withdraw an old key or model. Every card that uses it stops working."""
    from badgegate_office.operations import keys as rotation

    if holders := rotation.stopped_by_retiring(site, kind, number):
        prompts.confirm(f"{first_few(holders)}\nStop {count(len(holders), 'working card')} for good?", yes)
    change = rotation.retire(site, kind, number)
    click.echo(f"Retired {kind} {number}. {_BACK_UP}")
    print_delivery(site, change.delivery, restricts=True)


@click.command()
@changing_site_argument
@click.argument("door")
@yes_option
def stolen(site: Site, door: str, yes: bool) -> None:
    """Cut off a stolen DOOR, and say what it gave away and which cards need reprinting."""
    from badgegate_office.operations import doors
    from badgegate_office.registry import state
    from badgegate_office.registry.doors import find_door

    name = find_door(site, door).name
    if state.read(site).unaware:
        click.echo(
            "This site has heard from no door since it was restored. Update a door that you still have first, or "
            "the site can never learn who was stopped after the backup, and the new unit will admit them.",
            err=True,
        )
    prompts.confirm(f"Cut off the unit that was {name}? Its replacement will need a new copy of the door's folder", yes)
    change = doors.report_stolen(site, name)
    lines = [
        f"The stolen unit can open no later bundle. Its replacement needs {change.folder.path}.",
        "\nIt held no signing key, name or photo: cards cannot be minted, and revocations hold. It gave away:",
        "- its log (holder numbers and times) and its part of the policy;",
        "- the hash keys, with which someone who has a genuine card can make another face pass on it;",
        "- if it ever asked for PINs, enough to guess those of everyone it admitted. Set new ones.",
        f"\n{count(len(change.to_reprint), 'card')} to reprint:\n{first_few(change.to_reprint, most=50)}",
        f"\n1. badgegate train {site.path}",
        f"2. badgegate export {site.path} STICK, take it to every door, then badgegate log {site.path} STICK",
        f"3. badgegate reissue {site.path} --outdated, then badgegate print {site.path} --new, and hand them out",
        f"4. badgegate retire {site.path} model NUMBER, for each that `badgegate keys` calls exposed, and export again",
        f"\n{_BACK_UP}",
    ]
    click.echo("\n".join(lines))
    print_new_logins(site, change.new_logins)


def _remark(version: KeyVersion, weak_models: set[int]) -> str:
    flaws = {
        "exposed by a stolen door": version.exposed and version.state != "retired",
        "checks neither tone nor colour": version.kind == "model" and version.number in weak_models,
    }
    found = ", and ".join(flaw for flaw, present in flaws.items() if present)
    first = "train another, " if version.state == "current" else ""
    return found and f"{found}: {first}reissue its cards, then retire it"


def _print_rotation(site: Site, change: "Rotation") -> None:
    when = "" if change.in_use else " once every door has confirmed it, or after `badgegate switch`"
    click.echo(f"New cards use {change.kind} {change.number}{when}.\n{_BACK_UP}")
    print_delivery(site, change.delivery)
