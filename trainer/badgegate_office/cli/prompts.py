"""The arguments and questions that commands share."""

import os
import sys
from datetime import date
from pathlib import Path

import click

from badgegate.errors import SiteError
from badgegate_office.registry.site import Site

PASSPHRASE, NEW_PASSPHRASE = "BADGEGATE_PASSPHRASE", "BADGEGATE_NEW_PASSPHRASE"
BACKUP_PASSPHRASE = "BADGEGATE_BACKUP_PASSPHRASE"


def _day(text: str) -> date:
    try:
        return date.fromisoformat(text.strip())
    except ValueError:
        raise click.BadParameter(f"{text!r} is not a date in the form year-month-day, such as 2030-05-17") from None


def open_site(path: Path) -> Site:
    return Site.open(path, signing_passphrase)


def query_clock(site: Site) -> Site:
    """Ask about a clock that is far from the site's last change. With no one to ask, it stays in doubt."""
    from badgegate_office.operations.sites import confirm_clock

    if site.clock_is_doubtful() and sys.stdin.isatty() and click.confirm(clock_question(site), err=True):
        confirm_clock(site)
    warn_of_clock(site)
    return site


def clock_question(site: Site) -> str:
    return f"The clock may be wrong: {site.describe_clock()}. Is {site.today()} today's date?"


def warn_of_clock(site: Site) -> None:
    if site.clock_is_doubtful():
        click.echo(
            f"The clock may be wrong: {site.describe_clock()}. Nothing is dated by it, and no card can be issued, "
            f"until you set it or run `badgegate clock {site.path}`.",
            err=True,
        )


def signing_passphrase() -> str:
    return secret("Passphrase of the signing keys", PASSPHRASE)


DAY = click.types.FuncParamType(_day)
DAY.name = "YYYY-MM-DD"
PATH = click.Path(path_type=Path)
site_argument = click.argument(
    "site", type=PATH, callback=lambda context, _, path: context.with_resource(open_site(path))
)
changing_site_argument = click.argument(
    "site", type=PATH, callback=lambda context, _, path: query_clock(context.with_resource(open_site(path)))
)
"""This is for commands that sign something, which first query a doubtful clock."""
id_argument = click.argument("identifier", metavar="ID")
encoding_option = click.option(
    "--encoding", help="The encoding of a CSV roster whose names come out garbled, such as cp1250."
)
photos_option = click.option("--photos", type=PATH, help="A folder of photos that are named by id or by name.")
column_option = click.option(
    "--column", "columns", multiple=True, metavar="HEADING=FIELD", help="Say what a heading means. The site remembers."
)
csv_option = click.option("--csv", "as_csv", is_flag=True, help="Print CSV, for a spreadsheet.")
yes_option = click.option("--yes", is_flag=True, help="Do not ask first.")


def secret(what: str, variable: str | None = None, new: bool = False) -> str:
    """Read a secret from the environment, a hidden prompt or piped input, and never from the command line."""
    if variable and os.environ.get(variable):
        return os.environ[variable]
    if sys.stdin.isatty():
        return str(click.prompt(what, hide_input=True, confirmation_prompt=new, err=True))
    if not (line := sys.stdin.readline().rstrip("\r\n")):
        otherwise = f"set {variable}" if variable else "pipe it in"
        raise SiteError(f"{what}: none was given; type it at a terminal, or {otherwise}")
    return line


def confirm(question: str, yes: bool) -> None:
    if not yes:
        click.confirm(question, abort=True)
