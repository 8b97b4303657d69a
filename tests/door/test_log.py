"""The log and the memory, and what damage to either costs."""

import json
import random
import sqlite3
from contextlib import closing

import pytest

from badgegate.formats.events import Event, Kind
from badgegate.policy import HolderStatus
from badgegate.reasons import Reason
from badgegate_door.cli import main
from badgegate_door.control.facts import Cutoff, WrongPins
from badgegate_door.runtime.event_writer import EventWriter
from badgegate_door.storage import state
from badgegate_door.storage.event_log import LogWriter, log_name, read_log
from badgegate_door.storage.install import install
from badgegate_door.storage.report import full_report
from rig import CREATED, bundle, bundle_id, door_folder, sealed

GRANT = Event(Kind.GRANTED, CREATED, True, holder=2, issued=700, reason=Reason.OK, distance=0.25)
REVOKED = {1: HolderStatus(cutoff=500)}


def record(folder, *items):
    heard = []
    event_writer = EventWriter(folder, [heard.append])
    for item in items:
        event_writer.add(item)
    event_writer.finish()
    event_writer.run()
    return heard


@pytest.fixture
def folder(tmp_path):
    folder = door_folder(tmp_path / "door")
    install(folder, sealed(11, REVOKED))
    record(folder, Cutoff(2, 700), WrongPins(3, 5, True), *[GRANT] * 150)
    return folder


def garbled(data, rng):
    """A page or a stretch overwritten, a few bytes of a page's head or tail changed, or the end cut off."""
    page = 4096 * rng.randrange(len(data) // 4096)
    start, length = rng.choice([(page, 4096), (page + rng.randrange(110), 2), (page + 4090 - rng.randrange(400), 3)])
    return data[:start] + rng.randbytes(length) + (data[start + length :] if rng.random() < 0.9 else b"")


def test_the_log_is_bounded_and_its_gaps_show(folder, command):
    with closing(LogWriter(folder.log_file, capacity=6)) as writer:
        writer.lost = 3
        writer.append([GRANT])
    lines = [json.loads(line) for line in command("log", folder.path, "--json", program=main).splitlines()]
    assert [line.get("number") or -line["lost"] for line in lines] == [-148, 149, 150, -3, 154]
    assert {"holder": 2, "reason": "ok", "distance": 0.25, "time": CREATED}.items() <= lines[1].items()
    assert command("log", folder.path, "--last", 1, program=main).endswith("granted  holder 2 distance 0.25\n")


def test_the_memory_keeps_what_it_is_told(folder):
    assert state.recall(folder) == state.DoorState({bundle_id(11)}, {1: 500, 2: 700}, [WrongPins(3, 5, True)])


def test_an_event_is_on_the_disk_before_anyone_hears_of_it(folder):
    found = []
    event_writer = EventWriter(folder, [lambda event: found.append(event in read_log(folder.log_file))])
    event_writer.add(GRANT)
    event_writer.finish()
    event_writer.run()
    assert found == [True]


def test_a_corrupt_log_is_set_aside_and_loses_no_cutoff_and_no_bundle_id(folder):
    name, before = log_name(folder.log_file), state.recall(folder)
    folder.log_file.write_bytes(b"nonsense" * 999)
    assert full_report(folder).held == (bundle_id(11),)
    assert [event.kind for event in record(folder, GRANT)] == ["fault", "granted"]
    assert state.recall(folder) == before and log_name(folder.log_file) != name
    assert (folder.path / "log.db.damaged").exists()


@pytest.mark.parametrize("content", [None, b"", b"nonsense" * 999], ids=["deleted", "emptied", "overwritten"])
def test_a_lost_memory_is_rebuilt_from_the_log_and_the_bundle(folder, content):
    folder.state_file.unlink() if content is None else folder.state_file.write_bytes(content)
    assert state.recall(folder).cutoffs == {2: 700}
    install(folder, sealed(12))
    assert state.recall(folder) == state.DoorState({bundle_id(12)}, {1: 500, 2: 700})


def test_a_memory_that_is_damaged_while_the_door_runs_is_rebuilt(folder):
    folder.state_file.write_bytes(b"nonsense" * 999)
    record(folder, bundle(11, REVOKED), WrongPins(3, 1, False))
    assert state.recall(folder) == state.DoorState({bundle_id(11)}, {1: 500, 2: 700}, [WrongPins(3, 1, False)])


def test_a_garbled_row_shows_as_a_gap(folder):
    with closing(sqlite3.connect(folder.log_file)) as db, db:
        db.execute("UPDATE events SET kind = 'gr@nted' WHERE number = 2")
        db.execute("UPDATE events SET time = 1e300 WHERE number = 3")
    assert [event.number for event in read_log(folder.log_file, most=4)] == [1, 4]


def test_however_a_file_is_garbled_the_door_still_records_and_reports(folder):
    rng, sound = random.Random(1), {path: path.read_bytes() for path in (folder.log_file, folder.state_file)}
    for _ in range(40):
        victim = rng.choice(list(sound))
        for path, data in sound.items():
            path.write_bytes(garbled(data, rng) if path == victim else data)
        full_report(folder)
        state.repair(folder)
        assert record(folder, WrongPins(4, 1, False), GRANT)[-1].number
        assert WrongPins(4, 1, False) in state.recall(folder).wrong_pins


def test_a_log_of_the_first_release_gains_codes_without_being_changed(folder):
    sentences = [
        ("refused", "there is glare on the portrait; tilt the card a little"),
        ("fault", "Webcam 0 gave no frame."),
        ("fault", "/door has no bundle; give it one. No card works"),
        ("recovered", "the broker answers again"),
        ("unlock", "until the unlocked hours end"),
    ]
    with closing(sqlite3.connect(folder.log_file)) as db:
        db.executescript("DELETE FROM events; ALTER TABLE events DROP COLUMN code; PRAGMA user_version = 1")
        db.executemany("INSERT INTO events (kind, detail, time, clock_trusted) VALUES (?, ?, 1, 1)", sentences)
        db.commit()
    before, codes = folder.log_file.read_bytes(), ["glare", "camera", "no-bundle", "broker", None]
    assert [event.code for event in read_log(folder.log_file)] == codes and folder.log_file.read_bytes() == before
    record(folder, GRANT)
    assert [event.code for event in read_log(folder.log_file)] == [*codes, None]
