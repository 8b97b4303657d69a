"""The real loop, threads and files, on mock pins."""

import errno
import sqlite3
import threading
import time

import numpy as np
import pytest
from gpiozero.pins.mock import MockFactory

from badgegate.errors import BundleError, HardwareError
from badgegate.formats.reports import open_report
from badgegate_door.control.machine import Machine
from badgegate_door.control.messages import Signal, Switch
from badgegate_door.hardware.indicators import Indicators
from badgegate_door.hardware.pins import Pins
from badgegate_door.runtime import bundle_watcher, camera_worker, loop
from badgegate_door.storage.event_log import read_log
from badgegate_door.storage.install import install
from badgegate_host import database
from rig import KEY, bundle_id, door_folder, sealed
from running import EMPTY, Camera, Running, running, until


@pytest.fixture(autouse=True)
def brisk(monkeypatch):
    monkeypatch.setattr(bundle_watcher, "POLL_SECONDS", 0.01)
    monkeypatch.setattr(camera_worker, "RETRY_SECONDS", 0.01)


@pytest.fixture
def folder(tmp_path):
    return door_folder(tmp_path / "door", f"[usb]\nsticks = '{tmp_path / 'sticks'}'\n[inputs]\nexit = 5\n")


@pytest.fixture
def plug_in(tmp_path):
    def plug(data, name="sda1"):
        (stick := tmp_path / name).mkdir()
        (stick / "main.cbor").write_bytes(data)
        (tmp_path / "sticks").mkdir(exist_ok=True)
        return stick.rename(tmp_path / "sticks" / name)

    return plug


@pytest.fixture
def signals(monkeypatch):
    played = []
    monkeypatch.setattr(Indicators, "play", lambda _, signal, now: played.append(signal))
    return played


def no_camera():
    raise HardwareError("No camera was found")


def test_the_exit_button_works_with_no_camera_and_no_bundle(folder):
    folder.bundle_file.unlink()
    with running(folder, no_camera) as door:
        door.leave()
    faults = [event.detail for event in door.events if event.kind == "fault"]
    assert len(faults) == 2 and "has no bundle" in faults[0] and "No camera" in faults[1]


def test_a_hung_camera_starves_the_watchdog_but_not_the_exit_button(folder, monkeypatch):
    told, hung, freed = [], threading.Event(), threading.Event()
    monkeypatch.setattr(loop.SystemdNotifier, "notify", lambda _, text: told.append(text))
    monkeypatch.setattr(loop, "FEED_SECONDS", 0)
    with running(folder, lambda: Camera(lambda: hung.set() or (freed.wait() and EMPTY))) as door:
        until(lambda: hung.is_set() and "WATCHDOG=1" in told)
        monkeypatch.setattr(loop, "BLIND_SECONDS", 0)
        door.door.post(Switch("tamper", True))
        door.heard("tamper")
        told.clear()
        door.leave()
        freed.set()
    assert told == []


def test_a_camera_that_returns_garbage_opens_nothing_and_may_recover(folder):
    rng = np.random.default_rng(1)
    noise = [rng.integers(0, 256, shape, np.uint8) for shape in [(1, 1), (2, 900), (900, 3), (481, 641), (90, 90, 3)]]
    garbage = [*noise, EMPTY[:0], EMPTY.ravel(), EMPTY.astype(float), np.zeros((9, 9, 7), np.uint8)]
    with running(folder, lambda: Camera(lambda: garbage.pop(0) if garbage else EMPTY)) as door:
        door.heard("recovered")
        door.leave()
    assert [event.kind for event in door.events][:4] == ["started", "fault", "recovered", "exit-request"]


def test_a_card_left_in_view_opens_once_though_the_camera_stalls(door, card):
    picture, shown = card("ann"), []

    def give():
        shown.append(None)
        time.sleep(1.2 if len(shown) == 8 else 0)
        return picture

    with running(door, lambda: Camera(give)) as run:
        until(lambda: len(shown) > 16)
    assert [event.kind for event in run.events] == ["started", "granted", "unlock", "lock", "stopped"]
    assert [each.state for each in run.relay.states] == [False, True, False]


def test_the_exit_button_works_on_a_full_disk_and_the_gap_shows_after_a_restart(folder, monkeypatch, caplog):
    connect = database.connect

    def full(path, schema):
        if path == folder.log_file:
            raise OSError(errno.ENOSPC, "No space left on device")
        return connect(path, schema)

    with monkeypatch.context() as patch:
        patch.setattr(database, "connect", full)
        with running(folder) as door:
            door.leave()
    assert [event.number for event in door.events] == [0] * 5 and caplog.text.count("No space left") == 1
    with running(folder):
        pass
    assert [event.number for event in read_log(folder.log_file)] == [6, 7]


def test_the_exit_button_works_when_the_memory_cannot_be_read(folder):
    install(folder, sealed())
    sqlite3.connect(folder.state_file).execute("PRAGMA user_version = 9").connection.close()
    with running(folder) as door:
        door.leave()
    assert "No card works" in door.heard("fault").detail


@pytest.mark.parametrize("active_high", [True, False])
@pytest.mark.parametrize("end", ["stop", "machine fails", "thread fails"])
def test_the_relay_is_off_at_the_start_and_at_any_end(folder, monkeypatch, active_high, end):
    text = folder.config_text().replace("true", str(active_high).lower()).replace("0.2", "60")
    folder.config_file.write_text(text)
    with running(folder) as door:
        assert door.relay.state != active_high
        door.pins.imitate("exit", True)
        until(lambda: door.relay.state == active_high)
        if end == "machine fails":
            monkeypatch.setattr(Machine, "handle", lambda *_: 1 / 0)
            monkeypatch.setattr(Machine, "stop", lambda *_: 1 / 0)
        elif end == "thread fails":
            door.door.spawn(lambda: 1 / 0)
        until(lambda: end == "stop" or door.errors)
    assert [each.state == active_high for each in door.relay.states][-3:] == [False, True, False]


def test_a_button_that_is_stuck_at_the_start_or_bounces_opens_nothing(folder):
    with Pins(folder.config(), MockFactory()) as pins:
        pins.imitate("exit", True)
        panel, changes = Indicators(pins), []
        for beat, pressed in enumerate("####....#.#.#....####"):
            pins.imitate("exit", pressed == "#")
            changes += [(beat, each.active) for each in panel.tick(beat * 0.021)]
    assert changes == [(6, False), (19, True)]


def test_a_stick_installs_without_a_restart_and_takes_the_report(folder, plug_in, signals):
    with running(folder) as door:
        stick = plug_in(sealed(11))
        until(lambda: signals)
        assert signals == [Signal.STICK_DONE] and door.heard("bundle-installed").detail == "sequence 11"
    report = open_report((stick / "main.report").read_bytes(), KEY)
    assert (report.held, report.events[0].kind, report.config) == ((bundle_id(11),), "started", folder.config_text())


@pytest.mark.parametrize(("data", "reported"), [(sealed(9), True), (sealed(11)[:-1], False)], ids=["older", "damaged"])
def test_a_bad_stick_signals_failure_and_changes_nothing(folder, plug_in, signals, data, reported):
    before = folder.bundle_file.read_bytes()
    with running(folder) as door:
        stick = plug_in(data)
        until(lambda: signals)
        door.heard("bundle-refused")
    assert signals == [Signal.STICK_FAILED] and folder.bundle_file.read_bytes() == before
    assert (stick / "main.report").exists() == reported


def test_a_stick_rescues_a_door_that_would_not_start(folder, plug_in):
    folder.config_file.write_text(folder.config_text().replace("exit = 5", ""))
    folder.bundle_file.write_bytes(b"torn")
    with pytest.raises(BundleError):
        Running(folder, Camera)
    plug_in(sealed(11))
    with running(folder):
        assert folder.bundle().sequence == 11


def test_an_older_bundle_copied_over_the_file_never_comes_into_force(folder):
    install(folder, sealed(11))
    with running(folder) as door:
        (older := folder.path / "older").write_bytes(sealed(10))
        older.replace(folder.bundle_file)
        assert "older" in door.heard("fault").detail
    with running(folder) as door:
        assert "older" in door.heard("fault").detail
