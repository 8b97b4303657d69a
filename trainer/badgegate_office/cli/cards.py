"""The commands that make cards."""

from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

import click

from badgegate_office.cli import prompts
from badgegate_office.cli.output import fail_on, first_few, print_delivery, print_new_groups, print_problems
from badgegate_office.cli.prompts import (
    DAY,
    PATH,
    changing_site_argument,
    column_option,
    encoding_option,
    photos_option,
    site_argument,
    yes_option,
)
from badgegate_office.config.names import group_list
from badgegate_office.formatting import count
from badgegate_office.registry.site import Site
from badgegate_trainer import progress

if TYPE_CHECKING:
    from badgegate.vision.geometry import Box
    from badgegate_office.operations.cards import Issued

frame_option = click.option(
    "--frame", metavar="LEFT,TOP,WIDTH,HEIGHT", help="The part of the photo to print, in pixels. No face is sought."
)
returning_option = click.option("--returning", is_flag=True, help="Withdraw a leaving date that has passed.")
starts_option = click.option("--starts", type=DAY, help="The card's first day. The default is today.")
groups_option = click.option("--groups", help="The person's groups, separated by commas.")


@click.command()
@changing_site_argument
@click.option("--id", "identifier", help="Your own id for the person, such as a staff number.")
@click.option("--name", help="The name to print.")
@click.option("--photo", type=PATH, help="A photo of the person.")
@click.option("--role", help="The role to print, such as Teacher.")
@starts_option
@click.option("--expires", type=DAY, help="The card's last day. A first card lasts three years.")
@groups_option
@frame_option
@click.option("--replace", is_flag=True, help="Revoke whoever has this id, and give it to someone new.")
@click.option("--roster", type=PATH, help="Read everyone from a CSV or xlsx file, in place of the options above.")
@photos_option
@column_option
@click.option("--dry-run", is_flag=True, help="List what the roster would change, and change nothing.")
@click.option("--overrule", is_flag=True, help="Let the roster undo the office's own changes.")
@click.option("--complete", is_flag=True, help="Offer to revoke those who are not in the roster.")
@returning_option
@encoding_option
@yes_option
def issue(
    site: Site,
    identifier: str | None,
    name: str | None,
    photo: Path | None,
    role: str | None,
    starts: date | None,
    expires: date | None,
    groups: str | None,
    frame: str | None,
    replace: bool,
    roster: Path | None,
    photos: Path | None,
    columns: tuple[str, ...],
    dry_run: bool,
    overrule: bool,
    complete: bool,
    returning: bool,
    encoding: str | None,
    yes: bool,
) -> None:
    """Issue a card, or the cards of a whole roster.

    An earlier card of that id works until the new one is first used, or for two weeks. For a lost card, use `reissue`.
    A roster needs ids and names, under the headings that HR systems give them. Run again, it changes only what has
    changed in the roster.
    """
    from badgegate_office.issuing.request import Request
    from badgegate_office.operations import cards

    if roster and not any((identifier, name, photo, role, starts, expires, groups, frame, replace, returning)):
        from badgegate_office.cli import roster as rosters

        rows = rosters.open_roster(site, roster, encoding, photos, columns)
        if dry_run:
            rosters.dry_run(site, rows, overrule, complete)
        else:
            rosters.issue_roster(site, rows, overrule, complete, yes)
    elif (
        any((roster, photos, columns, dry_run, overrule, complete, encoding))
        or identifier is None
        or name is None
        or photo is None
    ):
        raise click.UsageError("Give either --id, --name and --photo, or --roster. Their options do not mix.")
    else:
        request = Request(
            identifier,
            name,
            photo,
            _box(frame),
            role,
            expires,
            group_list(groups),
            newcomer=replace,
            returning=returning,
            first_day=starts,
        )
        _print_issued(site, cards.issue(site, request))


@click.command()
@changing_site_argument
@click.option("--name", required=True, help="The name to print.")
@click.option("--photo", required=True, type=PATH, help="A photo of the visitor.")
@click.option("--host", help="Whom the visitor has come to see.")
@starts_option
@click.option("--until", type=DAY, help="The last day. The default is the first.")
@groups_option
@frame_option
def visitor(
    site: Site,
    name: str,
    photo: Path,
    host: str | None,
    starts: date | None,
    until: date | None,
    groups: str | None,
    frame: str | None,
) -> None:
    """Issue a visitor's card, which ends at midnight."""
    from badgegate_office.operations import cards

    _print_issued(site, cards.issue_visitor(site, name, photo, _box(frame), until, group_list(groups), host, starts))


@click.command()
@changing_site_argument
@click.argument("identifier", metavar="[ID]", required=False)
@click.option("--photo", type=PATH, help="A new photo.")
@click.option("--expires", type=DAY, help="A new last day. By default it stays as it is.")
@frame_option
@click.option("--outdated", is_flag=True, help="Replace every card that uses an old key or model.")
@returning_option
@yes_option
def reissue(
    site: Site,
    identifier: str | None,
    photo: Path | None,
    expires: date | None,
    frame: str | None,
    outdated: bool,
    returning: bool,
    yes: bool,
) -> None:
    """Replace a lost card. The old one is revoked."""
    from badgegate_office.operations import cards

    if bool(identifier) == outdated or (outdated and (photo or expires or returning)) or (frame and not photo):
        raise click.UsageError("Give an ID, or --outdated by itself. --frame needs --photo.")
    if identifier:
        _print_issued(site, cards.reissue(site, identifier, photo, _box(frame), expires, returning))
    else:
        _reissue_outdated(site, yes)


@click.command()
@site_argument
@click.argument("identifiers", metavar="[ID]...", nargs=-1)
def redraw(site: Site, identifiers: tuple[str, ...]) -> None:
    """Write the files of working cards again, in the design that site.toml now gives. No card is revoked."""
    from badgegate_office.operations import cards

    redrawn = cards.redraw(site, identifiers, progress.bar)
    click.echo(f"Drew {count(redrawn.count, 'card')}.")
    fail_on(redrawn.problems)


def _print_issued(site: Site, issued: "Issued") -> None:
    holder = issued.holder
    assert holder.card
    starts = f"from {holder.card.first_day} " if holder.card.first_day else ""
    done = (
        f"Issued a card to {holder}" if issued.is_new else f"A new card would look the same, so {holder} keeps theirs"
    )
    click.echo(f"{done}, valid {starts}until the end of {holder.card.last_day}:")
    click.echo("\n".join(f"  {path}" for path in issued.files))
    print_new_groups(issued.new_groups)
    if holder.suspended:
        click.echo("The holder is suspended; `badgegate resume` ends that.")
    if holder.leaves:
        click.echo(f"It is revoked from {site.local(holder.leaves):%Y-%m-%d}; `badgegate revoke --cancel` ends that.")
    if not issued.is_new:
        click.echo("If it is lost, use `badgegate reissue`.")
    elif issued.former_holder:
        click.echo(f"The id's former holder is revoked, and is now listed as {issued.former_holder}.")
    elif holder.successor:
        ends = f"{site.local(holder.handover_ends):%Y-%m-%d}"
        click.echo(f"The old card works until this one is first used, or until {ends}. If it is lost, use `reissue`.")
    elif holder.exact:
        click.echo("The new card may not open a door until that door has its new bundle.")
    elif holder.cutoff:
        click.echo("The old card is also revoked at each door that the new one opens.")
    if issued.delivery:
        print_delivery(site, issued.delivery, restricts=holder.cutoff > 0 or issued.former_holder is not None)


def _reissue_outdated(site: Site, yes: bool) -> None:
    from badgegate_office.operations import cards
    from badgegate_office.registry.broker import broker_of

    if not (holders := cards.outdated_holders(site)):
        click.echo("Everyone's latest card uses the current key and model; `badgegate keys` shows the others.")
        return
    warning = "Linked doors will refuse them at once. " if broker_of(site) else ""
    question = f"Revoke {count(len(holders), 'card')}, and make new ones to print?"
    prompts.confirm(f"{first_few(holders)}\n{warning}{question}", yes)
    reissued = cards.reissue_many(site, holders, progress.bar)
    click.echo(f"Issued {count(reissued.count, 'card')}. Next: badgegate print {site.path} --new")
    print_problems(reissued.problems)
    print_delivery(site, reissued.delivery, restricts=True)
    raise SystemExit(1 if reissued.problems else 0)


def _box(frame: str | None) -> "Box | None":
    from badgegate_trainer.photos.framing import parse_frame

    return None if frame is None else parse_frame(frame)
