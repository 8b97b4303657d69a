"""gpiozero's back end for lgpio, made safe for a relay. It can be imported only where lgpio is installed."""

from pathlib import Path

import lgpio
from gpiozero.pins import PinInfo
from gpiozero.pins.lgpio import LGPIOFactory, LGPIOPin
from gpiozero.pins.local import LocalPiPin

DEVICES = Path("/dev")
HEADER_LABELS = ("pinctrl-rp1", "pinctrl-bcm2711", "pinctrl-bcm2835")
"""These are the chips behind the header of a Pi 5, a Pi 4 and the earlier boards.

Their numbers change with the kernel.
"""


class HeaderFactory(LGPIOFactory):  # type: ignore[misc]
    """This gives the pins of the 40-pin header, whatever number the kernel has given their chip."""

    def __init__(self) -> None:
        super().__init__(find_header_chip())
        self.pin_class = SafePin


class SafePin(LGPIOPin):  # type: ignore[misc]
    """As an output, this pin starts at its first level, and is left pulled towards that level.

    gpiozero's own pin floats, is then driven low, and floats again once closed. Low turns an active-low relay on.
    """

    def __init__(self, factory: HeaderFactory, info: PinInfo) -> None:
        # LGPIOPin's own constructor is skipped, since it would take away the pull that config.txt has set.
        LocalPiPin.__init__(self, factory, info)
        self._pwm = self._bounce = self._callback = None
        self._edges = lgpio.BOTH_EDGES
        self._resting_pull = lgpio.SET_PULL_NONE

    def output_with_state(self, state: bool) -> None:
        self._resting_pull = lgpio.SET_PULL_UP if state else lgpio.SET_PULL_DOWN
        lgpio.gpio_claim_output(self.factory._handle, self._number, int(state), self._resting_pull)

    def close(self) -> None:
        if self.factory._handle is not None:
            lgpio.gpio_claim_input(self.factory._handle, self._number, self._resting_pull)


def find_header_chip() -> int:
    """Return the number of the header's chip. A LookupError says what was found instead."""
    seen = []
    for number in sorted(int(path.name.removeprefix("gpiochip")) for path in DEVICES.glob("gpiochip[0-9]*")):
        try:
            label = _label_of(number)
        except lgpio.error:
            seen.append(f"gpiochip{number} cannot be opened")
            continue
        if label in HEADER_LABELS:
            return number
        seen.append(f"gpiochip{number} is {label}")
    raise LookupError(f"no chip belongs to a Pi's header: {', '.join(seen)}" if seen else "there is no GPIO chip")


def _label_of(number: int) -> str:
    handle = lgpio.gpiochip_open(number)
    try:
        _status, _lines, _name, label = lgpio.gpio_get_chip_info(handle)
        return str(label)
    finally:
        lgpio.gpiochip_close(handle)
