"""The relay, lights and switches, through gpiozero."""

import warnings
from contextlib import ExitStack
from typing import Self

from gpiozero import DigitalInputDevice, Factory, OutputDevice

from badgegate.errors import HardwareError
from badgegate_host.config import DoorConfig

_NORMALLY_OPEN = {"exit"}


def pin_factory(mock: bool) -> Factory:
    """Return the mock pins or the Pi's. The back end is named, since gpiozero would try one after another."""
    if mock:
        from gpiozero.pins.mock import MockFactory

        return MockFactory()
    try:
        from badgegate_door.hardware.gpio_chip import HeaderFactory

        return HeaderFactory()
    except Exception as error:  # lgpio has an exception class of its own, and may not be there to name it.
        raise HardwareError(
            f"there are no GPIO pins to use ({error}). On a Pi, install python3-lgpio and join the gpio group; "
            "on another computer, `run` and the doctor take --mock-pins"
        ) from error


class Pins:
    """This holds a door's pins. Every output is off when it is made, and again when it is closed."""

    def __init__(self, config: DoorConfig, factory: Factory) -> None:
        self._closing = ExitStack()
        self._outputs: dict[str, OutputDevice] = {}
        try:
            if config.relay:
                self._add_output("relay", config.relay.pin, config.relay.active_high, factory)
            for name, pin in config.output_pins.items():
                self._add_output(name, pin, True, factory)
            with warnings.catch_warnings(action="ignore"):  # GPIO 2 and 3 have pull-ups of their own, which is fine.
                self.inputs = {
                    name: self._closing.enter_context(DigitalInputDevice(pin, pull_up=True, pin_factory=factory))
                    for name, pin in config.input_pins.items()
                }
        except Exception as error:
            self._closing.close()
            raise HardwareError(f"a pin cannot be used ({error}); is the door's service already running?") from error

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.close()

    def set(self, name: str, on: bool) -> None:
        """Turn an output on or off, unless it is not wired."""
        if output := self._outputs.get(name):
            output.value = on

    def read(self) -> dict[str, bool]:
        """Return whether each input is active: the button pressed, the door or the case open, or lockdown called."""
        return {name: device.is_active == (name in _NORMALLY_OPEN) for name, device in self.inputs.items()}

    def imitate(self, name: str, active: bool) -> None:
        """Move a switch on mock pins."""
        pin = self.inputs[name].pin
        (pin.drive_low if active == (name in _NORMALLY_OPEN) else pin.drive_high)()

    def _add_output(self, name: str, pin: int, active_high: bool, factory: Factory) -> None:
        output = OutputDevice(pin, active_high=active_high, initial_value=False, pin_factory=factory)
        self._outputs[name] = self._closing.enter_context(output)
        self._closing.callback(output.off)
