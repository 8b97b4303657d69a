"""Measure MQTT on Linux, through the real commands and a Mosquitto on loopback. SITE is copied, and needs one card."""

import os
import random
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from subprocess import DEVNULL, PIPE

import click

from badgegate.formats.events import Kind
from badgegate_host.folder import DoorFolder
from badgegate_office.registry.holders import cards_in_use
from badgegate_office.registry.site import Site
from benchmarks.arguments import site_argument
from benchmarks.cost import cpu_seconds, mebibytes
from benchmarks.mqtt.rig import (
    OFFICE,
    compare_logs,
    install_doors,
    log_events,
    office,
    running_doors,
    site_copy,
    start_door,
)
from system.local_broker import LocalBroker

_BACKLOG = 20_000

main = click.Group(help=__doc__)


@contextmanager
def _linked_site(source: Path, count: int) -> Iterator[tuple[Site, LocalBroker, list[DoorFolder]]]:
    """Yield a copy of the site, its running Mosquitto, and the folders of `count` doors."""
    with site_copy(source, count) as site:
        broker = LocalBroker(site.path)
        click.echo(f"mqtt: {office(*broker.setting_up)}")
        broker.start()
        try:
            yield site, broker, install_doors(site, count)
        finally:
            broker.kill()


def _started_door(folder: DoorFolder) -> "subprocess.Popen[bytes]":
    """Start a door, and wait for its first event."""
    process = start_door(folder, PIPE)
    assert process.stdout and process.stdout.readline()
    return process


@main.command()
@site_argument
@click.option("--doors", "count", default=100, show_default=True)
def revocation(source: Path, count: int) -> None:
    """Measure how soon a change is in force at many doors."""
    with (
        _linked_site(source, count) as (site, _, folders),
        running_doors(folders, min(os.cpu_count() or 1, count)) as (hosts, installed),
    ):
        while office("status", site.path).output.count(" OK") < count:
            assert all(host.is_alive() for host in hosts)
        click.echo(f"status: {office('status', site.path)}")
        holder = cards_in_use(site)[0][0]
        for change in ("suspend", "resume", "revoke"):
            before, start = sum(cpu_seconds(host.pid or 0) for host in hosts), time.time()
            with subprocess.Popen([OFFICE, change, site.path, holder.id], stdout=PIPE, text=True) as run:
                reply = run.communicate()[0].splitlines()[1]
            published = max(site.door_folder(each.path.name).bundle_file.stat().st_mtime for each in folders)
            ended, times = time.time(), [installed.get() - published for _ in folders]
            cpu = sum(cpu_seconds(host.pid or 0) for host in hosts) - before
            click.echo(
                f"{change}: in force after {statistics.median(times):.2f} s (median), {max(times):.2f} s (last); "
                f"{1000 * cpu / count:.0f} ms of CPU a door; the command took {ended - start:.2f} s: {reply[:24]}"
                f" Load {os.getloadavg()[0]:.1f}"
            )
        assert all(folder.bundle().holders[holder.number].cutoff for folder in folders)


@main.command()
@site_argument
@click.option("--rounds", default=30, show_default=True)
def kills(source: Path, rounds: int) -> None:
    """Kill the broker, the door's process or `badgegate log` while events flow, and then compare the two logs."""
    with _linked_site(source, 1) as (site, broker, [folder]):
        rng, cut_short = random.Random(0), 0

        def door_in_use() -> "subprocess.Popen[bytes]":
            process = _started_door(folder)
            assert process.stdin
            os.write(process.stdin.fileno(), b"exit\n")
            return process

        def stored() -> int:
            return int(site.value("SELECT count(*) FROM events WHERE door = 'door-0'"))

        for number in range(rounds):
            last = log_events(folder, Kind.DOOR_OPENED, 4000)
            before, command = stored(), [str(OFFICE), "log", str(site.path)]
            with door_in_use() as door, subprocess.Popen(command, stdout=DEVNULL, stderr=DEVNULL) as reading:
                while stored() == before and reading.poll() is None:
                    time.sleep(0.01)
                time.sleep(rng.uniform(0, 0.1))
                [broker.kill, door.kill, reading.kill][number % 3]()
                reading.wait()
                door.kill()
            cut_short += before < stored() < last
            if number % 3 == 0:
                broker.start()
        with door_in_use() as door:
            time.sleep(5)  # The unlock that the exit button began must end first.
            office("log", site.path)
            door.kill()
        logged, lost, doubled = compare_logs(site, folder)
        click.echo(f"{rounds} kills, {cut_short} in mid-transfer: {logged:,} events, {lost} lost, {doubled} doubled")
        sys.exit(bool(lost or doubled))


@main.command()
@site_argument
def door(source: Path) -> None:
    """Measure what the link adds to a door's memory, and how fast a backlog of events arrives."""
    with _linked_site(source, 1) as (site, _, [folder]):
        linked = folder.config_text()
        log_events(folder, Kind.DOOR_OPENED, _BACKLOG)
        for name, text in {"Without": linked.partition("[mqtt]")[0], "With": linked}.items():
            folder.config_file.write_text(text)
            with _started_door(folder) as process:
                if text == linked:
                    click.echo(f"{_BACKLOG:,} events: {office('log', site.path)}")
                    assert site.value("SELECT count(*) FROM events") > _BACKLOG
                time.sleep(2)
                click.echo(f"{name} MQTT, and with no camera: {mebibytes(process.pid, 'VmHWM'):.0f} MiB at the peak")
                process.terminate()
