"""What `issue --roster` says and asks."""

import sys
from pathlib import Path

import click

from badgegate_trainer import progress
from badgegate_trainer.cli.telling import count, some, tell_doors, tell_new_groups, tell_problems
from badgegate_trainer.roster.applying import Outcome, apply, revoke_all
from badgegate_trainer.roster.comparing import Differences, compare
from badgegate_trainer.roster.reading import Roster, read_roster
from badgegate_trainer.site.groups import group_bits
from badgegate_trainer.site.holders import Holder, find
from badgegate_trainer.site.site import Site


def open_roster(path: Path, encoding: str | None) -> Roster:
    roster = read_roster(path, encoding)
    for remark in roster.remarks:
        click.echo(remark, err=True)
    return roster


def issue_roster(site: Site, path: Path, encoding: str | None, complete: bool, yes: bool) -> None:
    rows, groups = open_roster(path, encoding).rows, group_bits(site)
    found = compare(site, rows, progress.bar(rows, len(rows), "Reading"))
    outcome = apply(site, found, progress.bar)
    replaced = [holder for each in outcome.issued if (holder := find(site, each)).cutoff]
    _summarise(found, outcome, replaced)
    tell_new_groups(site, groups)
    if outcome.issued:
        click.echo(f"Next: badgegate print {site.path} --new")
    tell_problems(outcome.problems)
    if complete and not all(row.id for row in rows):
        click.echo("No one is revoked while a row has no usable id: it may be anyone's.", err=True)
    elif complete:
        replaced += _offer_to_revoke(site, found.absent, yes)
    tell_doors(site, replaced)
    sys.exit(1 if outcome.problems else 0)


def _summarise(found: Differences, outcome: Outcome, replaced: list[Holder]) -> None:
    figures = {
        "unchanged": len(found.kept) - len(found.regrouped),
        "given other groups without a reprint": outcome.regrouped,
        "drawn again": outcome.redrawn,
        "not done": len(outcome.problems),
    }
    rest = [f"{number:,} {what}" for what, number in figures.items() if number]
    click.echo("; ".join([f"Issued {count(len(outcome.issued), 'card')}", *rest]) + ".")
    if replaced:
        click.echo(f"Their earlier cards are dead, so hand out the new ones:\n{some(replaced)}")
    if found.revoked:
        click.echo(
            f"Passed over, since their cards are revoked (`badgegate reissue` makes a new one):\n{some(found.revoked)}"
        )


def _offer_to_revoke(site: Site, absent: list[Holder], yes: bool) -> list[Holder]:
    if not absent:
        return []
    click.echo(f"Not in the roster:\n{some(absent, most=200)}")
    if not (yes or click.confirm(f"Revoke {count(len(absent), 'card')}?")):
        return []
    revoked = revoke_all(site, absent)
    click.echo(f"Revoked {count(len(revoked), 'card')}.")
    return revoked
