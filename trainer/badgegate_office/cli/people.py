"""The commands about people that make no card."""

from datetime import date

import click

from badgegate_office.cli import prompts
from badgegate_office.cli.listing import table, write_csv
from badgegate_office.cli.output import print_delivery, print_new_groups
from badgegate_office.cli.prompts import DAY, changing_site_argument, csv_option, id_argument, site_argument, yes_option
from badgegate_office.config.names import group_list
from badgegate_office.registry.site import Site


@click.command("list")
@site_argument
@csv_option
def list_holders(site: Site, as_csv: bool) -> None:
    """List everyone who has been given a card.

    NUMBER is what doors log, and what to enter in an access panel.
    """
    from badgegate_office.operations import people

    rows = [
        (
            *(each.holder.id, each.holder.number, each.state, each.holder.card.last_day if each.holder.card else ""),
            *(", ".join(each.groups), each.holder.role, each.holder.name),
        )
        for each in people.list_people(site)
    ]
    (write_csv if as_csv else table)(("ID", "NUMBER", "STATE", "EXPIRES", "GROUPS", "ROLE", "NAME"), rows)


@click.command()
@site_argument
@id_argument
def show(site: Site, identifier: str) -> None:
    """Show all that the site knows of one person."""
    from badgegate_office.operations import people

    details = people.show_person(site, identifier)
    holder, card, seen = details.person.holder, details.person.holder.card, details.last_seen
    facts = {
        "name": holder.name,
        "role": holder.role,
        "number": holder.number,
        "state": details.person.state,
        "groups": ", ".join(details.person.groups),
        "PIN": "set" if holder.pin else "none",
        "issued": card and f"{site.local(card.made):%Y-%m-%d %H:%M}, under key {card.key} and model {card.model}",
        "host": holder.host,
        "starts": card and card.first_day,
        "expires": card and f"at the end of {card.last_day}",
        "revoked from": holder.leaves and site.local(holder.leaves).date(),
        "files": ", ".join(map(str, details.files)),
        "last seen": seen and f"{site.local(seen.time):%Y-%m-%d %H:%M} at {seen.door}, {seen.kind}",
        "old card ends": holder.handover_ends > site.now() and f"by {site.local(holder.handover_ends):%Y-%m-%d %H:%M}",
        "old card still opens": ", ".join(details.still_accepted_by),
    }
    table(("id", holder.id), [fact for fact in facts.items() if fact[1]])


@click.command()
@changing_site_argument
@id_argument
@click.option("--on", type=DAY, help="The first day on which the card no longer works.")
@click.option("--cancel", is_flag=True, help="Withdraw a date that was given with --on.")
def revoke(site: Site, identifier: str, on: date | None, cancel: bool) -> None:
    """Revoke a person's card, now or from a date."""
    from badgegate_office.operations import people

    if cancel and on:
        raise click.UsageError("Give --on or --cancel, not both.")
    change = people.cancel_leaving(site, identifier) if cancel else people.revoke(site, identifier, on)
    if cancel:
        click.echo(f"{change.holder} no longer has a leaving date.")
    elif change.holder.revoked or not change.holder.leaves:
        click.echo(f"The card of {change.holder} is revoked.")
    else:
        last_day = site.local(change.holder.leaves - 1)
        click.echo(f"The card of {change.holder} works until the end of {last_day:%A %Y-%m-%d}.")
    print_delivery(site, change.delivery, restricts=not cancel)


@click.command()
@changing_site_argument
@id_argument
def suspend(site: Site, identifier: str) -> None:
    """Stop a person's card until `resume`."""
    from badgegate_office.operations import people

    change = people.suspend(site, identifier)
    click.echo(f"{change.holder} is suspended.")
    print_delivery(site, change.delivery, restricts=True)


@click.command()
@changing_site_argument
@id_argument
def resume(site: Site, identifier: str) -> None:
    """End a suspension."""
    from badgegate_office.operations import people

    change = people.resume(site, identifier)
    click.echo(f"{change.holder} is no longer suspended.")
    print_delivery(site, change.delivery)


@click.command()
@changing_site_argument
@id_argument
@click.argument("names", metavar="[GROUP]...", nargs=-1)
@click.option("--none", is_flag=True, help="Take the person out of every group.")
def groups(site: Site, identifier: str, names: tuple[str, ...], none: bool) -> None:
    """Give a person these groups in place of their present ones. The card needs no reprint."""
    from badgegate_office.operations import people

    if bool(names) == none:
        raise click.UsageError("Name the groups, or give --none.")
    change = people.set_groups(site, identifier, group_list(",".join(names)) or [])
    click.echo(f"{change.holder} is in {', '.join(change.groups) or 'no group'}.")
    print_new_groups(change.new_groups)
    print_delivery(site, change.delivery, restricts=True)


@click.command()
@changing_site_argument
@id_argument
@click.option("--remove", is_flag=True, help="Take the PIN away.")
def pin(site: Site, identifier: str, remove: bool) -> None:
    """Set a person's PIN. Let them type it themselves."""
    from badgegate_office.operations import people

    holder = people.show_person(site, identifier).person.holder
    site.require_keys()
    digits = None if remove else prompts.secret(f"PIN for {holder}", new=True).strip()
    change = people.set_pin(site, identifier, digits)
    click.echo(f"{change.holder} has {'no' if remove else 'a new'} PIN.")
    print_delivery(site, change.delivery, restricts=True)


@click.command()
@changing_site_argument
@id_argument
@yes_option
def forget(site: Site, identifier: str, yes: bool) -> None:
    """Revoke a person's card, and erase their name and photo."""
    from badgegate_office.operations import people

    holder = people.show_person(site, identifier).person.holder
    prompts.confirm(f"Revoke the card of {holder}, and erase their name and photo for good?", yes)
    change = people.forget(site, identifier)
    click.echo(f"Only the id {holder.id} is left. Older backups, your roster and your photos still hold the rest.")
    print_delivery(site, change.delivery, restricts=True)
