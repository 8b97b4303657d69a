"""Commands about one holder, or all, that make no card."""

from collections.abc import Callable
from datetime import date

import click

from badgegate_trainer.cli import asking
from badgegate_trainer.cli.asking import DAY, id_argument, site_argument, yes_option
from badgegate_trainer.cli.telling import table, tell_doors
from badgegate_trainer.site import standing
from badgegate_trainer.site.bundles import changing
from badgegate_trainer.site.doors import all_doors
from badgegate_trainer.site.groups import group_bits, names_in
from badgegate_trainer.site.holders import Holder, all_holders, card_files, find
from badgegate_trainer.site.names import group_list
from badgegate_trainer.site.passages import Selection, entries
from badgegate_trainer.site.site import Site


@click.command("list")
@site_argument
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV, for a spreadsheet.")
def list_holders(site: Site, as_csv: bool) -> None:
    """List everyone who has been given a card.

    NUMBER is what doors log, and what to enter in an access panel.
    """
    from badgegate_trainer.cli.spreadsheet import write_csv

    now, bits = site.now(), group_bits(site)
    rows = [
        (
            each.id,
            each.number,
            each.state(now),
            each.card.last_day if each.card else "",
            ", ".join(names_in(each.groups, bits)),
            each.role,
            each.name,
        )
        for each in all_holders(site)
    ]
    (write_csv if as_csv else table)(("ID", "NUMBER", "STATE", "EXPIRES", "GROUPS", "ROLE", "NAME"), rows)


@click.command()
@site_argument
@id_argument
def show(site: Site, identifier: str) -> None:
    """Show all that the site knows of one person."""
    holder = find(site, identifier)
    card, doors = holder.card, all_doors(site)
    seen = list(entries(site, Selection(holder=holder.number)))[-1:]
    facts = {
        "name": holder.name,
        "role": holder.role,
        "number": holder.number,
        "state": holder.state(site.now()),
        "groups": ", ".join(names_in(holder.groups, group_bits(site))),
        "PIN": "set" if holder.pin else "none",
        "issued": card and f"{site.local(card.issued):%Y-%m-%d %H:%M}, under key {card.key} and model {card.model}",
        "expires": card and f"at the end of {card.last_day}",
        "revoked from": holder.leaving and site.local(holder.leaving).date(),
        "files": ", ".join(str(path) for path in card_files(site, holder.id) if path.exists()),
        "last seen": seen and f"{site.local(seen[0].time):%Y-%m-%d %H:%M} at {seen[0].door}, {seen[0].kind}",
        "old card still opens": ", ".join(door.name for door in doors if door.confirmed < holder.died),
    }
    table(("id", holder.id), [fact for fact in facts.items() if fact[1]])


@click.command()
@site_argument
@id_argument
@click.option("--on", type=DAY, help="The first day on which the card no longer works.")
@click.option("--cancel", is_flag=True, help="Withdraw a date given with --on.")
def revoke(site: Site, identifier: str, on: date | None, cancel: bool) -> None:
    """Kill a person's card, now or from a date."""
    if cancel and on:
        raise click.UsageError("Give --on or --cancel, not both.")
    if cancel:
        click.echo(f"{_change(site, identifier, standing.cancel_leaving)} no longer has a leaving date.")
        tell_doors(site)
        return
    moment = site.midnight(on) if on else 0
    holder = _change(site, identifier, lambda site, holder: standing.revoke_from(site, holder, moment))
    until = "is revoked" if holder.revoked else f"works until the end of {site.local(moment - 1):%A %Y-%m-%d}"
    click.echo(f"The card of {holder} {until}.")
    tell_doors(site, [holder])


@click.command()
@site_argument
@id_argument
def suspend(site: Site, identifier: str) -> None:
    """Stop a person's card until `resume`."""
    click.echo(f"{(holder := _change(site, identifier, standing.suspend))} is suspended.")
    tell_doors(site, [holder])


@click.command()
@site_argument
@id_argument
def resume(site: Site, identifier: str) -> None:
    """End a suspension."""
    click.echo(f"{_change(site, identifier, standing.resume)} is no longer suspended.")
    tell_doors(site)


@click.command()
@site_argument
@id_argument
@click.argument("names", metavar="[GROUP]...", nargs=-1)
@click.option("--none", is_flag=True, help="Take the person out of every group.")
def groups(site: Site, identifier: str, names: tuple[str, ...], none: bool) -> None:
    """Give a person these groups in place of their present ones. The card needs no reprint."""
    if bool(names) == none:
        raise click.UsageError("Name the groups, or give --none.")
    known, wanted = group_bits(site), group_list(",".join(names)) or []
    holder = _change(site, identifier, lambda site, holder: standing.set_groups(site, holder, wanted))
    now = [name if name in known else f"{name} (a new group)" for name in names_in(holder.groups, group_bits(site))]
    click.echo(f"{holder} is in {', '.join(now) or 'no group'}.")
    tell_doors(site)


@click.command()
@site_argument
@id_argument
@click.option("--remove", is_flag=True, help="Take the PIN away.")
def pin(site: Site, identifier: str, remove: bool) -> None:
    """Set a person's PIN. Let them type it themselves."""
    holder, _ = find(site, identifier), site.vault
    digits = None if remove else asking.secret(f"PIN for {holder}", new=True).strip()
    _change(site, identifier, lambda site, holder: standing.set_pin(site, holder, digits))
    click.echo(f"{holder} has {'no' if remove else 'a new'} PIN.")
    tell_doors(site)


@click.command()
@site_argument
@id_argument
@yes_option
def forget(site: Site, identifier: str, yes: bool) -> None:
    """Erase a person's name and photo. Their cards stay dead."""
    asking.confirm(f"Revoke the card of {find(site, identifier)}, and erase their name and photo for good?", yes)
    holder = _change(site, identifier, standing.forget)
    click.echo(f"Only the id {holder.id} is left. Older backups, your roster and your photos still hold the rest.")
    tell_doors(site, [holder])


def _change(site: Site, identifier: str, change: Callable[[Site, Holder], None]) -> Holder:
    """The holder afterwards."""
    find(site, identifier)  # A wrong id is reported before a passphrase is asked for.
    with changing(site):
        change(site, find(site, identifier))
    return find(site, identifier)
