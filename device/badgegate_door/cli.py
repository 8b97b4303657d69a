"""badgegate-door. Each command imports what it needs when it is called, so that the relay is turned off early."""

import json
import os
import signal
import sys
import time
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click

from badgegate import limits
from badgegate.errors import BadgegateError
from badgegate.events import Event
from badgegate.reasons import HINTS
from badgegate_door import files
from badgegate_door.folder import DoorFolder
from badgegate_door.terminal import SETTINGS, Commands, explain

if TYPE_CHECKING:
    from badgegate.verifier import Verdict

door_argument = click.argument(
    "door",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    callback=lambda _context, _parameter, path: DoorFolder(path),
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object on each line.")


@click.group(cls=Commands, context_settings=SETTINGS)
@click.version_option(package_name="badgegate")
def main() -> None:
    """Run a Badgegate door. DOOR is its folder: a copy of SITE/doors/NAME."""


@main.command()
@door_argument
@click.argument("images", nargs=-1, required=True, type=click.Path())
@json_option
def verify(door: DoorFolder, images: tuple[str, ...], as_json: bool) -> None:
    """Say whether the card in each picture would open DOOR.

    Writes nothing and asks for no PIN. Exits 0 if all are granted, 1 if any is refused, 2 if a file cannot be read.
    """
    from badgegate.verifier import Verifier
    from badgegate_door.hardware.recording import read_picture
    from badgegate_door.situation import situation_of

    verifier, situation, status = Verifier(door.bundle()), situation_of(door), 0
    for image in images:
        try:
            frame = read_picture(Path(image))
        except BadgegateError as error:
            click.echo(f"Error: {explain(error)}", err=True)
            status = 2
            continue
        start = time.perf_counter()
        verdict = verifier.verify(frame, time.time(), situation)
        milliseconds = 1000 * (time.perf_counter() - start)
        click.echo(_verdict_json(image, verdict, milliseconds) if as_json else _verdict_text(image, verdict))
        status = max(status, not verdict.granted)
    sys.exit(int(status))


@main.command()
@door_argument
@click.option(
    "--frames", type=click.Path(exists=True, path_type=Path), help="A folder of pictures or a video to watch."
)
@click.option("--webcam", type=click.IntRange(0, 99), help="The number of a webcam to watch; the first is 0.")
@click.option("--mock-pins", is_flag=True, help="Drive no real pins; type PINs and switches' names in the terminal.")
@json_option
def run(door: DoorFolder, frames: Path | None, webcam: int | None, mock_pins: bool, as_json: bool) -> None:
    """Watch for cards and work the lock, printing each event."""
    from badgegate_door.hardware.camera import open_camera
    from badgegate_door.hardware.pins import Pins, pin_factory

    if frames is not None and webcam is not None:
        raise click.UsageError("Give --frames or --webcam, not both.")
    # A frame's work is too small to share out, and each idle pool of threads costs memory and time at the start.
    os.environ.update(OPENBLAS_NUM_THREADS="1", OPENCV_FOR_THREADS_NUM="1")
    config = door.config()
    with Pins(config, pin_factory(mock_pins)) as pins:
        for name in pins.inputs if mock_pins else ():
            pins.imitate(name, False)
        from badgegate_door.loop import Door

        def tell(event: Event) -> None:
            click.echo(event_json(event) if as_json else event_text(event))

        running = Door(door, config, pins, lambda: open_camera(config.camera, frames, webcam), [tell])
        for name in {"SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"} & set(dir(signal)):
            signal.signal(getattr(signal, name), lambda *_: running.stop.set())
        running.run(terminal=mock_pins)


@main.command()
@door_argument
@click.argument("bundle", type=click.Path(exists=True, path_type=Path))
def install(door: DoorFolder, bundle: Path) -> None:
    """Give DOOR a newer BUNDLE. A door that is running takes it up at once.

    BUNDLE may also be the folder that `badgegate export` wrote, which then gets the door's report for the site.
    """
    from badgegate_door.install import install
    from badgegate_door.sticks import exchange

    installed = (
        exchange(door, bundle) if bundle.is_dir() else install(door, files.read_limited(bundle, limits.BUNDLE_BYTES))
    )
    click.echo(f"Installed bundle {installed.sequence}." if installed else "The door has this bundle already.")


@main.command()
@door_argument
@click.option("--last", type=click.IntRange(1), metavar="N", help="Only the last N events.")
@json_option
def log(door: DoorFolder, last: int | None, as_json: bool) -> None:
    """Print DOOR's event log, oldest first."""
    from badgegate_door.log import last_number, read_log

    door.key()
    previous = max(last_number(door.log_file) - last, 0) if last else 0
    for event in read_log(door.log_file, after=previous):
        if lost := event.number - previous - 1:
            print(json.dumps({"event": "gap", "lost": lost}) if as_json else f"... events missing here: {lost}")
        print(event_json(event) if as_json else event_text(event))
        previous = event.number


@main.command("set-time")
@door_argument
@click.argument("when", nargs=-1, required=True)
def set_time(door: DoorFolder, when: tuple[str, ...]) -> None:
    """Set the clock, such as to 2030-05-17 14:05, and trust it until the next boot.

    WHEN is in the site's time zone unless it ends in an offset.
    """
    from zoneinfo import ZoneInfo

    from badgegate_door.clock import Clock, parse_time

    bundle = door.bundle()
    moment = parse_time(" ".join(when), ZoneInfo(bundle.policy.timezone), not_before=bundle.created)
    Clock(door).set(moment)
    click.echo(f"The time is {moment:%Y-%m-%d %H:%M:%S %Z}.")


@main.command("relay-off")
@door_argument
def relay_off(door: DoorFolder) -> None:
    """Drive the relay's pin to off. The service runs this after every stop."""
    from badgegate_door.config import DoorConfig
    from badgegate_door.hardware.pins import Pins, pin_factory

    if relay := door.relay():
        with Pins(DoorConfig(relay), pin_factory(mock=False)):
            pass


def event_json(event: Event) -> str:
    fields = {name: getattr(event, name) for name in event.__struct_fields__[1:]}
    return json.dumps({"event": event.kind} | {name: value for name, value in fields.items() if value is not None})


def event_text(event: Event) -> str:
    words = [
        f"{datetime.fromtimestamp(event.time).astimezone():%Y-%m-%d %H:%M:%S %Z}{' ' if event.clock_trusted else '?'}",
        f"{event.kind:<8}",
        event.holder is not None and f"holder {event.holder}",
        event.distance is not None and f"distance {event.distance:.2f}",
        event.reason and HINTS[event.reason] and f"{event.reason}: {event.detail or HINTS[event.reason]}",
        not event.reason and event.detail,
    ]
    return " ".join(word for word in words if isinstance(word, str) and word).rstrip()


def _verdict_json(image: str, verdict: "Verdict", milliseconds: float) -> str:
    answer = {name: getattr(verdict, name) for name in ("granted", "reason", "distance", "threshold")}
    return json.dumps({"image": image, **answer, "ms": round(milliseconds, 3), "hint": verdict.hint})


def _verdict_text(image: str, verdict: "Verdict") -> str:
    distance = "" if verdict.distance is None else f" (distance {verdict.distance:.2f}, limit {verdict.threshold:g})"
    return f"{image}: {'granted' if verdict.granted else f'refused, {verdict.reason}: {verdict.hint}'}{distance}"
