"""How the doctor's commands show values and ask questions."""

import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import click


@contextmanager
def live_line() -> Iterator[Callable[[object], None]]:
    """Rewritten in a terminal, and elsewhere printed when it changes. Ctrl-C ends the block, and not the command."""
    last, terminal = "", sys.stdout.isatty()

    def show(value: object) -> None:
        nonlocal last
        if (text := str(value)) != last:
            last = text
            click.echo(
                f"\r{text[: shutil.get_terminal_size().columns - 1]}\x1b[K" if terminal else text, nl=not terminal
            )

    try:
        with suppress(KeyboardInterrupt):
            yield show
    finally:
        if terminal and last:
            click.echo()


def confirm(question: str, yes: bool) -> bool:
    """With no one to answer, the answer is no."""
    with suppress(click.Abort):
        return yes or click.confirm(question)
    click.echo()
    return False


def as_text(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return ", ".join(map(str, value))
    return "not measured" if value is None else str(value)
