"""What several commands print."""

import sys
from collections.abc import Collection, Iterable, Sequence

import click

from badgegate_trainer.cli.news import reach_doors
from badgegate_trainer.site.doors import all_doors
from badgegate_trainer.site.groups import group_bits
from badgegate_trainer.site.holders import Holder
from badgegate_trainer.site.site import Site


def tell_doors(site: Site, restricted: Sequence[Holder] = ()) -> None:
    """After a change: which doors lack their latest bundle, and which of them would still admit these holders."""
    called, _ = reach_doors(site)
    doors = all_doors(site)
    if confirmed := [door.name for door in doors if door.name in called and not door.behind]:
        click.echo(f"Confirmed by {'every door' if len(confirmed) == len(doors) else ', '.join(confirmed)}.")
    died = max((holder.died for holder in restricted), default=0)
    if lax := [door.name for door in doors if door.confirmed < died]:
        click.echo(f"Doors that still accept the old {'cards' if len(restricted) > 1 else 'card'}: {', '.join(lax)}.")
    if silent := [door.name for door in doors if door.behind and door.name in called]:
        click.echo(f"Not confirmed by {', '.join(silent)}. Ask again with `badgegate status {site.path}`.")
    if behind := [door.name for door in doors if door.behind and door.name not in called]:
        click.echo(f"Doors that need their new bundle: {', '.join(behind)}. Use `badgegate export {site.path} STICK`.")


def tell_new_groups(site: Site, known: Collection[str]) -> None:
    """So that a misspelt one is noticed."""
    if new := [name for name in group_bits(site) if name not in known]:
        click.echo(f"New groups: {', '.join(new)}. policy.toml says which doors they open.")


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Plain columns; rich takes seconds over thousands of rows. Names go last, where their width cannot matter."""
    cells = [header, *([_printable(str(cell)) for cell in row] for row in rows)]
    line = "  ".join(f"{{:<{max(map(len, column))}}}" for column in zip(*cells, strict=True))
    click.echo("\n".join(line.format(*row).rstrip() for row in cells))


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def some(holders: Sequence[object], most: int = 10) -> str:
    """An indented line for each of the first few."""
    rest = [f"and {len(holders) - most:,} more"] if len(holders) > most else []
    return "\n".join(f"  {each}" for each in [*holders[:most], *rest])


def fail_on(problems: Sequence[str]) -> None:
    """The rest of the work is done, so the status is 1, and not the 2 of a command that could not run."""
    if problems:
        tell_problems(problems)
        sys.exit(1)


def tell_problems(problems: Sequence[str]) -> None:
    for problem in problems:
        click.echo(_printable(problem), err=True)


def _printable(text: str) -> str:
    """A door's report must not be able to steer the terminal."""
    return (
        text if text.isprintable() else "".join(" " if each < " " or "\x7f" <= each < "\xa0" else each for each in text)
    )
