"""The command `badgegate-door`.

Each subcommand imports what it needs when it is called, so that the relay is turned off early.
"""

import json
import signal
import sys
import time
from pathlib import Path

import click

from badgegate.errors import BadgegateError
from badgegate.formats.events import Event
from badgegate_door.options import door_argument, expect_one_camera, frames_option, json_option, webcam_option
from badgegate_door.output import event_json, event_text, verdict_json, verdict_text
from badgegate_host.folder import DoorFolder
from badgegate_host.terminal import SETTINGS, Commands, explain, use_one_thread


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
    from badgegate.caveats import caveat_of
    from badgegate_door.hardware.recording import read_picture
    from badgegate_door.runtime.situation import verifier_and_situation

    (verifier, situation), status = verifier_and_situation(door), 0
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
        caveat = caveat_of(verdict, verifier)
        click.echo(verdict_json(image, verdict, milliseconds) if as_json else verdict_text(image, verdict, caveat))
        status = max(status, not verdict.granted)
    sys.exit(int(status))


@main.command()
@door_argument
@frames_option
@webcam_option
@click.option("--mock-pins", is_flag=True, help="Drive no real pins; type PINs and switches' names in the terminal.")
@json_option
def run(door: DoorFolder, frames: Path | None, webcam: int | None, mock_pins: bool, as_json: bool) -> None:
    """Watch for cards and work the lock, printing each event."""
    from badgegate_door.hardware.camera import open_camera
    from badgegate_door.hardware.pins import Pins, pin_factory

    expect_one_camera(frames, webcam)
    use_one_thread()
    config = door.config()
    with Pins(config, pin_factory(mock_pins)) as pins:
        for name in pins.inputs if mock_pins else ():
            pins.imitate(name, False)
        from badgegate_door.runtime.loop import Door

        def print_event(event: Event) -> None:
            click.echo(event_json(event) if as_json else event_text(event))

        running = Door(door, config, pins, lambda: open_camera(config.camera, frames, webcam), [print_event])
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
    from badgegate_door.hardware.clock import Clock
    from badgegate_door.storage.bundles import read_bundle
    from badgegate_door.storage.install import install
    from badgegate_door.storage.usb import exchange

    if bundle.is_dir():
        installed = exchange(door, bundle, Clock(door).source() is not None)
    else:
        installed = install(door, read_bundle(bundle))
    click.echo(installed or "The door has this bundle already.")


@main.command()
@door_argument
@click.option("--last", type=click.IntRange(1), metavar="N", help="Print only the last N events.")
@json_option
def log(door: DoorFolder, last: int | None, as_json: bool) -> None:
    """Print DOOR's event log, oldest first."""
    from badgegate_door.storage.event_log import last_number, read_log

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
    from badgegate_door.hardware.clock import Clock, parse_time

    bundle = door.bundle()
    moment = parse_time(" ".join(when), bundle.policy.zone, not_before=bundle.created)
    Clock(door).set(moment)
    click.echo(f"The time is {moment:%Y-%m-%d %H:%M:%S %Z}.")


@main.command("relay-off")
@door_argument
def relay_off(door: DoorFolder) -> None:
    """Drive the relay's pin to off. The service runs this after every stop."""
    from badgegate_door.hardware.pins import Pins, pin_factory
    from badgegate_host.config import DoorConfig

    if relay := door.relay():
        with Pins(DoorConfig(relay), pin_factory(mock=False)):
            pass
