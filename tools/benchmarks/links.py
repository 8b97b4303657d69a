"""Measure MQTT on Linux, through the real commands and a Mosquitto on loopback. SITE is copied, and needs one card."""

import multiprocessing
import os
import random
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from multiprocessing.queues import SimpleQueue
from pathlib import Path
from subprocess import DEVNULL, PIPE

import click
from gpiozero.pins.mock import MockFactory

from badgegate.formats.events import Event, Kind
from badgegate_door.hardware.pins import Pins
from badgegate_door.runtime import loop
from badgegate_door.storage.event_log import LogWriter, read_log
from badgegate_host.folder import DoorFolder
from badgegate_office.registry import doors
from badgegate_office.registry.holders import cards_in_use
from badgegate_office.registry.site import Site
from badgegate_office.sync import bundles
from benchmarks.door import cpu_seconds, mebibytes
from system.local_broker import LocalBroker

OFFICE, DOOR = (Path(sys.executable).with_name(name) for name in ("badgegate", "badgegate-door"))
BACKLOG = 20_000


class IdleCamera:
    live, frame_rate = True, 30.0

    def read(self) -> None:
        threading.Event().wait()

    def hold_exposure(self, hold: bool) -> None:
        pass

    def close(self) -> None:
        pass


def run_doors(folders: list[DoorFolder], installed: "SimpleQueue[float]") -> None:
    """Real doors, many to a process. They have no switches to read, and so need not tick as often."""
    loop.TICK_SECONDS = loop.IDLE_SECONDS = 1

    def hear(event: Event) -> None:
        if event.kind == Kind.BUNDLE_INSTALLED:
            installed.put(event.time)

    for folder in folders:
        door = loop.Door(folder, config := folder.config(), Pins(config, MockFactory()), IdleCamera, [hear])
        threading.Thread(target=door.run, args=[True]).start()
    threading.Event().wait()


def office(*arguments: object) -> tuple[str, float, float]:
    """What the command printed, and its seconds by the clock and of CPU."""
    start, before = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    said = subprocess.run([OFFICE, *map(str, arguments)], capture_output=True, text=True)
    cpu = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    return said.stdout + said.stderr, time.perf_counter() - start, cpu


@contextmanager
def linked_copy(source: Path, count: int) -> Iterator[tuple[Site, LocalBroker, list[DoorFolder]]]:
    with tempfile.TemporaryDirectory() as name, Site.open(shutil.copytree(source, Path(name) / "site")) as site:
        names = [f"door-{number}" for number in range(count)]
        with bundles.publishing(site):
            for door in doors.all_doors(site):
                doors.change(site, door.name, removal=doors.Removal.DONE)
            for each in names:
                doors.add(site, each)
        click.echo("mqtt: {1:.2f} s ({2:.2f} s of CPU)".format(*office(*(broker := LocalBroker(site.path)).setting_up)))
        broker.start()
        try:
            yield site, broker, [DoorFolder(shutil.copytree(site.door_folder(n).path, Path(name) / n)) for n in names]
        finally:
            broker.kill()


@click.group(help=__doc__)
def main() -> None:
    pass


site_argument = click.argument("source", metavar="SITE", type=click.Path(exists=True, path_type=Path))


@main.command()
@site_argument
@click.option("--doors", "count", default=100)
def revocation(source: Path, count: int) -> None:
    """How soon a change is in force on many doors."""
    with linked_copy(source, count) as (site, _, folders):
        context, cores = multiprocessing.get_context("spawn"), min(os.cpu_count() or 1, count)
        installed: SimpleQueue[float] = context.SimpleQueue()
        hosts = [context.Process(target=run_doors, args=[folders[n::cores], installed]) for n in range(cores)]
        for host in hosts:
            host.start()
        try:
            while office("status", site.path)[0].count(" OK") < count:
                assert all(host.is_alive() for host in hosts)
            click.echo("status: {1:.2f} s ({2:.2f} s of CPU)".format(*office("status", site.path)))
            holder = cards_in_use(site)[0][0]
            for change in ("suspend", "resume", "revoke"):
                before, start = sum(cpu_seconds(host.pid or 0) for host in hosts), time.time()
                with subprocess.Popen([OFFICE, change, site.path, holder.id], stdout=PIPE, text=True) as run:
                    said = run.communicate()[0].splitlines()[1]
                published = max(site.door_folder(each.path.name).bundle_file.stat().st_mtime for each in folders)
                ended, times = time.time(), [installed.get() - published for _ in folders]
                cpu = sum(cpu_seconds(host.pid or 0) for host in hosts) - before
                click.echo(
                    f"{change}: in force after {statistics.median(times):.2f} s (median), {max(times):.2f} s (last); "
                    f"{1000 * cpu / count:.0f} ms of CPU a door; the command took {ended - start:.2f} s: {said[:24]}"
                    f" Load {os.getloadavg()[0]:.1f}"
                )
            assert all(folder.bundle().holders[holder.number].cutoff for folder in folders)
        finally:
            for host in hosts:
                host.kill()


@main.command()
@site_argument
@click.option("--rounds", default=30)
def kills(source: Path, rounds: int) -> None:
    """Kill the broker, the door's process or `badgegate log` while events flow, and then compare the two logs."""
    with linked_copy(source, 1) as (site, broker, [folder]):
        folder.config_file.write_text(folder.config_text().replace("# exit", "exit"))
        rng, cut_short = random.Random(0), 0

        def start_door() -> "subprocess.Popen[bytes]":
            door = subprocess.Popen([DOOR, "run", folder.path, "--mock-pins"], stdin=PIPE, stdout=PIPE)
            assert door.stdin and door.stdout and door.stdout.readline()
            os.write(door.stdin.fileno(), b"exit\n")
            return door

        def stored() -> int:
            return int(site.value("SELECT count(*) FROM events"))

        for number in range(rounds):
            with closing(LogWriter(folder.log_file)) as log:
                last = log.append([Event(Kind.DOOR_OPENED, time.time(), True)] * 4000)[-1].number
            before, command = stored(), [str(OFFICE), "log", str(site.path)]
            with start_door() as door, subprocess.Popen(command, stdout=DEVNULL, stderr=DEVNULL) as reading:
                while stored() == before and reading.poll() is None:
                    time.sleep(0.01)
                time.sleep(rng.uniform(0, 0.1))
                [broker.kill, door.kill, reading.kill][number % 3]()
                reading.wait()
                door.kill()
            cut_short += before < stored() < last
            if number % 3 == 0:
                broker.start()
        with start_door() as door:
            time.sleep(5)  # For the last passage to end.
            office("log", site.path)
            door.kill()
        theirs = [(event.number, event.kind, event.time) for event in read_log(folder.log_file)]
        ours = site.db.execute("SELECT number, kind, time FROM events").fetchall()
        lost, doubled = len(set(theirs) - set(ours)), len(ours) - len(set(ours))
        click.echo(
            f"{rounds} kills, {cut_short} in mid-transfer: {len(theirs):,} events, {lost} lost, {doubled} doubled"
        )
        sys.exit(bool(lost or doubled))


@main.command()
@site_argument
def door(source: Path) -> None:
    """What the link adds to a door's memory, and how fast a backlog comes."""
    with linked_copy(source, 1) as (site, _, [folder]):
        linked = folder.config_text().replace("# exit", "exit")
        with closing(LogWriter(folder.log_file)) as log:
            log.append([Event(Kind.DOOR_OPENED, time.time(), True)] * BACKLOG)
        for name, text in {"Without": linked.partition("[mqtt]")[0], "With": linked}.items():
            folder.config_file.write_text(text)
            with subprocess.Popen([DOOR, "run", folder.path, "--mock-pins"], stdin=PIPE, stdout=PIPE) as process:
                assert process.stdout and process.stdout.readline()
                if text == linked:
                    click.echo("{0:,} events: {2:.2f} s ({3:.2f} s of CPU)".format(BACKLOG, *office("log", site.path)))
                    assert site.value("SELECT count(*) FROM events") > BACKLOG
                time.sleep(2)
                click.echo(f"{name} MQTT, and with no camera: {mebibytes(process.pid, 'VmHWM'):.0f} MiB at the peak")
                process.terminate()
