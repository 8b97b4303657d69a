"""Time each page of the console, and each call of its API, at a copy of SITE that is made very large.

The times include loopback.
"""

import re
import shutil
import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click
import httpx
import numpy as np

from badgegate.formats.events import Event, Kind
from badgegate.reasons import Reason
from badgegate_office.operations import operators
from badgegate_office.operations.policy import apply_policy
from badgegate_office.registry import events as event_table
from badgegate_office.registry.doors import all_doors
from badgegate_office.registry.operators import Role
from badgegate_office.registry.site import Site
from badgegate_office.web.server import listen
from benchmarks.arguments import site_argument
from benchmarks.large_site import add_doors, add_holders

_ROUNDS = 20
_ADDRESSES = """/ /people /people?q={word} /people?group=visitors /people?page=40 /people/{n} /people/{n}/edit
    /people/new /visitors /inside /inside/screen /account /settings/alerts /api/inside /api/openapi.json
    /import /print /check /access /access/ask?who=e{n}&door=main /doors /doors/at/main /events
    /events?who=e{n} /events?door=main&show=all /events?show=refused /audit /jobs /settings /settings/operators
    /settings/keys /settings/records /api/status /api/people?text={word} /api/people/{n} /api/events /api/audit"""
_CHANGES = (
    ("PUT", "/api/people/{n}/suspension", None),
    ("DELETE", "/api/people/{n}/suspension", None),
    ("PUT", "/api/people/{n}/groups", {"groups": ["staff"]}),
    ("PUT", "/api/people/{n}/leaving", {"on": "2099-01-01"}),
    ("POST", "/api/people/{n}/revoke", None),
    ("PUT", "/api/lockdown", None),
    ("DELETE", "/api/lockdown", None),
)
"""Each of these writes every door's bundle. The forms of the pages call the same operations."""


@contextmanager
def signed_in(site: Site) -> Iterator[httpx.Client]:
    """Serve the site, and yield a client that has an administrator's session and token."""
    with listen(site.path, "127.0.0.1", 0) as listening:
        (thread := threading.Thread(target=listening.run)).start()
        link = listening.console.link(operators.invite(site, "Benchmark", Role.ADMINISTRATOR))
        headers = {"Authorization": f"Bearer {operators.create_token(site, 'Benchmark', Role.ADMINISTRATOR)}"}
        try:
            with httpx.Client(
                base_url=listening.console.address, headers=headers, trust_env=False, timeout=60
            ) as client:
                client.headers["x-csrftoken"] = re.findall('name="csrf" content="(.*?)"', client.get(link).text)[0]
                client.post(link, data={"password": "for a benchmark alone"})
                yield client
        finally:
            listening.server.should_exit = True
            thread.join()


def _add_events(site: Site, count: int, holders: int) -> None:
    """Add an entry every 30 seconds, at each door in turn."""
    doors, now = all_doors(site), site.now()
    for at, door in enumerate(doors):
        made = [
            Event(Kind.GRANTED, now - 30 * n, True, 1 + n // len(doors), 1 + n % holders, 1, Reason.OK)
            for n in range(at, count, len(doors))
        ]
        event_table.add(site, door.name, "made up", made)


def _time(client: httpx.Client, method: str, address: str, body: object = None) -> float:
    start = time.perf_counter()
    client.request(method, address, json=body).raise_for_status()
    return 1000 * (time.perf_counter() - start)


@click.command(help=__doc__)
@site_argument
@click.option("--holders", default=50_000, show_default=True)
@click.option("--doors", default=100, show_default=True)
@click.option("--events", default=1_000_000, show_default=True)
def main(source: Path, holders: int, doors: int, events: int) -> None:
    with tempfile.TemporaryDirectory() as work, Site.open(shutil.copytree(source, Path(work, "site"))) as site:
        with site.transaction():
            add_holders(site, holders, portraits=False)
            add_doors(site, doors)
            _add_events(site, events, holders)
        apply_policy(site)
        rng, times = np.random.default_rng(1), defaultdict[str, list[float]](list)
        with signed_in(site) as client:
            for _ in range(_ROUNDS):
                for address in _ADDRESSES.split():
                    filled = address.format(n=rng.integers(1, holders), word=rng.bytes(2).hex())
                    times[address].append(_time(client, "GET", filled))
            for number in (1, 2, 3):
                for method, address, body in _CHANGES:
                    times[f"{method} {address}"].append(_time(client, method, address.format(n=number), body))
    for address, each in sorted(times.items(), key=lambda pair: -np.median(pair[1])):
        click.echo(f"{address:<36} median {np.median(each):6.1f} ms, slowest {max(each):6.1f} ms")
    pages = [each for address, found in times.items() if "/api/" not in address for each in found]
    click.echo(f"95% of {len(pages)} page loads took under {np.percentile(pages, 95):.0f} ms.")
