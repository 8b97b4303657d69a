"""How the doctor's commands show values and ask questions."""

import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import click


@contextmanager
def live_line() -> Iterator[Callable[[object], None]]:
    """Yield a function that shows a value on one line. Ctrl-C ends the block, and not the command.

    In a terminal the line is rewritten, and elsewhere it is printed whenever it changes.
    """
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
    """Ask a question unless `yes` is set. With no one to answer, the answer is no."""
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
