import json
import re
import signal
import subprocess
import sys
import threading
from types import SimpleNamespace

import pytest
from gpiozero.pins.mock import MockFactory
from msgspec.structs import replace
from PIL import Image

from badgegate.errors import ConfigError
from badgegate.formats.bundle import seal_bundle
from badgegate.policy import Policy
from badgegate_door.cli import main
from badgegate_door.control.messages import ENTER, Keypress
from badgegate_door.hardware import keypad, pins
from badgegate_office.config.templates import template
from badgegate_office.operations import people
from rig import KEY, ROOT, door_folder


@pytest.fixture
def picture(card, tmp_path):
    Image.fromarray(card("ann")).save(path := tmp_path / "ann.bmp")
    return path


def test_verify_writes_nothing_and_a_revocation_reaches_the_door(site, door, picture, command, tmp_path):
    before = sorted(door.path.iterdir())
    answer = json.loads(command("verify", door.path, picture, "--json", program=main))
    assert answer.keys() >= {"image", "granted", "reason", "distance", "threshold", "ms"}
    assert "cannot be read" in command("verify", door.path, picture, tmp_path / "none.png", status=2, program=main)
    assert sorted(door.path.iterdir()) == before
    people.revoke(site, "ann")
    assert "Installed" in command("install", door.path, site.door_folder("main").bundle_file, program=main)
    assert "revoked" in command("verify", door.path, picture, status=1, program=main)


@pytest.mark.parametrize("mode", ["RGB", "L"])
def test_the_verdict_and_the_log_say_when_colour_was_not_checked(door, picture, command, mode):
    Image.open(picture).convert(mode).save(picture)
    grey = mode == "L"
    door.config_file.write_text("[relay]\npin = 17\nactive_high = true\nstrike_seconds = 0.2")
    assert ("colour was not checked" in command("verify", door.path, picture, program=main)) == grey
    assert json.loads(command("verify", door.path, picture, "--json", program=main))["in_colour"] != grey
    lines = command("run", door.path, "--frames", picture, "--mock-pins", "--json", program=main, notes=False)
    (granted,) = (event for event in map(json.loads, lines.splitlines()) if event["event"] == "granted")
    assert granted.get("code") == ("no-colour" if grey else None)
    assert ("colour was not checked" in command("log", door.path, program=main)) == grey


def test_the_real_process_takes_a_pin_and_locks_when_terminated(site, picture, apply):
    apply('[[door]]\nname = "main"\npin = true')
    people.set_pin(site, "ann", "7391048265")
    door, events = site.door_folder("main"), []
    program = [sys.executable, "-c", "from badgegate_door.cli import main; main()"]
    arguments = ["run", door.path, "--frames", picture, "--mock-pins", "--json"]
    with subprocess.Popen([*program, *arguments], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        for line in process.stdout:
            events.append(json.loads(line)["event"])
            if events[-1] == "pin-wanted":
                print("1234\n7391048265", file=process.stdin, flush=True)
            elif events[-1] == "unlock":
                process.send_signal(signal.SIGTERM)
    assert events == ["started", "pin-wanted", "refused", "granted", "unlock", "lock", "stopped"]
    assert process.returncode == 0 and not any(b"7391048265" in path.read_bytes() for path in door.path.iterdir())


def test_without_gpio_the_door_says_what_to_do(tmp_path, command, monkeypatch):
    monkeypatch.setitem(sys.modules, "gpiozero.pins.lgpio", None)
    assert "--mock-pins" in command("run", door_folder(tmp_path / "door").path, status=2, program=main)


def test_two_sources_of_frames_are_refused(tmp_path, command):
    door = door_folder(tmp_path / "door").path
    assert "not both" in command("run", door, "--frames", tmp_path, "--webcam", 0, status=2, program=main)


def test_relay_off_works_whatever_else_is_wrong_with_door_toml(tmp_path, command, monkeypatch):
    factory = MockFactory()
    monkeypatch.setattr(pins, "pin_factory", lambda mock: factory)
    (relay := factory.pin(17)).output_with_state(True)
    command("relay-off", door_folder(tmp_path / "door", "[camera]\nfocus = 'near'").path, program=main)
    assert not relay.state


def test_set_time_does_not_guess_a_time_zone_that_it_does_not_know(tmp_path, command, monkeypatch):
    monkeypatch.setattr("badgegate_door.hardware.clock.Clock.set", lambda *_: None)
    folder = door_folder(tmp_path / "door")
    folder.bundle_file.write_bytes(seal_bundle(replace(folder.bundle(), policy=Policy("Mars/Olympus")), KEY, ROOT))
    assert "add an offset" in command("set-time", folder.path, "2090-05-17", "14:05", status=2, program=main)
    assert "14:05:00 UTC+01:00" in command("set-time", folder.path, "2090-05-17", "14:05+01:00", program=main)


def test_a_keypad_that_comes_back_is_seized_and_gives_each_press_once(tmp_path, monkeypatch):
    codes, posted, stop = {name: code for code, name in enumerate(keypad.KEYS)}, [], threading.Event()
    strokes = [("KEY_KP7", 1), ("KEY_KP7", 2), ("KEY_KP7", 0), ("KEY_3", 1), ("KEY_NUMLOCK", 1), ("KEY_KPENTER", 1)]
    events = [SimpleNamespace(type=1, code=codes.get(name), value=value) for name, value in strokes]
    device = SimpleNamespace(grab=lambda: posted.append("seized"), read_loop=lambda: events, close=stop.set)
    evdev = SimpleNamespace(ecodes=SimpleNamespace(ecodes=codes, EV_KEY=1), InputDevice=lambda _: device)
    monkeypatch.setitem(sys.modules, "evdev", evdev)
    reader = keypad.Keypad(str(tmp_path / "keypad"), posted.append, lambda: True)
    stop.set()
    reader.run(stop)
    assert reader.failing and [each.kind for each in posted] == ["fault"]
    (tmp_path / "keypad").touch()
    reader.run(stop)
    assert not reader.failing and (posted[1], posted[2].kind) == ("seized", "recovered")
    assert posted[3:] == [*map(Keypress, "73" + ENTER)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_template_works_uncommented_and_as_notepad_saves_it(tmp_path, encoding):
    folder = door_folder(tmp_path / "door")
    folder.config_file.write_text(
        re.sub(r"(?m)^# (?=\w+ = )", "", template("door.toml").partition("# [osdp]")[0]), encoding, newline="\r\n"
    )
    assert folder.config().input_pins == {"exit": 5, "contact": 6, "tamper": 13, "lockdown": 16}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("strike = 3", "relay.strike: unknown key; expected one of pin, active_high, strike_seconds"),
        ("[input]", "input: unknown key; expected one of relay, format, outputs, inputs, camera, screen_check"),
        ("[inputs]\nexit = 40", "inputs.exit: expected a whole number from 0 to 27"),
        ("[inputs]\nexit = 17", "exit: expected a pin of its own, but GPIO 17 is also given to relay"),
        ("[inputs]\nheld_open_seconds = nan", "inputs.held_open_seconds: expected a number from 1 to 3600"),
        ("[camera]\nmains_hz = 55", "camera.mains_hz: expected 50 or 60"),
        ("[outputs]\nlamp_always = True", "line 6, column 15): 'lamp_always = True'"),
        ("x = " + "9" * 5000, "door.toml: "),
        ("x = " + "[" * 5000, "nested too deeply"),
    ],
    ids=range(9),
)
def test_a_mistake_in_door_toml_is_refused_by_key(tmp_path, text, message):
    with pytest.raises(ConfigError, match=re.escape(message)):
        door_folder(tmp_path / "door", text).config()
