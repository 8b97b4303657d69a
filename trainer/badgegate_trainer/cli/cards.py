"""Commands that make cards."""

import dataclasses
import secrets
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

import click

from badgegate.errors import SiteError
from badgegate_trainer import progress
from badgegate_trainer.cli import asking
from badgegate_trainer.cli.asking import DAY, PATH, encoding_option, site_argument, yes_option
from badgegate_trainer.cli.telling import count, fail_on, some, tell_doors, tell_new_groups
from badgegate_trainer.site import generations
from badgegate_trainer.site.groups import group_bits
from badgegate_trainer.site.holders import (
    Holder,
    State,
    all_holders,
    by_number,
    card_files,
    cards_in_use,
    find,
    look_up,
)
from badgegate_trainer.site.names import group_list, holder_id
from badgegate_trainer.site.site import Site

if TYPE_CHECKING:
    from badgegate.geometry import Box
    from badgegate_trainer.site.issuing import Request

frame_option = click.option(
    "--frame", metavar="LEFT,TOP,WIDTH,HEIGHT", help="The part of the photo to print, in pixels. No face is sought."
)
groups_option = click.option("--groups", help="Separated by commas.")


@click.command()
@site_argument
@click.option("--id", "identifier", help="Your own id for the person, such as a staff number.")
@click.option("--name")
@click.option("--photo", type=PATH)
@click.option("--role")
@click.option("--expires", type=DAY, help="The card's last day. By default, three years from today.")
@groups_option
@frame_option
@click.option("--replace", is_flag=True, help="Revoke whoever has this id, and give it to someone new.")
@click.option("--roster", type=PATH, help="In place of all those: a CSV or xlsx file with a row for each person.")
@click.option("--complete", is_flag=True, help="The roster lists everyone: offer to revoke those who are not in it.")
@encoding_option
@yes_option
def issue(
    site: Site,
    identifier: str | None,
    name: str | None,
    photo: Path | None,
    role: str | None,
    expires: date | None,
    groups: str | None,
    frame: str | None,
    replace: bool,
    roster: Path | None,
    complete: bool,
    encoding: str | None,
    yes: bool,
) -> None:
    """Issue a card, or the cards of a whole roster.

    A card works at once, and any earlier card of that id is dead. A roster has the columns id, name and photo, and
    may have role, expires, groups and frame. Run again, it issues only what has changed.
    """
    from badgegate_trainer.site.issuing import Request

    if roster and not any((identifier, name, photo, role, expires, groups, frame, replace)):
        from badgegate_trainer.cli.roster import issue_roster

        issue_roster(site, roster, encoding, complete, yes)
    elif roster or complete or encoding or identifier is None or name is None or photo is None:
        raise click.UsageError("Give either --id, --name and --photo, or --roster. Their options do not mix.")
    else:
        request = Request(identifier, name, photo, _box(frame), role, expires, group_list(groups))
        _issue_one(site, dataclasses.replace(request, newcomer=replace or _is_reuse(site, request)))


@click.command()
@site_argument
@click.option("--name", required=True)
@click.option("--photo", required=True, type=PATH)
@click.option("--until", type=DAY, help="The last day. By default, today.")
@groups_option
@frame_option
def visitor(site: Site, name: str, photo: Path, until: date | None, groups: str | None, frame: str | None) -> None:
    """Issue a visitor's card, which ends at midnight."""
    from badgegate_trainer.site.issuing import Request

    identifier = f"visitor-{site.today():%Y%m%d}-{secrets.token_hex(4)}"
    _issue_one(site, Request(identifier, name, photo, _box(frame), "Visitor", until, group_list(groups), True))


@click.command()
@site_argument
@click.argument("identifier", metavar="[ID]", required=False)
@click.option("--photo", type=PATH, help="A new photo.")
@click.option("--expires", type=DAY, help="A new last day. By default it stays as it is.")
@frame_option
@click.option("--outdated", is_flag=True, help="In place of an ID: everyone whose card uses an old key or model.")
@yes_option
def reissue(
    site: Site,
    identifier: str | None,
    photo: Path | None,
    expires: date | None,
    frame: str | None,
    outdated: bool,
    yes: bool,
) -> None:
    """Replace a lost card. The old one is dead."""
    from badgegate_trainer.site.issuing import renewal

    if bool(identifier) == outdated or (outdated and (photo or expires)) or (frame and not photo):
        raise click.UsageError("Give an ID, or --outdated by itself. --frame needs --photo.")
    if identifier:
        _issue_one(site, renewal(site, find(site, identifier), photo, _box(frame), expires))
    else:
        _reissue_outdated(site, yes)


@click.command()
@site_argument
@click.argument("identifiers", metavar="[ID]...", nargs=-1)
def redraw(site: Site, identifiers: tuple[str, ...]) -> None:
    """Write the files of working cards again, in the look that site.toml now gives. No card dies."""
    redraw_cards(site, working(site, identifiers) or [holder for holder, _ in cards_in_use(site)])


def working(site: Site, identifiers: tuple[str, ...]) -> list[Holder]:
    """Each once. Raises SiteError if any of them has no working card."""
    holders = list(dict.fromkeys(find(site, each) for each in identifiers))
    if dead := [holder for holder in holders if not holder.in_use(site.now())]:
        raise SiteError(f"the card of {dead[0]} is {dead[0].state(site.now())}; `badgegate reissue` makes a new one")
    return holders


def redraw_cards(site: Site, holders: list[Holder]) -> None:
    from badgegate_trainer.site.card_files import redraw

    problems = [each for each in progress.bar(redraw(site, holders), len(holders), "Drawing cards") if each]
    click.echo(f"Drew {count(len(holders) - len(problems), 'card')}.")
    fail_on(problems)


def _is_reuse(site: Site, request: "Request") -> bool:
    """Whether the id of someone who has gone is passing to someone new. Raises SiteError if they have not gone."""
    from badgegate_trainer.site.issuing import is_someone_else

    before = look_up(site, holder_id(request.id))
    if not (before and is_someone_else(before, request)):
        return False
    if before.in_use(site.now()):
        raise SiteError(f"the id is that of {before}; choose another, or add --replace to kill that card")
    return True


def _issue_one(site: Site, request: "Request") -> None:
    from badgegate_trainer.site.issuing import issue

    before, known = look_up(site, holder_id(request.id)), group_bits(site)
    holder = issue(site, request)
    assert holder.card
    click.echo(f"Issued a card to {holder}, valid until the end of {holder.card.last_day}:")
    click.echo("\n".join(f"  {path}" for path in card_files(site, holder.id)))
    tell_new_groups(site, known)
    if holder.suspended:
        click.echo("The holder is suspended; `badgegate resume` ends that.")
    if holder.leaving:
        click.echo(f"It is revoked from {site.local(holder.leaving):%Y-%m-%d}; `badgegate revoke --cancel` ends that.")
    if holder.cutoff:
        click.echo("The old card also dies at each door that the new one opens.")
        tell_doors(site, [holder])
    elif before and (former := by_number(site, before.number)):
        click.echo(f"The id's former holder is revoked, and is now listed as {former}.")
        tell_doors(site, [former])


def _reissue_outdated(site: Site, yes: bool) -> None:
    from badgegate_trainer.site.issuing import issue_many, renewal

    newest = generations.current(site, "key"), generations.current(site, "model")
    staying = [each for each in all_holders(site) if each.in_use(site.now()) or each.state(site.now()) is State.RETIRED]
    holders = [each for each in staying if each.card and (each.card.key, each.card.model) != newest]
    if not holders:
        click.echo("Every working card uses the current key and model; `badgegate keys` shows any that are waiting.")
        return
    asking.confirm(f"{some(holders)}\nKill {count(len(holders), 'card')}, and make new ones to print?", yes)
    outcomes = progress.bar(
        issue_many(site, [renewal(site, each) for each in holders], holders), len(holders), "Issuing"
    )
    problems = [f"{request.id}: {error}" for request, error in outcomes if error]
    click.echo(f"Issued {count(len(holders) - len(problems), 'card')}. Next: badgegate print {site.path} --new")
    tell_doors(site, [find(site, holder.id) for holder in holders])
    fail_on(problems)


def _box(frame: str | None) -> "Box | None":
    from badgegate_trainer.cards.framing import parse_frame

    return None if frame is None else parse_frame(frame)
