"""Measure a live site on Linux: a real `badgegate serve`, and real doors with idle cameras. SITE is copied."""

import json
import multiprocessing
import random
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from multiprocessing.queues import SimpleQueue
from pathlib import Path
from subprocess import DEVNULL, PIPE

import click
import httpx

from badgegate.formats.events import Event, Kind
from badgegate_door.storage.event_log import LogWriter, read_log
from badgegate_host.folder import DoorFolder
from badgegate_office.operations import notifying, operators, people
from badgegate_office.operations.policy import apply_policy
from badgegate_office.registry import doors, events
from badgegate_office.registry.holders import cards_in_use
from badgegate_office.registry.operators import Role
from badgegate_office.registry.site import POLICY, Site
from badgegate_office.sync import bundles
from benchmarks.door import mebibytes
from benchmarks.links import DOOR, OFFICE, office, run_doors, site_argument
from system.local_broker import BuiltInBroker, LocalBroker


class Rig:
    """A linked site, its doors' folders, and a service that can be killed."""

    def __init__(self, site: Site, count: int, mosquitto: bool) -> None:
        self.site, names = site, [f"door-{number}" for number in range(count)]
        with bundles.publishing(site):
            for door in doors.all_doors(site):
                doors.change(site, door.name, removal=doors.Removal.DONE)
            for each in names:
                doors.add(site, each)
        (site.path / POLICY).write_text(
            'timezone = "UTC"\n[[allow]]\ngroups = ["everyone"]\n[[door]]\nname = "door-0"\nremote = true'
        )
        apply_policy(site)
        self.broker = (LocalBroker if mosquitto else BuiltInBroker)(site.path)
        office(*self.broker.setting_up)
        if mosquitto:
            self.broker.start()
        self.folders = [DoorFolder(shutil.copytree(site.door_folder(n).path, site.path.parent / n)) for n in names]
        with socket.create_server(("127.0.0.1", 0)) as spare:
            self._port = spare.getsockname()[1]
        token = {"Authorization": f"Bearer {operators.create_token(site, 'Benchmark', Role.OFFICE)}"}
        self.api = httpx.Client(
            base_url=f"http://127.0.0.1:{self._port}/api", headers=token, trust_env=False, timeout=60
        )
        self.service = self.serve()

    def serve(self) -> "subprocess.Popen[bytes]":
        self.service = subprocess.Popen([OFFICE, "serve", self.site.path, "--port", str(self._port)], stdout=PIPE)
        assert self.service.stdout and self.service.stdout.readline()
        return self.service

    def start_door(self) -> "subprocess.Popen[bytes]":
        """Start the first door as a process. Its exit button keeps it running without a camera."""
        folder = self.folders[0]
        folder.config_file.write_text(folder.config_text().replace("# exit", "exit"))
        return subprocess.Popen([DOOR, "run", folder.path, "--mock-pins"], stdin=PIPE, stdout=DEVNULL, stderr=DEVNULL)

    def log(self, kind: Kind, count: int) -> None:
        with closing(LogWriter(self.folders[0].log_file)) as log:
            log.append([Event(kind, time.time(), True)] * count)


@contextmanager
def _rig(source: Path, count: int, mosquitto: bool = False) -> Iterator[Rig]:
    with tempfile.TemporaryDirectory() as name, Site.open(shutil.copytree(source, Path(name, "site"))) as site:
        rig = Rig(site, count, mosquitto)
        try:
            yield rig
        finally:
            for host in multiprocessing.active_children():
                host.kill()
            rig.service.kill()
            rig.service.wait()
            rig.broker.kill()


def _wait_for(condition: Callable[[], object], seconds: float = 90) -> bool:
    deadline = time.monotonic() + seconds
    while not (met := bool(condition())) and time.monotonic() < deadline:
        time.sleep(0.02)
    return met


@click.group(help=__doc__)
def main() -> None:
    pass


mosquitto_option = click.option("--mosquitto", is_flag=True, help="Use it in place of the built-in broker.")


@main.command()
@site_argument
@click.option("--doors", "count", default=100)
@mosquitto_option
def delays(source: Path, count: int, mosquitto: bool) -> None:
    """How soon an event is in the stream that pages follow, and a change is in force at every door."""
    with _rig(source, count, mosquitto) as rig:
        context = multiprocessing.get_context("spawn")
        installed: SimpleQueue[float] = context.SimpleQueue()
        hosts = [context.Process(target=run_doors, args=[rig.folders[n::2], installed], daemon=True) for n in range(2)]
        for host in hosts:
            host.start()
        assert _wait_for(lambda: all(door.heard and not door.behind for door in doors.all_doors(rig.site)))
        _time_events(rig)
        here = f"/people/{cards_in_use(rig.site)[0][0].number}"
        for method, path in (("PUT", "suspension"), ("DELETE", "suspension"), ("POST", "revoke")):
            time.sleep(1)
            start = time.time()
            confirmed = len(rig.api.request(method, f"{here}/{path}").json()["doors"]["confirmed"])
            replied, last = time.time() - start, max(installed.get() for _ in rig.folders) - start
            click.echo(f"{method} {path}: in force after {last:.2f} s; {confirmed} confirmed after {replied:.2f} s")


def _time_events(rig: Rig) -> None:
    def unlock_again_and_again() -> None:
        for _ in range(20):
            start = time.perf_counter()
            rig.api.post("/doors/door-0/unlock").raise_for_status()
            orders.append(time.perf_counter() - start)

    orders, lags = list[float](), list[float]()
    with rig.api.stream("GET", "/events/stream", params={"after": events.last_position(rig.site)}) as reply:
        (thread := threading.Thread(target=unlock_again_and_again)).start()
        for event in (json.loads(line[5:]) for line in reply.iter_lines() if line.startswith("data:")):
            lags += [time.time() - event["time"]] * (event["kind"] == Kind.REMOTE_UNLOCK)
            if len(lags) == 20:
                break
    thread.join()
    click.echo(
        f"An event is in the stream after {statistics.median(lags):.2f} s (median), {max(lags):.2f} s (slowest)."
    )
    click.echo(f"A remote unlock is confirmed after {statistics.median(orders):.2f} s (median).")


class _Hook(BaseHTTPRequestHandler):
    positions: list[int] = []  # noqa: RUF012 - every request adds to the same two
    forced: list[int] = []  # noqa: RUF012

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.positions.extend(each["position"] for each in body.get("data", ()))
        for line in body.get("message", "").splitlines():
            self.forced.extend(
                [int(line.split(", ")[1].split()[0]) if "times" in line else 1] * line.startswith("forced")
            )
        self.send_response(200)
        self.end_headers()

    def log_message(self, *_: object) -> None:
        pass


@main.command()
@site_argument
@click.option("--rounds", default=12)
@mosquitto_option
def kills(source: Path, rounds: int, mosquitto: bool) -> None:
    """Kill the service, a door and the broker in turn while events, alarms and changes flow, and count what is lost."""
    with HTTPServer(("127.0.0.1", 0), _Hook) as hook, _rig(source, 1, mosquitto) as rig:
        threading.Thread(target=hook.serve_forever, daemon=True).start()
        site, rng, before = rig.site, random.Random(0), events.last_position(rig.site)
        notifying.add_destination(site, "alerts", f"json://127.0.0.1:{hook.server_port}")
        notifying.add_destination(site, "webhook", f"http://127.0.0.1:{hook.server_port}")
        holder, cut_short = cards_in_use(site)[0][0], 0
        for number in range(rounds):
            rig.log(Kind.DOOR_OPENED, 6000)
            rig.log(Kind.FORCED_OPEN, 1)
            stored, door = events.last_position(site), rig.start_door()
            change = threading.Thread(target=people.set_groups, args=[site, holder.id, [f"round-{number}"]])
            _wait_for(lambda stored=stored: events.last_position(site) > stored)  # type: ignore[misc]
            change.start()
            time.sleep(rng.uniform(0, 0.2))
            victim = (rig.service, door, rig.broker if mosquitto else rig.service)[number % 3]
            victim.kill()
            cut_short += events.last_position(site) < stored + 6001
            if victim is rig.service:
                rig.service.wait()
                rig.serve()
            elif victim is rig.broker:
                rig.broker.start()
            change.join()
            door.kill()
            door.wait()
        rig.service.kill()  # A new service tells of repeated alarms at once, and not after a quarter of an hour.
        rig.service.wait()
        with rig.start_door() as door:
            _hear_out(rig)
            door.kill()
        theirs = {(each.number, each.time) for each in read_log(rig.folders[0].log_file)}
        ours = site.db.execute("SELECT number, time FROM events WHERE door = 'door-0'").fetchall()
        lost, doubled = len(theirs - set(ours)), len(ours) - len(set(ours))
        unsent = events.last_position(site) - before - len(set(_Hook.positions))
        current = rig.folders[0].bundle().holders[holder.number].groups == cards_in_use(site)[0][0].groups
        click.echo(
            f"{rounds} kills, {cut_short} in mid-transfer: {len(theirs):,} events, {lost} lost, {doubled} doubled"
        )
        click.echo(f"The door has the last change: {current}. Of {rounds} alarms, {sum(_Hook.forced)} were sent.")
        click.echo(
            f"The webhook lacks {unsent} events, and had {len(_Hook.positions) - len(set(_Hook.positions))} twice."
        )
        sys.exit(bool(lost or doubled or unsent or not current or sum(_Hook.forced) < rounds))


def _hear_out(rig: Rig) -> None:
    def has_all() -> bool:
        logged = sum(1 for _ in read_log(rig.folders[0].log_file))
        return not doors.all_doors(rig.site)[0].behind and logged == rig.site.value(
            "SELECT count(*) FROM events WHERE door = 'door-0'"
        )

    rig.serve()
    time.sleep(3)
    _wait_for(has_all)
    rig.service.kill()
    rig.service.wait()
    rig.serve()
    _wait_for(lambda: max(_Hook.positions) == events.last_position(rig.site))
    time.sleep(3)


@main.command()
@site_argument
@click.option("--events", "total", default=1_000_000)
def memory(source: Path, total: int) -> None:
    """The service's memory as events come through its built-in broker."""
    with _rig(source, 1) as rig:
        start = time.perf_counter()
        for step in range(1, 11):
            rig.log(Kind.DOOR_OPENED, total // 10)
            with rig.start_door() as door:
                assert _wait_for(lambda step=step: events.last_position(rig.site) >= step * total // 10)  # type: ignore[misc]
                door.kill()
            size = mebibytes(rig.service.pid, "VmRSS")
            click.echo(
                f"{events.last_position(rig.site):>9,} events, {time.perf_counter() - start:4.0f} s: {size:.0f} MiB"
            )
