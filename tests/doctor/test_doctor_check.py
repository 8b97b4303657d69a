import json
import os
import shutil
import time
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from msgspec.structs import replace

from badgegate.formats.bundle import seal_bundle
from badgegate.formats.events import Event, Kind
from badgegate.policy import EVERYONE, Access, Policy, Span
from badgegate_doctor.board import Board
from badgegate_doctor.checks.door_under_test import DoorUnderTest
from badgegate_doctor.checks.run import check_all
from badgegate_doctor.cli import main
from badgegate_doctor.hardware import Hardware
from badgegate_door.storage import state
from badgegate_door.storage.event_log import LogWriter

PERSIST = "sys/module/pinctrl_bcm2835/parameters/persist_gpio_outputs"
SYNCED = "run/systemd/timesync/synchronized"
HEAT = "sys/class/thermal/thermal_zone0/temp"
BOOT = "boot/firmware/config.txt"


class Pi:
    """A healthy Pi, with the door's service running, as its files and its programs show it."""

    def __init__(self, root, door, site):
        self.root, self.door, self.site, self.now, self.options = root, door, site, time.time(), {}
        self.unit = {"LoadState": "loaded", "ActiveState": "active", "UnitFileState": "enabled", "NRestarts": 0}
        self.flags = "0x0"
        self.put("proc/device-tree/model", "Raspberry Pi 4 Model B Rev 1.5\0")
        for path, text in {PERSIST: "N\n", SYNCED: "", HEAT: "48200\n", BOOT: "[all]\ngpio=17=op,dl,pd\n"}.items():
            self.put(path, text)

    def put(self, path, text):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text(text)

    def ask(self, program, *_):
        shown = "\n".join(f"{name}={value}" for name, value in self.unit.items())
        return {"systemctl": shown, "vcgencmd": f"throttled={self.flags}"}[program]

    def configure(self, old, new):
        self.door.config_file.write_text(self.door.config_text().replace(old, new))

    def rebundle(self, **changes):
        changed = replace(self.door.bundle(), **changes)
        self.door.bundle_file.write_bytes(seal_bundle(changed, self.door.key(), self.site.vault.root))

    def log(self, *events, lost=0):
        writer = LogWriter(self.door.log_file)
        for kind, detail in events:
            writer.append([Event(kind, self.now, True, detail=detail)])
            writer.lost = lost
        writer.close()

    def check(self):
        return check_all(DoorUnderTest(self.door, Hardware(board=Board(self.root), **self.options), self.now))


@pytest.fixture
def pi(tmp_path, door, site, monkeypatch):
    pi = Pi(tmp_path / "root", door, site)
    monkeypatch.setattr(Board, "ask", pi.ask)
    return pi


def rolled_back(pi):
    with state.remembering(pi.door) as db:
        state.remember(db, replace(pi.door.bundle(), history=(*pi.door.bundle().history, 2**62)))


def wrong_answer(pi):
    model = pi.door.bundle().models[1]
    pi.rebundle(models={1: replace(model, known_answer=model.known_answer[::-1])})


def hours_without_a_clock(pi):
    pi.rebundle(policy=Policy(access=(Access(EVERYONE, (Span(0, 480, 1020),)),)))
    (pi.root / SYNCED).unlink()


def capped_lens(pi):
    cv2.imwrite(str(pi.root / "black.png"), np.zeros((720, 1280), np.uint8))
    pi.options["frames"] = pi.root / "black.png"


def cut_wire(pi):
    pi.configure("# contact", "contact")
    pi.options["mock_pins"] = True


def unheld_active_low(pi):
    pi.configure("high = true", "high = false")
    pi.put(BOOT, "")


FAULTS = {
    "a mistyped setting": (lambda pi: pi.configure("strike_seconds", "strike"), "settings", "fail"),
    "a key that anyone can read": (lambda pi: pi.door.key_file.chmod(0o644), "key", "fail"),
    "a torn key": (lambda pi: pi.door.key_file.write_bytes(b"\x82"), "key", "fail"),
    "no bundle": (lambda pi: pi.door.bundle_file.unlink(), "bundle", "fail"),
    "a bundle rolled back": (rolled_back, "bundle", "fail"),
    "an old bundle": (lambda pi: setattr(pi, "now", pi.now + 100 * 86400), "bundle", "warn"),
    "a wrong known answer": (wrong_answer, "model", "fail"),
    "a garbled log": (lambda pi: pi.door.log_file.write_bytes(b"rubbish" * 999), "log", "fail"),
    "lost events": (lambda pi: pi.log((Kind.STARTED, None), (Kind.LOCK, None), lost=3), "log", "warn"),
    "a clock in the past": (lambda pi: setattr(pi, "now", 1e9), "clock", "fail"),
    "a clock that nothing set": (lambda pi: (pi.root / SYNCED).unlink(), "clock", "warn"),
    "hours without a clock": (hours_without_a_clock, "clock", "fail"),
    "a camera that failed in service": (lambda pi: pi.log((Kind.FAULT, "No camera was found.")), "camera", "fail"),
    "no camera": (lambda pi: pi.unit.update(ActiveState="inactive"), "camera", "fail"),
    "a capped lens": (capped_lens, "camera", "warn"),
    "no pins": (lambda pi: pi.unit.update(ActiveState="inactive"), "pins", "fail"),
    "a cut wire": (cut_wire, "pins", "warn"),
    "a relay on a pin that boots high": (lambda pi: pi.configure("pin = 17", "pin = 4"), "relay-at-boot", "fail"),
    "an active-low relay left low": (lambda pi: pi.configure("high = true", "high = false"), "relay-at-boot", "fail"),
    "a relay held on": (lambda pi: pi.put(BOOT, "gpio=17=op,dh,pu\n"), "relay-at-boot", "fail"),
    "a relay held on later": (lambda pi: pi.put(BOOT, "gpio=17=op,dl\ngpio=17=op,dh\n"), "relay-at-boot", "fail"),
    "a relay left low": (unheld_active_low, "relay-at-boot", "fail"),
    "a relay not held off": (lambda pi: pi.put(BOOT, "#gpio=17=op,dl\n"), "relay-at-boot", "warn"),
    "outputs that persist": (lambda pi: pi.put(PERSIST, "Y\n"), "relay-after-kill", "fail"),
    "under-voltage": (lambda pi: setattr(pi, "flags", "0x50005"), "power", "fail"),
    "a dip in the voltage": (lambda pi: setattr(pi, "flags", "0x50000"), "power", "warn"),
    "heat": (lambda pi: pi.put(HEAT, "83000"), "heat", "fail"),
    "heat earlier": (lambda pi: setattr(pi, "flags", "0x60000"), "heat", "warn"),
    "no service": (lambda pi: pi.unit.update(LoadState="not-found"), "service", "fail"),
    "a crashing service": (lambda pi: pi.unit.update(ActiveState="activating"), "service", "fail"),
    "a disabled service": (lambda pi: pi.unit.update(UnitFileState="disabled"), "service", "fail"),
    "restarts": (lambda pi: pi.unit.update(NRestarts=4), "service", "warn"),
}


def test_a_healthy_door_passes_while_its_service_has_the_camera_and_nothing_is_written(pi):
    pi.log((Kind.FAULT, "The camera gave no frame for 1 s."), (Kind.RECOVERED, "the camera works again"))
    before = {path: path.read_bytes() for path in pi.door.path.iterdir()}
    assert {name: each.grade for name, each in pi.check().items() if each.grade != "pass"} == {
        "pins": "skip",
        "screens": "skip",
    }
    assert {path: path.read_bytes() for path in pi.door.path.iterdir()} == before


@pytest.mark.parametrize("fault", FAULTS)
def test_a_planted_fault_is_found_and_has_a_remedy(pi, fault):
    plant, check, grade = FAULTS[fault]
    plant(pi)
    finding = pi.check()[check]
    assert finding.grade == grade and finding.remedy, finding


def test_a_full_or_read_only_disk_fails(pi, monkeypatch):
    for megabytes, grade in ((500, "pass"), (40, "warn"), (3, "fail")):
        monkeypatch.setattr(shutil, "disk_usage", lambda _, free=megabytes << 20: SimpleNamespace(free=free))
        assert pi.check()["disk"].grade == grade
    monkeypatch.setattr(os, "statvfs", lambda _: SimpleNamespace(f_flag=os.ST_RDONLY))
    assert "read-only" in pi.check()["disk"].detail


def test_the_exit_status_is_that_of_the_worst_finding(door, command):
    command("check", door.path, "--mock-pins", program=main)
    (door.path / "log.db.damaged").touch()
    command("check", door.path, program=main, status=1)
    for path in door.path.iterdir():
        path.unlink()
    lines = [json.loads(line) for line in command("check", door.path, "--json", program=main, status=2).splitlines()]
    assert [line["check"] for line in lines if line["grade"] == "fail"] == ["settings", "key", "bundle"]


def test_a_lamp_that_is_not_used_against_screens_is_a_warning(pi):
    pi.door.edit_config("outputs", {"lamp": 25})
    assert pi.check()["screens"].grade == "warn"
    pi.door.edit_config("screen_check", {"delay_frames": 2})
    assert pi.check()["screens"].grade == "pass"


@pytest.mark.parametrize("name", ["aim", "pins", "record"])
def test_a_command_that_needs_the_hardware_says_how_to_stop_the_service(pi, command, name):
    assert "sudo systemctl stop badgegate-door" in command(name, pi.door.path, program=main, status=2)


@pytest.mark.parametrize(("channels", "grade"), [([0, 1, 2], "pass"), ([0, 0, 0], "warn"), (0, "warn")])
def test_a_monochrome_camera_is_a_warning(pi, channels, grade):
    pi.options["frames"] = pi.root / "frame.png"
    scene = np.random.default_rng(0).integers(0, 255, (48, 64, 3), np.uint8)
    cv2.imwrite(str(pi.options["frames"]), scene[..., channels])
    camera = pi.check()["camera"]
    assert (camera.grade, "monochrome" in camera.detail) == (grade, grade == "warn")


def test_the_log_shows_that_the_camera_which_the_service_holds_is_monochrome(pi):
    writer = LogWriter(pi.door.log_file)
    writer.append([Event(Kind.GRANTED, pi.now, True, code="no-colour")])
    writer.close()
    assert "monochrome" in pi.check()["camera"].detail
    pi.log((Kind.STARTED, None))
    assert pi.check()["camera"].grade == "pass"
