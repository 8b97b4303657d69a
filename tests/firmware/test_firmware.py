"""What the installer decides. tools/system/check-installer runs the whole of it, as root, in a system of its own."""

import re
import runpy
import subprocess
import tomllib
from pathlib import Path

import pytest
from click.testing import CliRunner
from packaging.requirements import Requirement

from badgegate.formats import cose
from badgegate.formats.bundle import Bundle, seal_bundle
from badgegate.formats.doorkey import DoorKey
from badgegate.policy import HolderStatus, Policy
from badgegate_door.storage import state
from badgegate_door.storage.install import install
from badgegate_host.folder import DoorFolder
from rig import bundle

FIRMWARE = Path(__file__).resolve().parents[2] / "firmware_config"
PLACE, SETTINGS = (runpy.run_path(str(FIRMWARE / name)) for name in ("place.py", "settings.py"))
ROOT = b"r" * 32
RELAY = "[relay]\npin = 17\nactive_high = true\n"


def site_folder(path, sequence=10, secret=b"s", name="main", root=ROOT, toml=RELAY, holders=None):
    key = DoorKey(secret * 8, name, secret * 32, cose.public_key(root))
    folder = DoorFolder(path)
    path.mkdir()
    folder.config_file.write_text(toml)
    folder.key_file.write_bytes(key.encode())
    folder.bundle_file.write_bytes(
        seal_bundle(Bundle(key.door, bundle(sequence).history, 0, {}, {}, Policy(), holders or {}), key, root)
    )
    return folder


def place(source, door, *options):
    return CliRunner().invoke(PLACE["main"], [*options, str(source.path), str(door.path)], catch_exceptions=False)


def contents(folder):
    return {path.name: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.path.iterdir()}


@pytest.fixture
def first(tmp_path):
    return site_folder(tmp_path / "first", holders={7: HolderStatus(cutoff=99)})


@pytest.fixture
def door(tmp_path, first):
    door = DoorFolder(tmp_path / "state" / "door")
    assert place(first, door).exit_code == 0
    door.log_file.write_bytes(b"the door's log")
    return door


@pytest.fixture
def settings(tmp_path):
    def settings(toml, config_txt=b"camera_auto_detect=1\n"):
        (tmp_path / "door.toml").write_text(toml)
        (tmp_path / "config.txt").write_bytes(config_txt)
        return CliRunner().invoke(SETTINGS["main"], [str(tmp_path / name) for name in ("", "config.txt", "")])

    return settings


def test_a_door_is_placed_for_its_owner_alone(door):
    assert door.bundle().sequence == 10
    assert [path.stat().st_mode & 0o77 for path in (door.path, door.key_file, door.bundle_file)] == [0, 0, 0]


def test_placing_again_changes_nothing(door, first):
    before = contents(door)
    assert [place(source, door).output for source in (first, door)] == ["", ""]
    assert contents(door) == before


def test_a_stale_folder_brings_its_settings_but_neither_its_bundle_nor_its_state(tmp_path, door, first):
    install(door, site_folder(tmp_path / "newer", 20).bundle_file.read_bytes())
    first.config_file.write_text(RELAY.replace("17", "18"))
    first.log_file.write_bytes(b"a trial at the desk")
    first.state_file.write_bytes(b"")
    (first.path / "broker.pem").write_text("a certificate")
    assert place(first, door, "--check").output == "broker.pem\ndoor.toml\n"
    assert door.config().relay.pin == 17

    assert "newer bundle" in place(first, door).output
    assert (door.bundle().sequence, door.config().relay.pin) == (20, 18)
    assert door.log_file.read_bytes() == b"the door's log"
    assert state.recall(door).cutoffs == {7: 99}
    assert (door.path / "broker.pem").read_text() == "a certificate"
    assert (door.path / "door.toml.previous").read_text() == RELAY


def tune(door):
    door.edit_config("outputs", {"lamp": 25})
    door.edit_config("camera", {"focus_cm": 17.5, "exposure_ev": -0.5, "frame_rate": 50})
    door.edit_config("screen_check", {"delay_frames": 2.1})


def test_installing_again_keeps_the_check_for_screens_and_what_else_was_measured_at_the_door(door, first):
    tune(door)
    first.config_file.write_text(f"{RELAY}[outputs]\nlamp = 25\ngreen = 22\n[camera]\nexposure_ev = 0\n")
    assert "Keeping delay_frames under [screen_check]" in place(first, door).output
    config = door.config()
    assert (config.screen_check.delay_frames, config.camera.focus_cm, config.camera.frame_rate) == (2.1, 17.5, 50)
    assert (config.outputs.green, config.camera.exposure_ev) == (22, 0)
    assert place(first, door, "--check").output == place(first, door).output == ""


def test_a_door_that_loses_its_lamp_says_that_it_no_longer_refuses_screens(door, first):
    tune(door)
    assert "no longer refuses screens" in place(first, door).output
    assert door.config().screen_check is None


def test_another_door_inherits_nothing_that_was_measured(tmp_path, door):
    tune(door)
    other = site_folder(tmp_path / "other", name="back", secret=b"t", toml=f"{RELAY}[outputs]\nlamp = 25\n")
    place(other, door, "--other-door")
    assert door.config_text() == other.config_text()


def test_a_stale_folder_does_not_stand_in_for_a_lost_bundle(tmp_path, door, first):
    install(door, site_folder(tmp_path / "newer", 20).bundle_file.read_bytes())
    door.bundle_file.unlink()
    assert "older" in place(first, door).stderr
    assert not door.bundle_file.exists()


def test_a_new_key_keeps_the_log_and_the_cutoffs_and_the_old_key_cannot_return(tmp_path, door, first):
    door.state_file.unlink()
    replacement = site_folder(tmp_path / "replacement", 20, secret=b"t")
    assert place(replacement, door).exit_code == 0
    assert (door.key(), door.bundle().sequence) == (replacement.key(), 20)
    assert state.recall(door).cutoffs == {7: 99}
    assert door.log_file.read_bytes() == b"the door's log"

    before = contents(door)
    assert "older" in place(first, door).stderr
    assert contents(door) == before


def test_a_change_of_key_that_was_cut_short_is_finished(tmp_path, door):
    replacement = site_folder(tmp_path / "replacement", 20, secret=b"t")
    door.key_file.write_bytes(replacement.key_file.read_bytes())
    assert place(replacement, door).exit_code == 0
    assert door.bundle().sequence == 20


@pytest.mark.parametrize("difference", [{"name": "back"}, {"root": b"o" * 32}])
def test_another_door_must_be_asked_for_and_starts_afresh(tmp_path, door, difference):
    other, before = site_folder(tmp_path / "other", 5, secret=b"t", **difference), contents(door)
    assert "--other-door" in place(other, door).stderr
    assert contents(door) == before

    assert place(other, door, "--other-door").exit_code == 0
    assert (door.bundle().sequence, state.recall(door).cutoffs) == (5, {})
    (former,) = door.path.parent.glob("former-door-*")
    assert contents(DoorFolder(former)) == before


@pytest.mark.parametrize("name", ["door.toml", "door.key", "bundle.cbor"])
def test_a_damaged_folder_changes_nothing(tmp_path, door, name):
    source, before = site_folder(tmp_path / "damaged", 20, secret=b"t"), contents(door)
    (source.path / name).write_bytes((source.path / name).read_bytes()[:-9])
    assert place(source, door).exit_code == 2
    assert contents(door) == before


@pytest.mark.parametrize(("active_high", "line"), [("true", "gpio=17=op,dl,pd"), ("false", "gpio=17=op,dh,pu")])
def test_the_relay_is_held_off_from_boot(tmp_path, settings, active_high, line):
    settings(RELAY.replace("true", active_high), b"[cm5]\ndtoverlay=dwc2")
    lines = (tmp_path / "config.txt").read_text().splitlines()
    for wanted in (line, "dtparam=strict_gpiod"):
        assert [each for each in lines[: lines.index(wanted)] if each.startswith("[")][-1] == "[all]"
    assert lines[-2] == "[all]"


def test_a_pin_that_would_open_the_door_at_power_on_is_refused(settings):
    assert "GPIO 4 is pulled high" in settings(RELAY.replace("17", "4")).stderr


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
def test_config_txt_keeps_what_is_not_the_doors(tmp_path, settings, line_end):
    config = tmp_path / "config.txt"
    settings(RELAY, b"# caf\xe9\n")
    settings(RELAY.replace("17", "18"), (config.read_bytes() + b"enable_uart=1\n").replace(b"\n", line_end))
    once = config.read_bytes()
    assert re.findall(rb"caf\xe9|enable_uart|gpio=\d+", once) == [b"caf\xe9", b"enable_uart", b"gpio=18"]
    settings(RELAY.replace("17", "18"), once)
    assert config.read_bytes() == once


def test_config_txt_is_not_cut_by_guesswork(tmp_path, settings):
    settings(RELAY)
    unfinished = (tmp_path / "config.txt").read_bytes().replace(SETTINGS["END"].encode(), b"enable_uart=1")
    assert settings(RELAY, unfinished).exit_code == 2


@pytest.mark.parametrize(("pin", "clock"), [(5, True), (3, False)])
def test_the_battery_clock_gives_way_to_a_wired_pin(tmp_path, settings, pin, clock):
    settings(f"{RELAY}[inputs]\nexit = {pin}\n")
    assert ("ds3231" in (tmp_path / "config.txt").read_text()) == clock


def test_a_plain_door_gets_no_network_and_no_extras(tmp_path, settings):
    settings(f"{RELAY}# [mqtt]\n")
    assert (tmp_path / "extras").read_text() == ""
    assert "=" not in (tmp_path / "links.conf").read_text()


def test_a_reader_with_both_links_gets_both_and_no_relay(tmp_path, settings):
    settings("[osdp]\nport = '/dev/ttyUSB0'\n[mqtt]\nhost = 'broker'\n")
    assert (tmp_path / "extras").read_text() == "mqtt,osdp"
    assert {"PrivateNetwork=no", "SupplementaryGroups=dialout"} < set((tmp_path / "links.conf").read_text().split())
    assert "gpio=" not in (tmp_path / "config.txt").read_text()


def test_the_pins_satisfy_the_base_install():
    project = tomllib.loads((FIRMWARE.parent / "pyproject.toml").read_text())["project"]
    pins = dict(re.findall(r"^(\S+)==(\S+)$", (FIRMWARE / "requirements.txt").read_text(), re.MULTILINE))
    for wanted in map(Requirement, project["dependencies"]):
        assert pins[wanted.name] in wanted.specifier, wanted


def test_the_unit_does_not_hide_that_this_is_a_pi():
    """A door that cannot see /proc/device-tree trusts its clock."""
    unit = (FIRMWARE / "system/badgegate-door.service").read_text()
    assert not re.search(r"^(ProcSubset|InaccessiblePaths|TemporaryFileSystem)=", unit, re.MULTILINE)


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [(["--keypad", '1", RUN+="x'], "--keypad takes"), (["--force"], "no option"), (["a", "b"], "one door")],
)
def test_the_installer_refuses_bad_arguments(arguments, complaint):
    result = subprocess.run([FIRMWARE / "install", *arguments], capture_output=True, text=True)
    assert result.returncode == 2
    assert complaint in result.stderr
