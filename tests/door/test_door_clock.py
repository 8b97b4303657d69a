import subprocess
import time
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from badgegate.errors import ConfigError, HardwareError
from badgegate_door.cli import main
from badgegate_door.hardware import clock
from badgegate_door.hardware.clock import Clock, parse_time
from rig import CREATED, at, door_folder

LONDON = ZoneInfo("Europe/London")
BOOT, RTC = "proc/sys/kernel/random/boot_id", "sys/class/rtc/rtc0/since_epoch"


@pytest.fixture
def put(tmp_path):
    def write(name, text):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")

    return write


@pytest.fixture
def pi(tmp_path, put, monkeypatch):
    """The clock of a Pi that has just booted, with a folder for its /proc, /sys and /run."""
    monkeypatch.setattr(time, "clock_settime", lambda *_: None, raising=False)
    put("proc/device-tree/model", "Raspberry Pi 4")
    put(BOOT, "first")
    return Clock(door_folder(tmp_path / "door"), tmp_path)


def test_a_pi_trusts_ntp(pi, put):
    assert pi.source() is None
    put("run/systemd/timesync/synchronized", "")
    assert pi.source() == "NTP"


def test_a_battery_clock_is_trusted_unless_it_has_run_flat(pi, put):
    put(RTC, int(time.time()))
    assert pi.source() == "the battery clock"
    put(RTC, int(at("2000-01-01")))
    assert pi.source() is None


def test_set_time_is_trusted_until_the_next_boot(pi, put):
    pi.set(datetime.now(UTC))
    assert pi.source() == "set-time"
    put(BOOT, "second")
    assert pi.source() is None


def test_a_clock_that_could_not_be_set_is_not_trusted(pi, monkeypatch):
    def refuse(*_):
        raise PermissionError

    monkeypatch.setattr(time, "clock_settime", refuse)
    with pytest.raises(HardwareError, match="sudo"):
        pi.set(datetime.now(UTC))
    assert pi.source() is None


@pytest.mark.parametrize("text", ["2030-07-01 14:05", "2030-07-01T13:05:00Z", " 2030-07-01 15:05+02:00"])
def test_a_time_is_the_sites_unless_it_has_an_offset(text):
    assert parse_time(text, LONDON, CREATED) == datetime(2030, 7, 1, 13, 5, tzinfo=UTC)


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("01/07/2030 14:05", "such as"),
        ("2030-07-01", "such as"),
        ("2030-03-31 01:30", "add the offset"),
        ("2030-10-27 01:30", "add the offset"),
        ("2019-07-01 14:05", "bundle was made later"),
        ("3030-07-01 14:05", "up to 2100"),
    ],
)
def test_a_doubtful_time_is_refused(text, why):
    with pytest.raises(ConfigError, match=why):
        parse_time(text, LONDON, CREATED)


def test_set_time_sets_the_system_and_then_the_battery_clock(pi, put, command, monkeypatch):
    done = []
    monkeypatch.setattr(time, "clock_settime", lambda _, seconds: done.append(seconds))
    monkeypatch.setattr(subprocess, "run", lambda words, **_: done.append(words[0]))
    monkeypatch.setattr(clock, "Clock", lambda _: pi)
    put("dev/rtc0", "")
    assert "14:05:00 BST" in command("set-time", pi.folder.path, "2030-07-01", "14:05", program=main)
    assert done == [at("2030-07-01 14:05"), "hwclock"]
