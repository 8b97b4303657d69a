"""Both benchmarks work on a copy of a site, with real doors that have no camera."""

import multiprocessing
import resource
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from multiprocessing.process import BaseProcess
from multiprocessing.queues import SimpleQueue
from pathlib import Path

from gpiozero.pins.mock import MockFactory

from badgegate.formats.events import Event, Kind
from badgegate_door.hardware.pins import Pins
from badgegate_door.runtime import loop
from badgegate_door.storage.event_log import LogWriter, read_log
from badgegate_host.folder import DoorFolder
from badgegate_office.registry import doors
from badgegate_office.registry.site import Site
from badgegate_office.sync import bundles

OFFICE, DOOR = (Path(sys.executable).with_name(name) for name in ("badgegate", "badgegate-door"))


@dataclass(frozen=True)
class Finished:
    """This holds a command's output, and how long it took."""

    output: str
    seconds: float
    cpu_seconds: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s ({self.cpu_seconds:.2f} s of CPU)"


def office(*arguments: object) -> Finished:
    """Run `badgegate` with these arguments."""
    start, before = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    done = subprocess.run([OFFICE, *map(str, arguments)], capture_output=True, text=True)
    cpu = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    return Finished(done.stdout + done.stderr, time.perf_counter() - start, cpu)


@contextmanager
def site_copy(source: Path, count: int) -> Iterator[Site]:
    """Yield a temporary copy of a site, with `count` new doors in place of its own. The first is door-0."""
    with tempfile.TemporaryDirectory() as name, Site.open(shutil.copytree(source, Path(name, "site"))) as site:
        with bundles.publishing(site):
            for door in doors.all_doors(site):
                doors.change(site, door.name, removal=doors.Removal.DONE)
            for each in _door_names(count):
                doors.add(site, each)
        yield site


def install_doors(site: Site, count: int) -> list[DoorFolder]:
    """Copy the folder of each door out of a `site_copy`, as an installer copies it to a Pi."""
    names = _door_names(count)
    return [DoorFolder(shutil.copytree(site.door_folder(name).path, site.path.parent / name)) for name in names]


def _door_names(count: int) -> list[str]:
    return [f"door-{number}" for number in range(count)]


def start_door(folder: DoorFolder, stdout: int, stderr: int | None = None) -> "subprocess.Popen[bytes]":
    """Start a door as a process of its own. It gets an exit button, which keeps it running without a camera."""
    folder.config_file.write_text(folder.config_text().replace("# exit", "exit"))
    command = [str(DOOR), "run", str(folder.path), "--mock-pins"]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=stdout, stderr=stderr)


@contextmanager
def running_doors(
    folders: list[DoorFolder], processes: int
) -> Iterator[tuple[list[BaseProcess], "SimpleQueue[float]"]]:
    """Run many doors in a few processes. Yield those, and a queue of the times at which doors install bundles."""
    context = multiprocessing.get_context("spawn")
    installed: SimpleQueue[float] = context.SimpleQueue()
    shares = (folders[number::processes] for number in range(processes))
    hosts: list[BaseProcess] = [context.Process(target=_run_doors, args=[share, installed]) for share in shares]
    for host in hosts:
        host.start()
    try:
        yield hosts, installed
    finally:
        for host in hosts:
            host.kill()


def log_events(folder: DoorFolder, kind: Kind, count: int) -> int:
    """Add events to the log of a door that is not running, and return the number of the last."""
    with closing(LogWriter(folder.log_file)) as log:
        return log.append([Event(kind, time.time(), True)] * count)[-1].number


def compare_logs(site: Site, folder: DoorFolder) -> tuple[int, int, int]:
    """Return how many events the door has logged, how many of them the site lacks, and how many it has twice."""
    logged = {(event.number, event.kind, event.time) for event in read_log(folder.log_file)}
    stored = site.db.execute("SELECT number, kind, time FROM events WHERE door = ?", [folder.path.name]).fetchall()
    return len(logged), len(logged - set(stored)), len(stored) - len(set(stored))


class _IdleCamera:
    """This camera never delivers a frame."""

    live, frame_rate = True, 30.0

    def read(self) -> None:
        threading.Event().wait()

    def hold_exposure(self, hold: bool) -> None:
        pass

    def close(self) -> None:
        pass


def _run_doors(folders: list[DoorFolder], installed: "SimpleQueue[float]") -> None:
    """Run each door on a thread. They have no switches to read, and so need not tick as often."""
    loop.TICK_SECONDS = loop.IDLE_SECONDS = 1

    def note_install(event: Event) -> None:
        if event.kind == Kind.BUNDLE_INSTALLED:
            installed.put(event.time)

    for folder in folders:
        door = loop.Door(folder, config := folder.config(), Pins(config, MockFactory()), _IdleCamera, [note_install])
        threading.Thread(target=door.run, args=[True]).start()
    threading.Event().wait()
