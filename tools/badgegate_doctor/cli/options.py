"""The options that the doctor's commands share."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from badgegate_doctor.hardware import Hardware
from badgegate_door.options import expect_one_camera, frames_option, webcam_option

NEW_FILE = click.Path(dir_okay=False, path_type=Path)
mock_pins_option = click.option("--mock-pins", is_flag=True, help="Drive no real pins.")
seconds_option = click.option(
    "--seconds", type=click.FloatRange(0, 3600), default=20, show_default=True, help="How long to watch."
)


def hardware_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options for cameras and pins, and pass them to the command as `hardware`."""

    @frames_option
    @webcam_option
    @mock_pins_option
    @functools.wraps(command)
    def with_hardware(frames: Path | None, webcam: int | None, mock_pins: bool, **others: Any) -> None:
        expect_one_camera(frames, webcam)
        command(hardware=Hardware(frames, webcam, mock_pins), **others)

    return with_hardware
