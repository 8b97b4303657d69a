"""The real gpiozero, over a stand-in for lgpio that records what each line is made to do."""

import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from gpiozero.pins.local import LocalPiFactory

from badgegate.errors import HardwareError
from badgegate_door.hardware.pins import Pins, pin_factory
from badgegate_host.config import DoorConfig, InputsConfig, RelayConfig

PI_5, RELAY, EXIT = 0xD04170, 17, 5
UP, DOWN, NO_PULL = 32, 64, 128
OVER_LGPIO = ("gpiozero.pins.lgpio", "badgegate_door.hardware.gpio_chip")


class Lgpio:
    """A handle is its chip's number, and a chip whose label is None may not be opened."""

    SET_PULL_UP, SET_PULL_DOWN, SET_PULL_NONE = UP, DOWN, NO_PULL
    RISING_EDGE, FALLING_EDGE, BOTH_EDGES = 1, 2, 3
    error = type("error", (Exception,), {})

    def __init__(self, labels):
        self.labels, self.open, self.history = labels, set(), {}

    def gpiochip_open(self, chip):
        if not self.labels.get(chip):
            raise self.error("can not open gpiochip")
        self.open.add(chip)
        return chip

    def gpiochip_close(self, chip):
        self.open.remove(chip)

    def gpio_get_chip_info(self, chip):
        return [0, 54, f"gpiochip{chip}", self.labels[chip]]

    def gpio_claim_input(self, chip, line, flags=0):
        self.history.setdefault((chip, line), []).append((None, flags))

    def gpio_claim_output(self, chip, line, level=0, flags=0):
        self.history.setdefault((chip, line), []).append((level, flags))

    def gpio_claim_alert(self, chip, line, edges, flags=0):
        self.gpio_claim_input(chip, line, flags)

    def gpio_write(self, chip, line, level):
        self.gpio_claim_output(chip, line, level, self.history[chip, line][-1][1])

    def gpio_read(self, chip, line):
        level, flags = self.history[chip, line][-1]
        return flags == UP if level is None else level

    def gpio_get_mode(self, chip, line):
        level, flags = self.history[chip, line][-1]
        return flags | (0 if level is None else 2)

    def callback(self, *_):
        return SimpleNamespace(cancel=lambda: None)

    gpio_free = gpio_set_debounce_micros = callback


@pytest.fixture
def board(monkeypatch, tmp_path):
    def make(labels):
        monkeypatch.setitem(sys.modules, "lgpio", lgpio := Lgpio(labels))
        monkeypatch.setattr(LocalPiFactory, "_get_revision", lambda _: PI_5)
        __import__(OVER_LGPIO[1])
        monkeypatch.setattr(sys.modules[OVER_LGPIO[1]], "DEVICES", tmp_path)
        for chip in labels:
            (tmp_path / f"gpiochip{chip}").touch()
        return lgpio

    yield make
    LocalPiFactory.pins.clear()  # gpiozero shares these between its factories.
    for name in OVER_LGPIO:
        sys.modules.pop(name, None)


@pytest.mark.parametrize(
    ("labels", "header"),
    [
        ({11: "gpio-brcmstb@107d508500", 12: None, 15: "pinctrl-rp1"}, 15),
        ({0: "gpio-brcmstb@107d508500", 4: "pinctrl-rp1"}, 4),
        ({0: "pinctrl-bcm2711", 1: "raspberrypi-exp-gpio"}, 0),
        ({0: "cp210x", 1: "pinctrl-bcm2835"}, 1),
    ],
)
def test_the_chip_is_found_by_its_label(board, labels, header):
    lgpio = board(labels)
    with Pins(DoorConfig(RelayConfig(RELAY, True)), pin_factory(mock=False)):
        assert set(lgpio.history) == {(header, RELAY)} and lgpio.open == {header}


def test_no_other_chip_is_driven_in_its_place(board):
    lgpio = board({0: "cp210x", 1: None})
    with pytest.raises(HardwareError, match="gpiochip0 is cp210x, gpiochip1 cannot be opened"):
        pin_factory(mock=False)
    assert not lgpio.open


@pytest.mark.parametrize(("active_high", "off", "pull"), [(True, 0, DOWN), (False, 1, UP)])
def test_the_relay_is_off_from_its_first_claim_and_is_left_pulled_off(board, active_high, off, pull):
    lgpio = board({0: "pinctrl-rp1"})
    config = DoorConfig(RelayConfig(RELAY, active_high), inputs=InputsConfig(exit=EXIT))
    with Pins(config, factory := pin_factory(mock=False)) as pins:
        assert lgpio.history[0, RELAY] == [(off, pull)] and pins.read() == {"exit": False}
        pins.set("relay", True)
    assert lgpio.history[0, RELAY][1:] == [(1 - off, pull), (off, pull), (None, pull)]
    factory.close()
    assert lgpio.history[0, RELAY][-1] == (None, pull)


def test_the_service_is_not_tied_to_a_chips_number():
    for file in (Path(__file__).parents[2] / "firmware_config/system").iterdir():
        lines = [line for line in file.read_text().splitlines() if not line.startswith("#")]
        assert not [line for line in lines if "gpiochip" in line]
        if file.name == "badgegate-door.service":
            assert not [line for line in lines if line.startswith(("Device", "PrivateDevices", "ProtectClock"))]
