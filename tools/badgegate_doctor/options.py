"""What the doctor's commands share: their options, and a line of the terminal that keeps changing."""

import functools
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import click

from badgegate_doctor.hardware import Hardware
from badgegate_door.options import expect_one_camera, frames_option, webcam_option

NEW_FILE = click.Path(dir_okay=False, path_type=Path)
mock_pins_option = click.option("--mock-pins", is_flag=True, help="Drive no real pins.")


def hardware_options(command: Callable[..., None]) -> Callable[..., None]:
    """Gives the command its `hardware`."""

    @frames_option
    @webcam_option
    @mock_pins_option
    @functools.wraps(command)
    def with_hardware(frames: Path | None, webcam: int | None, mock_pins: bool, **others: Any) -> None:
        expect_one_camera(frames, webcam)
        command(hardware=Hardware(frames, webcam, mock_pins), **others)

    return with_hardware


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


def agreed(question: str, yes: bool) -> bool:
    """With no one to answer, the answer is no."""
    with suppress(click.Abort):
        return yes or click.confirm(question)
    click.echo()
    return False
