"""A running door against libosdp's own control panel, over a pty."""

import binascii
import re
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress

import numpy as np
import osdp
import pytest
from osdp import LEDColor, commands, events

from badgegate.errors import ConfigError
from badgegate.policy import HolderStatus
from badgegate_door.cli import main
from badgegate_door.control.messages import Layer, Levels, PanelCommand, Rhythm, Signal, Verified
from badgegate_door.hardware.indicators import Indicators
from badgegate_door.links import osdp as link
from badgegate_host.config import DoorConfig, OsdpConfig
from badgegate_host.logins import channel_key
from rig import KEY, SALT, Bench, bundle, claims, door_folder, pin_of
from running import EMPTY, Camera, running, until
from wire import ADDRESS, BUZZER, GREEN, RED, Wire

READER = DoorConfig(osdp=OsdpConfig("/dev/null"))
STEADY_GREEN = commands.LED(permanent=commands.PermanentLEDParams(on_color=LEDColor.Green, on_count=1))


class AccessPanel(osdp.ControlPanel):
    def __init__(self, wire, key):
        self.events, self.fates = [], []
        info = osdp.PDInfo(ADDRESS, wire, key, baud_rate=115200)  # Willing to talk in the clear, if the door is.
        super().__init__([info], osdp.LogLevel.Emergency, self._hear, lambda _, __, fate: self.fates.append(fate))

    def _hear(self, _, event):
        self.events.append(event)
        return 0

    @property
    def cards(self):
        return [int.from_bytes(event.data) for event in self.events if isinstance(event, events.CardRead)]

    def order(self, command):
        """Whether the door took it."""
        self.fates.clear()
        assert self.submit_command(ADDRESS, command)
        until(lambda: self.fates)
        return self.fates == [osdp.CompletionStatus.Ok]


@pytest.fixture
def wire():
    yield (made := Wire())
    with suppress(OSError):
        made.close()


@pytest.fixture
def reader(wire, tmp_path):
    (folder := door_folder(tmp_path / "reader")).config_file.write_text(wire.toml)
    return folder


@contextmanager
def linked(folder, wire, key, scene=(EMPTY,), secure=True):
    with running(folder, lambda: Camera(lambda: scene[0])) as door:
        door.pins.imitate("tamper", False)
        until(lambda: door.door.osdp._port._serial.is_open)
        (panel := AccessPanel(wire, key)).start()
        try:
            until(lambda: door.door.osdp.secure and panel.is_sc_active(ADDRESS) if secure else wire.heard)
            yield door, panel
        finally:
            panel.teardown()


def test_the_panel_hears_the_listed_number_of_a_genuine_card_and_nothing_of_a_forged_one(
    site, door, wire, card, command
):
    for folder in (door, site.door_folder("main")):
        folder.config_file.write_text(wire.toml)
    key = bytes.fromhex(re.search(r"key: +(\w+)", command("osdp", site.path, "main"))[1])
    number = int(re.search(r"^bob +(\d+)", command("list", site.path), re.MULTILINE)[1])
    ann, bob = (card(name).mean(axis=2).astype(np.uint8) for name in ("ann", "bob"))
    ann[114:584, 56:432] = bob[114:584, 56:432]
    with linked(door, wire, key, scene := [EMPTY]) as (live, panel):
        scene[0] = ann
        assert live.heard("refused").reason == "photo-mismatch"
        scene[0] = bob
        until(lambda: panel.cards)
        assert live.heard("verified").holder == number
    assert panel.cards == [number] and number.to_bytes(4) not in wire.heard
    assert not {"granted", "unlock"} & {event.kind for event in live.events}
    assert not any(each.state for each in live.pin(GREEN).states)


def test_the_door_obeys_lights_and_buzzer_reports_tamper_and_refuses_the_rest(reader, wire):
    flash = commands.TemporaryLEDParams(on_color=LEDColor.Red, on_count=1, timer_count=600)
    cancel = commands.TemporaryLEDParams(control_code=osdp.TemporaryLEDControlCode.Cancel)
    with linked(reader, wire, channel_key(KEY)) as (live, panel):
        for order, lit in [
            (STEADY_GREEN, {GREEN}),
            (commands.LED(temporary=flash), {RED}),
            (commands.Buzzer(on_count=1), {RED, BUZZER}),
            (commands.LED(temporary=cancel), {GREEN, BUZZER}),
            (commands.Buzzer(control_code=osdp.BuzzerControlCode.Off), {GREEN}),
        ]:
            assert panel.order(order)
            until(lambda lit=lit: {pin for pin in (GREEN, RED, BUZZER) if live.pin(pin).state} == lit)
        live.pins.imitate("tamper", True)
        tampered = events.Status(type=osdp.StatusReportType.Local, report=b"\1\0")
        until(lambda: tampered in panel.events)
        assert panel.order(commands.Status(type=osdp.StatusReportType.Local))
        until(lambda: panel.events.count(tampered) == 2)
        assert live.door.osdp._reader.command_queue.qsize() <= 1
        assert not panel.order(commands.Keyset(data=bytes(range(16))))
        panel.stop()
        (again := AccessPanel(wire, channel_key(KEY))).start()
        try:
            assert again.sc_wait(ADDRESS, 20)  # The door's key is as it was.
            until(lambda: not live.pin(GREEN).state)  # The first panel's order ended with its channel.
            assert not again.order(commands.Comset(address=9, baud_rate=9600))
        finally:
            again.teardown()
            panel.start()


@pytest.mark.parametrize("key", [bytes(range(16)), None], ids=["a wrong key", "no key"])
def test_nothing_is_reported_or_obeyed_outside_the_secure_channel(reader, wire, key, monkeypatch):
    monkeypatch.setattr(link, "PATIENCE_SECONDS", 0.8)
    with linked(reader, wire, key, secure=False) as (live, panel):
        assert "no secure channel" in live.heard("fault").detail
        panel.submit_command(ADDRESS, STEADY_GREEN)
        live.door.osdp.offer(0x12345678)
        until(lambda: any(event.detail == f"the panel was not told of holder {0x12345678}" for event in live.events))
        time.sleep(0.3)
        assert "panel" in live.door.health().faults
    assert not panel.cards and bytes.fromhex("12345678") not in wire.heard
    assert not any(each.state for each in live.pin(GREEN).states)


def test_a_card_that_the_panel_is_slow_to_fetch_is_dropped(reader, wire, monkeypatch):
    with linked(reader, wire, channel_key(KEY)) as (live, panel):
        with monkeypatch.context() as patch, panel.lock:
            patch.setattr(link, "FRESH_SECONDS", 0.05)
            time.sleep(0.3)  # For the poll in flight to be answered.
            live.door.osdp.offer(1)
            assert "not told of holder 1" in live.heard("fault").detail
        live.door.osdp.offer(2)
        until(lambda: panel.cards)
    assert panel.cards == [2]


def test_a_port_that_is_missing_is_one_fault_and_no_crash(tmp_path):
    posted, stop = [], threading.Event()
    reader = link.OsdpLink(KEY, OsdpConfig(str(tmp_path / "unplugged")), posted.append)
    threading.Timer(0.1, stop.set).start()
    reader.run(stop)
    assert len(posted) == 1 and re.search("cannot be used: .*unplugged", posted[0].detail)


def packet(address, body, secure=b""):
    head = bytes([0x53, address, 7 + len(secure + body), 0, 0x0C if secure else 0x04]) + secure + body
    return b"\xff" + head + binascii.crc_hqx(head, 0x1D0F).to_bytes(2, "little")


CHALLENGE = packet(ADDRESS, b"\x76" + bytes(8), secure=b"\x03\x11\x01")


def challenge_of_reader(wire):
    """Return the eight random bytes of the reader's osdp_CCRYPT, once that has come."""
    wire.read(4096)
    found = re.search(rb"\x03\x12\x01\x76.{8}(.{8})", wire.heard, re.DOTALL)
    return found and found[1]


def test_the_readers_challenge_differs_at_every_start(reader, wire):
    script = """if True:
        import pathlib, sys, threading, time
        from badgegate_door.links.osdp import OsdpLink
        from badgegate_host.folder import DoorFolder
        folder = DoorFolder(pathlib.Path(sys.argv[1]))
        link = OsdpLink(folder.key(), folder.config().osdp, lambda _: None)
        threading.Thread(target=link.run, args=[threading.Event()]).start()
        while not link._port._serial.is_open:
            time.sleep(0.01)
        print(flush=True)
        threading.Event().wait()
    """
    challenges = set()
    for _ in range(2):
        with subprocess.Popen([sys.executable, "-c", script, reader.path], stdout=subprocess.PIPE) as door:
            try:
                assert door.stdout.readline()
                wire.heard = b""
                wire.write(CHALLENGE)
                until(lambda: challenge_of_reader(wire))
                challenges.add(challenge_of_reader(wire))
            finally:
                door.kill()
    assert len(challenges) == 2


class Paced:
    """Stands in for the link's stop event. At each pause it puts the next of `traffic` on the wire."""

    def __init__(self, wire, traffic):
        self._wire, self._traffic = wire, iter(traffic)

    def wait(self, seconds):
        if data := next(self._traffic, None):
            self._wire.write(data)
        time.sleep(seconds)
        return data is None


@pytest.mark.parametrize("split", [0, 5], ids=["whole packets", "packets that straddle a pause"])
def test_the_door_answers_at_once_on_a_bus_that_is_busy_with_a_neighbour(reader, wire, split):
    neighbour = (packet(ADDRESS + 1, b"\x60") + packet(ADDRESS + 1 | 0x80, b"\x40")) * 4
    busy = [neighbour[:split], *[neighbour[split:] + neighbour[:split]] * 30, neighbour[split:] + CHALLENGE]
    link.OsdpLink(KEY, reader.config().osdp, lambda _: None).run(Paced(wire, [b"", *busy, b""]))
    assert challenge_of_reader(wire)


def test_a_quiet_bus_is_read_once_for_each_pause(reader, wire, monkeypatch):
    reads, read = [], link.Port.read
    monkeypatch.setattr(link.Port, "read", lambda port, most: reads.append(most) or read(port, most))
    link.OsdpLink(KEY, reader.config().osdp, lambda _: None).run(Paced(wire, [b""] * 30))
    assert 30 <= len(reads) < 45  # libosdp's own thread reads too, while it is torn down.


def offered(bench):
    assert not any(action.relay for action in bench.actions if isinstance(action, Levels))
    return [action.holder for action in bench.actions if isinstance(action, Verified)]


def test_the_local_policy_still_refuses():
    bench = Bench(bundle(holders={1: HolderStatus(cutoff=2000), 2: HolderStatus(suspended=True)}), config=READER)
    for card in (claims(1), claims(2), claims(3, expires=5), claims(4, groups=8), claims(5, issued=9), claims(5, 1, 8)):
        bench.present(card)
    bench.present(claims(6), distance=2)
    bench.switch("lockdown", True)
    bench.present(claims(7))
    assert offered(bench) == [5]


def test_at_a_pin_door_only_the_right_pin_reports_the_card():
    bench = Bench(bundle(pins={1: pin_of(1, "2468")}, pin_salt=SALT), config=READER)
    bench.present(claims())
    bench.type("1111")
    assert offered(bench) == []
    bench.type("2468")
    assert offered(bench) == [1]


def test_an_order_runs_for_its_time_and_gives_way_to_a_refusal():
    class Lamps(dict):
        set, read = dict.__setitem__, dict

    def lit(now):
        panel.tick(now)
        return {name for name in ("green", "red") if lamps.get(name)}

    panel = Indicators(lamps := Lamps())
    panel.obey(PanelCommand(Layer.LIGHT, Rhythm(("green",), (), 0.1, 0, float("inf"))), 0)
    flash = commands.TemporaryLEDParams(on_color=LEDColor.Amber, on_count=2, off_count=3, timer_count=10)
    panel.obey(*link.light_commands(commands.LED(temporary=flash)), 0)
    assert [lit(now) for now in (0.1, 0.3, 0.6, 1.1)] == [{"red", "green"}, set(), {"red", "green"}, {"green"}]
    panel.play(Signal.REFUSED, 2)
    assert [lit(2.5), lit(3.5)] == [{"red"}, {"green"}]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "relay: missing"),
        ("[osdp]\nport = 'p'\n[relay]\npin = 17\nactive_high = true", "relay: expected none with"),
        ("[osdp]\nport = 'p'\n[inputs]\nexit = 5", "exit: expected none with"),
        ("[osdp]\nport = 'p'\naddress = 127", "osdp.address: expected a whole number from 0 to 126"),
        ("[osdp]\nport = 'p'\nkey = '00'", "osdp.key: unknown key"),
    ],
)
def test_a_mistake_in_the_table_is_refused(reader, text, message):
    reader.config_file.write_text(text)
    with pytest.raises(ConfigError, match=message):
        reader.config()


def test_a_reader_has_no_relay_to_turn_off_and_names_a_missing_library(reader, command, monkeypatch):
    command("relay-off", reader.path, program=main)
    monkeypatch.delitem(sys.modules, link.__name__)
    monkeypatch.setitem(sys.modules, "osdp", None)
    assert '".[osdp]"' in command("run", reader.path, "--mock-pins", program=main, status=2)
