"""Measure a live site on Linux: a real `badgegate serve`, and real doors with idle cameras. SITE is copied."""

import json
import random
import socket
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from subprocess import DEVNULL, PIPE

import click
import httpx

from badgegate.formats.events import Kind
from badgegate_office.operations import notifying, operators, people
from badgegate_office.operations.policy import apply_policy
from badgegate_office.registry import doors, events
from badgegate_office.registry.holders import cards_in_use
from badgegate_office.registry.operators import Role
from badgegate_office.registry.site import POLICY, Site
from benchmarks.arguments import site_argument
from benchmarks.cost import mebibytes
from benchmarks.mqtt.receiver import Receiver, receiving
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
from system.local_broker import BuiltInBroker, LocalBroker

_POLICY = 'timezone = "UTC"\n[[allow]]\ngroups = ["everyone"]\n[[door]]\nname = "door-0"\nremote = true'
_UNLOCKS = 20

main = click.Group(help=__doc__)
mosquitto_option = click.option("--mosquitto", is_flag=True, help="Use Mosquitto in place of the built-in broker.")


class _LiveSite:
    """This holds a linked site, its doors' folders, and a service that can be killed and started again."""

    def __init__(self, site: Site, count: int, mosquitto: bool) -> None:
        self.site = site
        (site.path / POLICY).write_text(_POLICY)
        apply_policy(site)
        self.broker = (LocalBroker if mosquitto else BuiltInBroker)(site.path)
        office(*self.broker.setting_up)
        if mosquitto:
            self.broker.start()
        self.folders = install_doors(site, count)
        with socket.create_server(("127.0.0.1", 0)) as spare:
            self._port = spare.getsockname()[1]
        token = {"Authorization": f"Bearer {operators.create_token(site, 'Benchmark', Role.OFFICE)}"}
        self.api = httpx.Client(
            base_url=f"http://127.0.0.1:{self._port}/api", headers=token, trust_env=False, timeout=60
        )
        self.start_service()

    def start_service(self) -> None:
        """Start `badgegate serve`, and wait until it listens."""
        self.service = subprocess.Popen([OFFICE, "serve", self.site.path, "--port", str(self._port)], stdout=PIPE)
        assert self.service.stdout and self.service.stdout.readline()

    def kill_service(self) -> None:
        self.service.kill()
        self.service.wait()

    def start_door(self) -> "subprocess.Popen[bytes]":
        """Start the first door."""
        return start_door(self.folders[0], DEVNULL, DEVNULL)

    def wait_for_event(self, position: int) -> bool:
        """Wait until the site has stored an event at this position, and return whether it did in time."""
        return _wait_for(lambda: events.last_position(self.site) >= position)


@contextmanager
def _live_site(source: Path, count: int, mosquitto: bool = False) -> Iterator[_LiveSite]:
    with site_copy(source, count) as site:
        live = _LiveSite(site, count, mosquitto)
        try:
            yield live
        finally:
            live.kill_service()
            live.broker.kill()


def _wait_for(condition: Callable[[], object], seconds: float = 90) -> bool:
    deadline = time.monotonic() + seconds
    while not (met := bool(condition())) and time.monotonic() < deadline:
        time.sleep(0.02)
    return met


@main.command()
@site_argument
@click.option("--doors", "count", default=100, show_default=True)
@mosquitto_option
def delays(source: Path, count: int, mosquitto: bool) -> None:
    """Measure how soon an event is in the stream that pages follow, and a change is in force at every door."""
    with _live_site(source, count, mosquitto) as live, running_doors(live.folders, 2) as (_, installed):
        assert _wait_for(lambda: all(door.heard and not door.behind for door in doors.all_doors(live.site)))
        _time_events(live)
        here = f"/people/{cards_in_use(live.site)[0][0].number}"
        for method, path in (("PUT", "suspension"), ("DELETE", "suspension"), ("POST", "revoke")):
            time.sleep(1)
            start = time.time()
            confirmed = len(live.api.request(method, f"{here}/{path}").json()["doors"]["confirmed"])
            replied, last = time.time() - start, max(installed.get() for _ in live.folders) - start
            click.echo(f"{method} {path}: in force after {last:.2f} s; {confirmed} confirmed after {replied:.2f} s")


def _time_events(live: _LiveSite) -> None:
    def unlock_repeatedly() -> None:
        for _ in range(_UNLOCKS):
            start = time.perf_counter()
            live.api.post("/doors/door-0/unlock").raise_for_status()
            orders.append(time.perf_counter() - start)

    orders, lags = list[float](), list[float]()
    with live.api.stream("GET", "/events/stream", params={"after": events.last_position(live.site)}) as reply:
        (thread := threading.Thread(target=unlock_repeatedly)).start()
        for event in (json.loads(line[5:]) for line in reply.iter_lines() if line.startswith("data:")):
            if event["kind"] == Kind.REMOTE_UNLOCK:
                lags.append(time.time() - event["time"])
            if len(lags) == _UNLOCKS:
                break
    thread.join()
    click.echo(
        f"An event is in the stream after {statistics.median(lags):.2f} s (median), {max(lags):.2f} s (slowest)."
    )
    click.echo(f"A remote unlock is confirmed after {statistics.median(orders):.2f} s (median).")


@main.command()
@site_argument
@click.option("--rounds", default=12, show_default=True)
@mosquitto_option
def kills(source: Path, rounds: int, mosquitto: bool) -> None:
    """Kill the service, a door and the broker in turn while events, alarms and changes flow, and count what is lost."""
    with receiving() as receiver, _live_site(source, 1, mosquitto) as live:
        site, folder, before = live.site, live.folders[0], events.last_position(live.site)
        notifying.add_destination(site, "alerts", f"json://127.0.0.1:{receiver.server_port}")
        notifying.add_destination(site, "webhook", f"http://127.0.0.1:{receiver.server_port}")
        holder = cards_in_use(site)[0][0]
        cut_short = _kill_in_turn(live, holder.id, rounds, mosquitto)
        _catch_up(live, receiver)
        logged, lost, doubled = compare_logs(site, folder)
        received = len(set(receiver.positions))
        unsent = events.last_position(site) - before - received
        current = folder.bundle().holders[holder.number].groups == cards_in_use(site)[0][0].groups
        click.echo(f"{rounds} kills, {cut_short} in mid-transfer: {logged:,} events, {lost} lost, {doubled} doubled")
        click.echo(f"The door has the last change: {current}. Of {rounds} alarms, {receiver.alarms} were sent.")
        click.echo(f"The webhook lacks {unsent} events, and had {len(receiver.positions) - received} twice.")
        sys.exit(bool(lost or doubled or unsent or not current or receiver.alarms < rounds))


def _kill_in_turn(live: _LiveSite, holder: str, rounds: int, mosquitto: bool) -> int:
    """Kill one process in each round, and return how many kills came before all of that round's events had."""
    site, rng, cut_short = live.site, random.Random(0), 0
    for number in range(rounds):
        log_events(live.folders[0], Kind.DOOR_OPENED, 6000)
        log_events(live.folders[0], Kind.FORCED_OPEN, 1)
        stored, door = events.last_position(site), live.start_door()
        change = threading.Thread(target=people.set_groups, args=[site, holder, [f"round-{number}"]])
        live.wait_for_event(stored + 1)
        change.start()
        time.sleep(rng.uniform(0, 0.2))
        victim = (live.service, door, live.broker if mosquitto else live.service)[number % 3]
        victim.kill()
        cut_short += events.last_position(site) < stored + 6001
        if victim is live.service:
            live.service.wait()
            live.start_service()
        elif victim is live.broker:
            live.broker.start()
        change.join()
        door.kill()
        door.wait()
    return cut_short


def _catch_up(live: _LiveSite, receiver: Receiver) -> None:
    """Wait until the site has all of the door's events, and the receiver all of the site's.

    The service is started again because a new one sends repeated alarms at once, and not after a quarter of an hour.
    """

    def has_every_event() -> bool:
        lost = compare_logs(live.site, live.folders[0])[1]
        return not (lost or doors.all_doors(live.site)[0].behind)

    live.kill_service()
    with live.start_door() as door:
        live.start_service()
        time.sleep(3)
        _wait_for(has_every_event)
        live.kill_service()
        live.start_service()
        _wait_for(lambda: max(receiver.positions, default=0) == events.last_position(live.site))
        time.sleep(3)
        door.kill()


@main.command()
@site_argument
@click.option("--events", "total", default=1_000_000, show_default=True, type=click.IntRange(10))
def memory(source: Path, total: int) -> None:
    """Measure the service's memory as events come through its built-in broker."""
    with _live_site(source, 1) as live:
        start = time.perf_counter()
        for step in range(1, 11):
            log_events(live.folders[0], Kind.DOOR_OPENED, total // 10)
            with live.start_door() as door:
                assert live.wait_for_event(step * total // 10)
                door.kill()
            stored, size = events.last_position(live.site), mebibytes(live.service.pid, "VmRSS")
            click.echo(f"{stored:>9,} events, {time.perf_counter() - start:4.0f} s: {size:.0f} MiB")
