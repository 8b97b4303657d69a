"""Printing records as they are read, however many there are: as a table, as CSV or as JSON lines."""

import json
import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain, islice

import click

from badgegate_office.formatting import csv_chunks, printable

_ROWS_AT_ONCE = 500
_WIDEST_COLUMN = 40
"""A longer cell is printed whole, but does not push the other rows apart."""


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print plain columns, which are as wide as the rows so far have needed."""
    widths, remaining = [0] * len(header), (list(map(str, row)) for row in chain([header], rows))
    while page := list(islice(remaining, _ROWS_AT_ONCE)):
        needed = (min(max(map(len, column)), _WIDEST_COLUMN) for column in zip(*page, strict=True))
        widths = [max(pair) for pair in zip(widths, needed, strict=True)]
        line = "  ".join(f"{{:<{width}}}" for width in widths)
        click.echo("\n".join(printable(line.format(*row)).rstrip() for row in page))


def stream_json(records: Iterable[Mapping[str, object]]) -> None:
    """Print one object a line, in ASCII. Empty text is given as null."""
    lines = (json.dumps({key: None if value == "" else value for key, value in each.items()}) for each in records)
    while page := list(islice(lines, _ROWS_AT_ONCE)):
        click.echo("\n".join(page))


@contextmanager
def until_pipe_closes(status: int = 0) -> Iterator[None]:
    """End the command quietly, with this exit status, if its reader goes away as `head` does."""
    try:
        yield
    except BrokenPipeError:
        # Python flushes standard output as it exits, and would complain then.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(status)


def write_csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    for chunk in csv_chunks(header, rows):
        sys.stdout.buffer.write(chunk)
        sys.stdout.buffer.flush()
