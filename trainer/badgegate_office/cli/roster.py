"""What `issue --roster` prints and asks."""

import sys
from collections.abc import Sequence
from datetime import date
from pathlib import Path

import click

from badgegate_office.cli.output import first_few, print_delivery, print_new_groups, print_problems
from badgegate_office.formatting import count
from badgegate_office.issuing.card_files import Problem
from badgegate_office.operations.people import revoke_many
from badgegate_office.operations.roster import Report, import_roster, preview_roster, read_roster
from badgegate_office.registry.site import Site
from badgegate_office.registry.statuses import HANDOVER_DAYS
from badgegate_office.roster.columns import parse_choice
from badgegate_office.roster.reading import Roster
from badgegate_trainer import progress


def open_roster(site: Site, path: Path, encoding: str | None, photos: Path | None, columns: Sequence[str]) -> Roster:
    roster = read_roster(site, path, encoding, photos, dict(map(parse_choice, columns)))
    for remark in roster.remarks:
        click.echo(remark, err=True)
    return roster


def dry_run(site: Site, roster: Roster, overrule: bool, complete: bool) -> None:
    report = preview_roster(site, roster, overrule, progress.bar)
    _print_report(report, f"Nothing was changed. This would issue {count(report.cards, 'card')}")
    if complete:
        _print_absent(report)
    sys.exit(1 if report.failures else 0)


def issue_roster(site: Site, roster: Roster, overrule: bool, complete: bool, yes: bool) -> None:
    imported = import_roster(site, roster, overrule, progress.bar)
    report, delivery = imported.report, imported.delivery
    _print_report(report, f"Issued {count(report.cards, 'card')}", imported.redrawn)
    print_problems(imported.undrawn)
    if any(each.card and each.holder and (each.card.first_day or date.min) <= site.today() for each in report.changes):
        click.echo(f"An old card works until the new one is first used, or for {HANDOVER_DAYS} days.")
    if report.cards:
        click.echo(f"Next: badgegate print {site.path} --new")
    if complete:
        _print_absent(report)
        if report.absent and (yes or click.confirm(f"Revoke {count(len(report.absent), 'card')}?")):
            delivery = revoke_many(site, report.absent).delivery
            click.echo(f"Revoked {count(len(report.absent), 'card')}.")
    print_delivery(site, delivery, restricts=True)
    sys.exit(1 if report.failures or imported.undrawn else 0)


def _print_report(report: Report, outcome: str, redrawn: int = 0) -> None:
    _print_list("Changes:", report.changes)
    _print_list("Conflicts, in which the office's change stands (--overrule lets the roster win):", report.conflicts)
    _print_list("Given no card, since they have left or are disabled:", report.left, most=10)
    _print_list(
        "Skipped, since their cards are revoked (`badgegate reissue` makes a new one):", report.skipped, most=10
    )
    print_new_groups(report.new_groups)
    print_problems([Problem(str(row), error) for row, error in report.failures])
    figures = {
        "unchanged": report.unchanged,
        "changed without a reprint": len(report.changes) - report.cards,
        "drawn again": redrawn,
        "not done": len(report.failures),
    }
    click.echo("; ".join([outcome, *(f"{number:,} {what}" for what, number in figures.items() if number)]) + ".")


def _print_absent(report: Report) -> None:
    if report.absent is None:
        click.echo("No one is revoked while a row has no usable id: it may be anyone's.", err=True)
    _print_list("Not in the roster:", report.absent or [])


def _print_list(title: str, items: Sequence[object], most: int | None = None) -> None:
    if items:
        click.echo(f"{title}\n{first_few(items, most or len(items))}")
