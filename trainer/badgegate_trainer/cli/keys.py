"""Commands about card keys and models."""

from pathlib import Path

import click

from badgegate.errors import SiteError
from badgegate_trainer.cli import asking, news
from badgegate_trainer.cli.asking import site_argument, yes_option
from badgegate_trainer.cli.telling import count, some, table, tell_doors
from badgegate_trainer.site import doors, generations
from badgegate_trainer.site.bundles import changing, publish
from badgegate_trainer.site.generations import Kind
from badgegate_trainer.site.holders import all_holders, cards_in_use
from badgegate_trainer.site.site import Site

_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
_BACK_UP = "Make a new backup: restoring an older one would undo this."


@click.command()
@site_argument
def keys(site: Site) -> None:
    """List the card keys and the models, and how many working cards use each."""
    cards = [card for _, card in cards_in_use(site)]
    rows = [
        (
            f"{each.kind} {each.number}",
            each.state,
            site.local(each.created).date(),
            sum(getattr(card, each.kind) == each.number for card in cards),
            "exposed by a stolen door: reissue its cards, then retire it" * (each.exposed and each.state != "retired"),
        )
        for each in generations.generations(site)
    ]
    table(("", "STATE", "MADE", "CARDS", ""), rows)


@click.command()
@site_argument
@click.option("--photos", type=_FOLDER, help="Portraits of many people, to learn from in place of drawn ones.")
@click.option("--captures", type=_FOLDER, help="From `badgegate-doctor record`, to learn your printer and camera.")
def train(site: Site, photos: Path | None, captures: Path | None) -> None:
    """Train a new model, under a new hash key. Old cards keep working."""
    from badgegate import cose
    from badgegate_trainer import progress
    from badgegate_trainer.cards.photo import photos_in
    from badgegate_trainer.training.captures import read_grains
    from badgegate_trainer.training.train import train

    found = photos_in(photos) if photos else []
    if recorded := read_grains(site, captures) if captures else None:
        click.echo(recorded)
    publish(site)  # Whatever would stop the model being published is found before the wait.
    training = train(cose.new_key(), found, progress=progress.bar, grains=recorded.grains if recorded else ())
    for problem in training.unusable:
        click.echo(f"Left out {problem}", err=True)
    if found and len(training.unusable) == len(found):
        raise SiteError(f"none of the photos in {photos} can be used; the model stays as it was")
    with changing(site):
        number = generations.add_model(site, training.trained)
    _tell_new(site, "model", number)


@click.command("rotate-key")
@site_argument
def rotate_key(site: Site) -> None:
    """Make a new key to sign cards. Old cards keep working."""
    with changing(site):
        number = generations.add_key(site)
    _tell_new(site, "key", number)


@click.command()
@site_argument
def switch(site: Site) -> None:
    """Use the next key and model for new cards now, before every door has confirmed them."""
    with changing(site):
        switched = generations.switch(site, forced=True)
    click.echo("\n".join(f"New cards use {each.kind} {each.number}." for each in switched) or "None is waiting.")
    tell_doors(site)


@click.command()
@site_argument
@click.argument("kind", type=click.Choice(generations.KINDS))
@click.argument("number", type=click.IntRange(1, 255))
@yes_option
def retire(site: Site, kind: Kind, number: int, yes: bool) -> None:
    """Withdraw an old key or model. Every card that uses it stops working."""
    holders = generations.users(site, kind, number)
    if holders and number != generations.current(site, kind):
        asking.confirm(f"{some(holders)}\nStop {count(len(holders), 'working card')} for good?", yes)
    with changing(site):
        generations.retire(site, kind, number)
    click.echo(f"Retired {kind} {number}. {_BACK_UP}")
    stopped = {holder.number for holder in holders}
    tell_doors(site, [holder for holder in all_holders(site) if holder.number in stopped])


@click.command()
@site_argument
@click.argument("door")
@yes_option
def stolen(site: Site, door: str, yes: bool) -> None:
    """Cut off a stolen DOOR, and say what it gave away and which cards need reprinting."""
    name = doors.find_door(site, door).name
    asking.confirm(f"Cut off the unit that was {name}? Its replacement will need the door's folder afresh", yes)
    with changing(site):
        doors.replace_door(site, name)
        generations.expose_models(site)
    holders = [holder for holder, _ in cards_in_use(site)]
    lines = [
        f"The stolen unit can open no later bundle. Its replacement needs {site.door_folder(name).path}.",
        "\nIt held no signing key, name or photo: cards cannot be minted, and revocations hold. It gave away:",
        "- its log (holder numbers and times) and its part of the policy;",
        "- the hash keys, with which someone who has a genuine card can make another face pass on it;",
        "- if it ever asked for PINs, enough to guess those of everyone it admitted. Set new ones.",
        f"\n{count(len(holders), 'card')} to reprint:\n{some(holders, most=50)}",
        f"\n1. badgegate train {site.path}",
        f"2. badgegate export {site.path} STICK, take it to every door, then badgegate log {site.path} STICK",
        f"3. badgegate reissue {site.path} --outdated, then badgegate print {site.path} --new, and hand them out",
        f"4. badgegate retire {site.path} model NUMBER, for each that `badgegate keys` calls exposed, and export again",
        f"\n{_BACK_UP}",
    ]
    click.echo("\n".join(lines))
    news.update_logins(site)


def _tell_new(site: Site, kind: Kind, number: int) -> None:
    waiting = " once every door has confirmed it, or after `badgegate switch`"
    click.echo(f"New cards use {kind} {number}{'' if generations.current(site, kind) == number else waiting}.")
    click.echo(_BACK_UP)
    tell_doors(site)
