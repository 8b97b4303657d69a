"""The commands that decide who may pass."""

from typing import Literal

import click

from badgegate_office.cli.output import print_delivery
from badgegate_office.cli.prompts import changing_site_argument
from badgegate_office.registry.site import Site


@click.command()
@changing_site_argument
@click.option("--in-force", is_flag=True, help="Only print the policy that was last applied.")
@click.option("--anyway", is_flag=True, help="Apply it even if that undoes a change that was made in the console.")
def policy(site: Site, in_force: bool, anyway: bool) -> None:
    """Apply policy.toml, and show what each door will do."""
    from badgegate_office.cli.rules import describe_door
    from badgegate_office.operations.policy import apply_policy
    from badgegate_office.operations.policy_edits import applied_text

    if in_force:
        click.echo(applied_text(site), nl=False)
        return
    change = apply_policy(site, anyway)
    click.echo("\n".join(describe_door(site, door) for door in change.doors))
    if change.disputed:
        click.echo(f"Another copy's policy is in force as well. To choose, run `badgegate reconcile {site.path}`.")
    print_delivery(site, change.delivery, restricts=True)


@click.command()
@changing_site_argument
@click.option("--end", is_flag=True, help="End the lockdown.")
def lockdown(site: Site, end: bool) -> None:
    """Shut every door to all but the policy's lockdown_groups. Exit buttons still work."""
    from badgegate_office.operations.policy import set_lockdown

    change = set_lockdown(site, on=not end)
    passing, lacking = ", ".join(change.policy.lockdown_groups), change.delivery.unconfirmed + change.delivery.waiting
    if not change.applied:
        passing = "only the lockdown groups of the policy that it had under release 0.1.0"
    if end:
        click.echo("The lockdown is over at each door that has its new bundle.")
    else:
        click.echo(f"Lockdown: a door that has its new bundle admits {passing or 'no one'}.")
        if lacking:
            click.echo(f"NOT LOCKED DOWN yet: {', '.join(lacking)}.")
    print_delivery(site, change.delivery, restricts=not end)


@click.command()
@changing_site_argument
@click.option("--keep", type=click.Choice(["site", "doors"]), help="Choose whose policy stays, where the two differ.")
def reconcile(site: Site, keep: Literal["site", "doors"] | None) -> None:
    """List what a restored or copied site has learnt from its doors, and settle what needs a person.

    It exits with 1 while there is still something to choose.
    """
    from badgegate_office.cli.rules import describe_door, describe_rules
    from badgegate_office.operations import policy as operations
    from badgegate_office.registry.doors import all_doors

    learnt = operations.review_differences(site)
    click.echo("\n  ".join(["Learnt from the doors:", *map(str, learnt)]) if learnt else "Nothing new has been learnt.")
    if keep and operations.disputes(site):
        change = operations.reconcile(site, keep)
        click.echo("\n".join(describe_door(site, door) for door in change.doors))
        print_delivery(site, change.delivery, restricts=True)
    if not (found := operations.disputes(site)):
        click.echo("There is nothing left to choose.")
        return
    for number, each in enumerate(found.policies):
        click.echo("\nThe doors' policy (--keep doors):" if number else "\nThe site's policy (--keep site):")
        click.echo("\n".join(describe_rules(each, door.name) for door in all_doors(site)))
    if found.doors_with_own_policy:
        click.echo("\n".join(["", *(describe_door(site, name) for name in found.doors_with_own_policy)]))
        click.echo(
            "The site has lost the text of that. Make policy.toml say what you want, apply it, and use --keep site."
        )
    if names := ", ".join(found.doors_with_unknown_bundle):
        click.echo(f"\nThese doors have lost a bundle that this site never saw, and admit no one: {names}.")
        click.echo("Update any other doors first, since they may have the same changes. Otherwise do again whatever")
        click.echo("took access away after the backup, and then use --keep site.")
    raise SystemExit(1)
