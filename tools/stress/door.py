"""SIGKILL the real door at random moments while it logs and installs bundles from sticks.

It must always start again on a valid bundle, no older than any that it reported, and keep every event that it printed.
DEMO is the folder that `tools/dev demo --out DEMO` made. A kill is not a power cut: it does not test the disk's cache.
"""

import json
import random
import shutil
import signal
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import click
from PIL import Image

from badgegate_door.output import event_json
from badgegate_door.storage import state
from badgegate_door.storage.event_log import read_log
from system.demo_door import DemoDoor, play_list

DOORS, STICKS, MOST_EVENTS = 4, 4, 10


def busy_frames(demo: Path, scratch: Path) -> Path:
    """Return a folder of frames that repeats each card once, and then a second of tiny empty frames."""
    Image.new("L", (64, 48), 128).save(empty := scratch / "empty.pgm")
    cards = sorted((demo / "frames").glob("*-00.jpg"))
    return play_list(scratch / "frames", [*cards, *[empty] * 35], 4000)


def plug_in_sticks(door: DemoDoor) -> None:
    """Put newer bundles on sticks. Each revokes one holder whom the next omits, so only the door's state has all."""
    shutil.rmtree(door.sticks, ignore_errors=True)
    step = door.folder.bundle().sequence - door.first.sequence
    for number in range(step + 1, step + 1 + STICKS):
        (stick := door.sticks / f"{number:06}").mkdir(parents=True)
        (stick / "main.cbor").write_bytes(door.bundle(door.first.sequence + number, range(number, number + 1)))


def run_and_kill(door: DemoDoor, frames: Path, rng: random.Random) -> list[dict[str, Any]]:
    """Start the door, kill it at a random moment, and return the events that it printed."""
    with door.start(frames) as process:
        assert process.stdout
        # The kill is timed from an event, so that the door is well into its work however slow the machine.
        lines = [process.stdout.readline() for _ in range(rng.randrange(MOST_EVENTS))]
        time.sleep(rng.uniform(0, 0.3))
        process.kill()
        lines += process.stdout
    assert process.returncode == -signal.SIGKILL, "the door ended by itself"
    return [json.loads(line) for line in lines]


def interrupted(door: DemoDoor) -> list[str]:
    """Return what the kill cut short, going by the files that it left behind."""
    journal = door.folder.path / "memory.db-journal"
    signs = {
        "a write to the log": (door.folder.path / "log.db-journal").exists(),
        "a write to the state": journal.exists() and any(journal.read_bytes()[:28]),
        "the writing of a bundle": (door.folder.path / ".bundle.cbor.draft").exists(),
        "the writing of a report": any(door.sticks.glob("*/.*.draft")),
    }
    return [name for name, found in signs.items() if found]


def check_nothing_is_lost(door: DemoDoor, reported: list[dict[str, Any]]) -> Counter[str]:
    logged = {event.number: json.loads(event_json(event)) for event in read_log(door.folder.log_file)}
    assert all(logged.get(event["number"]) == event for event in reported), "a reported event is not in the log"
    assert list(logged) == list(range(1, len(logged) + 1)), "the log has a gap"
    assert not [event for event in logged.values() if event["event"] in ("fault", "bundle-refused")]
    assert not list(door.folder.path.glob("*.damaged"))
    installed = door.folder.bundle().sequence - door.first.sequence
    assert state.recall(door.folder).cutoffs.keys() >= set(range(1, installed)), "a cut-off was forgotten"
    return Counter({"events reported, and none lost": len(reported), "bundles installed": installed})


def kill_one_door(demo: Path, kills: int, seed: int) -> Counter[str]:
    with tempfile.TemporaryDirectory() as scratch:
        door, frames, rng = DemoDoor(demo, Path(scratch)), busy_frames(demo, Path(scratch)), random.Random(seed)
        reported, tally, newest = [], Counter(kills=kills), 0
        for _ in range(kills):
            plug_in_sticks(door)
            reported += (events := run_and_kill(door, frames, rng))
            tally.update(f"left signs of cutting short {each}" for each in interrupted(door))
            told = [int(each["detail"].split()[1]) for each in events if each["event"] == "bundle-installed"]
            assert door.folder.bundle().sequence >= max([newest, *told]), "the door went back to an older bundle"
            newest = door.folder.bundle().sequence
        return tally + check_nothing_is_lost(door, reported)


@click.command(help=__doc__)
@click.argument("demo", type=click.Path(exists=True, path_type=Path))
@click.option("--kills", default=500, help=f"How many kills to share among {DOORS} doors.")
def main(demo: Path, kills: int) -> None:
    with ThreadPoolExecutor(DOORS) as pool:
        tallies = pool.map(lambda seed: kill_one_door(demo, len(range(seed, kills, DOORS)), seed), range(DOORS))
    for name, count in sum(tallies, Counter[str]()).items():
        click.echo(f"{count:6} {name}")
