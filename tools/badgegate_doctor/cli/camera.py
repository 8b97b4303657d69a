"""The commands that need the door's camera to themselves: `aim`, `lamp` and `record`."""

import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click
from msgspec.structs import replace

from badgegate.errors import HardwareError
from badgegate_doctor.cli.options import NEW_FILE, hardware_options, mock_pins_option, seconds_option
from badgegate_doctor.cli.output import confirm, live_line
from badgegate_doctor.hardware import Hardware
from badgegate_door.options import door_argument, webcam_option
from badgegate_host import files
from badgegate_host.config import CameraConfig
from badgegate_host.folder import DoorFolder

if TYPE_CHECKING:
    from badgegate.arrays import Colour, Grey
    from badgegate_doctor.camera.aim import Lens, Reading
    from badgegate_doctor.camera.preview import Preview
    from badgegate_door.hardware.camera import Camera

_FAST_FRAME_RATE = 50
_REFRESH_SECONDS = 0.15
_COPY_TO_SITE = "Put the same in SITE/doors/NAME/door.toml, so that a new SD card starts with it."


@click.command("aim")
@door_argument
@hardware_options
@seconds_option
@click.option("--keep-frame", type=NEW_FILE, help="Save the last frame with a card as a PNG, for `explain`.")
@click.option("--yes", is_flag=True, help="Save the best settings without asking.")
def aim_camera(door: DoorFolder, hardware: Hardware, seconds: float, keep_frame: Path | None, yes: bool) -> None:
    """Show live what the camera makes of a card, and find its best settings. Stop the service first."""
    from badgegate_doctor.camera import aim
    from badgegate_doctor.camera.preview import Preview

    if keep_frame and keep_frame.suffix.lower() != ".png":
        raise click.BadParameter("name a .png file", param_hint="--keep-frame")
    config, preview, best = door.config(), Preview(door), dict[str, float]()
    with hardware.camera(config, lit=True) as camera:
        click.echo("Hold a working card where people will hold theirs. Ctrl-C moves on.")
        readings, frame = _show_readings(camera, preview, seconds)
        if keep_frame and frame is not None:
            _save_frame(frame, keep_frame)
        if isinstance(camera, aim.Lens) and camera.can_focus:
            best |= _sweep(camera, preview)
        elif not any(each.focus for each in readings):
            raise HardwareError(f"no card was seen{f' ({readings[-1]})' if readings else ''}")
        else:
            click.echo("This camera's focus cannot be swept. If its lens turns, turn it for the most sharpness.")
    if hardware.webcam is None:  # A webcam sets its own.
        best["exposure_ev"] = aim.best_exposure(readings, config.camera.exposure_ev)
    if not (changes := {name: value for name, value in best.items() if value != getattr(config.camera, name)}):
        click.echo("door.toml needs no change.")
    elif confirm(f"Save {' and '.join(f'{name} = {value:g}' for name, value in changes.items())} to door.toml?", yes):
        door.edit_config("camera", changes)
        click.echo(f"Saved {', '.join(changes)}. {_COPY_TO_SITE}")


@click.command()
@door_argument
@webcam_option
@mock_pins_option
@seconds_option
@click.option("--off", is_flag=True, help="Turn the check off, and measure nothing.")
@click.option("--yes", is_flag=True, help="Turn the check on without asking, if the lamp is good enough.")
def lamp(door: DoorFolder, webcam: int | None, mock_pins: bool, seconds: float, off: bool, yes: bool) -> None:
    """Set DOOR up to refuse cards that are shown on a screen. Stop the service first.

    This flashes the lamp at a printed card, and says whether it is strong enough. Exits 1 if it is not.
    """
    from badgegate_doctor.camera.lamp import AMPLE_GAIN, commission
    from badgegate_doctor.camera.preview import Preview

    if off:
        door.edit_config("screen_check", None)
        click.echo("The check is off, so a photo of a card on a phone opens this door.")
        return
    if (config := door.config()).outputs.lamp is None:
        raise HardwareError("this door has no lamp; wire one, and name its pin under [outputs] in door.toml")
    hardware, frame_rate = Hardware(None, webcam, mock_pins), config.camera.frame_rate
    if hardware.own_camera and frame_rate == CameraConfig().frame_rate:
        frame_rate = config.camera.mains_hz or _FAST_FRAME_RATE  # In step with the mains, flicker stands still.
    faster = replace(config, camera=replace(config.camera, frame_rate=frame_rate))
    with hardware.pins(config) as wired, hardware.camera(faster) as camera:
        click.echo("Hold a printed card still, where people will hold theirs. The lamp will flash for some seconds.")
        found = commission(camera, partial(wired.set, "lamp"), Preview(door), seconds)
    click.echo(f"The lamp gives {found.gain:.0%} of the light on the card, and needs to give {AMPLE_GAIN:.0%}.")
    if found.problem:
        click.echo(f"door.toml was not changed: {found.problem}.")
        sys.exit(1)
    click.echo(f"It shows {found.delay:g} frames late, so the check adds {found.added_seconds(frame_rate):.2f} s.")
    if confirm("Turn the check on? The lamp then stays lit.", yes):
        door.edit_config("camera", {"frame_rate": frame_rate})
        door.edit_config("screen_check", {"delay_frames": found.delay})
        click.echo(f"Saved frame_rate and [screen_check]. {_COPY_TO_SITE}")


@click.command()
@door_argument
@hardware_options
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default="captures",
    show_default=True,
    help="The folder to save them in.",
)
@click.option("--count", type=click.IntRange(1), default=100, show_default=True, help="Stop after this many.")
@click.option(
    "--per-card", type=click.IntRange(1), default=5, show_default=True, help="Save at most this many of each card."
)
def record(door: DoorFolder, hardware: Hardware, out: Path, count: int, per_card: int) -> None:
    """Save captures of working cards, for `badgegate train --captures`. Stop the service first.

    They show faces, so they are encrypted: only this door and its site can read them.
    """
    from badgegate_doctor.camera.preview import watch
    from badgegate_doctor.camera.record import PAUSE_SECONDS, Tally, record

    tally = Tally()
    with hardware.camera(door.config(), lit=True) as camera:
        click.echo("Show one card after another; the door does not open. Ctrl-C ends.")
        with live_line() as show:
            for tally in record(door, watch(camera, pause=PAUSE_SECONDS), out, count, per_card):
                show(f"captures {tally.captures}  cards {tally.cards}  {tally.advice}")
    if not tally.captures:
        raise HardwareError("nothing was saved: no working card was seen well enough to judge")
    click.echo(f"Saved {tally.captures} in {out}. Copy that to the office, for `badgegate train SITE --captures DIR`.")


def _show_readings(
    camera: "Camera", preview: "Preview", seconds: float
) -> tuple[list["Reading"], "Grey | Colour | None"]:
    """Show a reading of each frame. Return them all, and the last frame with a card, or else the last frame."""
    from badgegate_doctor.camera import aim
    from badgegate_doctor.camera.preview import watch

    readings, kept, seen = [], None, False
    with live_line() as show:
        for frame in watch(camera, seconds, _REFRESH_SECONDS):
            readings.append(reading := aim.read(preview, frame))
            show(reading)
            if reading.focus or not seen:
                kept, seen = frame, reading.focus is not None
    return readings, kept


def _sweep(lens: "Lens", preview: "Preview") -> dict[str, float]:
    """Sweep the focus and return the best, or nothing after Ctrl-C, since half a sweep may miss the peak."""
    from badgegate_doctor.camera import aim

    click.echo("Sweeping the focus: keep the card still.")
    swept = []
    with live_line() as show:
        for cm, reading in aim.sweep(lens, preview):
            swept.append((cm, reading))
            show(f"{cm:4.1f} cm  {reading}")
    return {"focus_cm": aim.best_focus(swept)} if len(swept) == len(aim.SWEEP_CM) else {}


def _save_frame(frame: "Grey | Colour", path: Path) -> None:
    import cv2

    pixels = frame if frame.ndim == 2 else cv2.cvtColor(frame, cv2.COLOR_RGB2BGR)
    files.write_durably(path, cv2.imencode(".png", pixels)[1].tobytes(), private=True)
    click.echo(f"Wrote {path}. It shows the card, so delete it afterwards.")
