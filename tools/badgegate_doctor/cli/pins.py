"""The command `pins`, which tests the wiring of a door."""

import signal
import time
from typing import TYPE_CHECKING

import click

from badgegate_doctor.cli.options import mock_pins_option, seconds_option
from badgegate_doctor.cli.output import confirm, live_line
from badgegate_doctor.hardware import Hardware
from badgegate_door.options import door_argument
from badgegate_host.folder import DoorFolder

if TYPE_CHECKING:
    from badgegate_door.hardware.pins import Pins

PULSE_SECONDS = 1.0
_POLL_SECONDS = 0.02
_STATES = {
    "exit": ("released", "PRESSED"),
    "contact": ("closed", "OPEN"),
    "tamper": ("closed", "OPEN"),
    "lockdown": ("off", "CALLED"),
}


@click.command()
@door_argument
@mock_pins_option
@seconds_option
@click.option("--yes", is_flag=True, help="Pulse the outputs without asking. That unlocks the door for a second.")
def pins(door: DoorFolder, mock_pins: bool, seconds: float, yes: bool) -> None:
    """Show the inputs live, then pulse each output. Stop the service first."""
    config = door.config()
    outputs = config.output_pins | ({"relay": config.relay.pin} if config.relay else {})
    with Hardware(mock_pins=mock_pins).pins(config) as wired:
        click.echo("Work each switch. Ctrl-C moves on." if wired.inputs else "door.toml names no inputs.")
        with live_line() as show:
            end = time.monotonic() + seconds
            while wired.inputs:
                show("   ".join(f"{name}: {_STATES[name][active]}" for name, active in wired.read().items()))
                if time.monotonic() >= end:
                    break
                time.sleep(_POLL_SECONDS)
        for name, pin in outputs.items():
            caution = " This unlocks the door for a second." * (name == "relay")
            if confirm(f"Pulse {name}, on GPIO {pin}?{caution}", yes):
                _pulse(wired, name)
                click.echo(f"Pulsed {name}.")


def _pulse(wired: "Pins", name: str) -> None:
    """Turn an output on for a second. Signals are caught, so that a dropped SSH session cannot leave it on."""
    endings = [getattr(signal, each) for each in {"SIGHUP", "SIGTERM", "SIGQUIT", "SIGTSTP"} & set(dir(signal))]
    handlers = {number: signal.signal(number, signal.default_int_handler) for number in endings}
    try:
        wired.set(name, True)
        time.sleep(PULSE_SECONDS)
    finally:
        wired.set(name, False)
        for number, handler in handlers.items():
            signal.signal(number, handler)
