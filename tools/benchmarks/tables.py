"""This prints tables in Markdown, as the pages of measurements have them."""

from collections.abc import Iterable, Sequence

import click


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    click.echo()
    for row in (header, ["---"] * len(header), *rows):
        click.echo(f"| {' | '.join(map(str, row))} |")
