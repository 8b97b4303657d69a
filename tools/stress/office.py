"""Run the office's commands three at a time, kill half of them at random moments, and then audit the site.

SITE is copied, and stays as it is. PHOTOS holds portraits of at least eight people. This needs Linux or macOS.
"""

import multiprocessing
import os
import random
import shutil
import signal
import sys
import tempfile
import time
from collections import Counter
from dataclasses import dataclass, field
from multiprocessing.process import BaseProcess
from pathlib import Path

import click
from loky import get_reusable_executor

from badgegate.policy import HolderStatus
from badgegate.vision.images import decode_grey
from badgegate.vision.scan import find_codes
from badgegate_office.cli import main as badgegate
from badgegate_office.registry.holders import find
from badgegate_office.registry.site import Site
from badgegate_office.sync.bundles import publish
from badgegate_trainer.photos.photo import photos_in

_LEAVERS, _LOSERS = [f"leaver{n}" for n in range(4)], [f"loser{n}" for n in range(4)]
"""Leavers are never reissued, and so must stay revoked. Losers lose their cards again and again."""
_AT_ONCE = 3


@dataclass
class Evidence:
    """This holds what the commands have reported and written, which the audit holds the site to."""

    files: set[bytes] = field(default_factory=set)
    revoked: dict[str, int] = field(default_factory=dict)
    """This maps an id to the time of issue of the latest card that a command has reported revoked."""
    endings: Counter[str] = field(default_factory=Counter)
    seconds: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Running:
    arguments: list[str]
    process: BaseProcess
    started: float
    kill_after: float
    card: int | None


def start(site: Path, arguments: list[str], kill_after: float) -> Running:
    card = None
    if arguments[0] in ("revoke", "reissue"):
        with Site.open(site) as opened:
            latest = find(opened, arguments[1]).card
        card = latest.issued if latest else None
    process = multiprocessing.get_context("fork").Process(target=_run_quietly, args=[site, arguments])
    process.start()
    return Running(arguments, process, time.monotonic(), kill_after, card)


def _run_quietly(site: Path, arguments: list[str]) -> None:
    for stream in (1, 2):
        os.dup2(os.open(site.parent / "output", os.O_WRONLY | os.O_APPEND | os.O_CREAT), stream)
    try:
        badgegate([arguments[0], str(site), *arguments[1:]])
    finally:
        # A forked process waits for its idle workers, and nearly every kill would land in that wait.
        get_reusable_executor(reuse=True).shutdown()


def roster(work: Path, photos: list[Path], edition: int) -> list[str]:
    """Write a roster, and return the command that imports it.

    The leavers' role changes in each edition. That gives them new cards, but must not once they are revoked.
    """
    rows = [
        f"{each},{each},{photo.resolve()},Role {edition * (each in _LEAVERS)}"
        for each, photo in zip(_LEAVERS + _LOSERS, photos, strict=False)
    ]
    (path := work / f"{edition}.csv").write_text("\n".join(["id,name,photo,role", *rows]))
    return ["issue", "--roster", str(path)]


def settle(running: Running, site: Path, seen: Evidence) -> bool:
    """Kill the command if its time has come, note what it did, and return whether it has ended."""
    name, age = running.arguments[0], time.monotonic() - running.started
    if age > running.kill_after:
        running.process.kill()
    if (status := running.process.exitcode) is None:
        return False
    seen.endings[f"{name} {'killed' if status == -signal.SIGKILL else f'exit {status}'}"] += 1
    seen.files.update(path.read_bytes() for path in (site / "cards").glob("l*.png"))
    if status == 0:
        seen.seconds[name] = age
        if running.card:
            seen.revoked[running.arguments[1]] = max(running.card, seen.revoked.get(running.arguments[1], 0))
    return True


def audit(site: Site, seen: Evidence) -> list[str]:
    """Return a sentence for each fault in the site."""
    publish(site)
    statuses, faults = site.door_folder("main").bundle().holders, []
    for identifier in _LEAVERS + _LOSERS:
        number = find(site, identifier).number
        query = "SELECT issued FROM cards WHERE holder = ? AND issued >= ?"
        status = statuses.get(number, HolderStatus())
        live = [issued for (issued,) in site.db.execute(query, [number, status.cutoff])]
        # A new role brings a new card, and the old ones work until it is handed over. A lost card gets no such time.
        lasting = [issued for issued in live if identifier in _LOSERS or issued >= status.successor]
        if len(lasting) > 1:
            faults.append(f"{identifier} has {len(lasting)} live cards")
        if live and identifier in seen.revoked and (identifier in _LEAVERS or min(live) <= seen.revoked[identifier]):
            faults.append(f"a revocation of {identifier} was lost")
    codes = [find_codes(decode_grey(png))[0].text for png in seen.files]
    faults += ["a card is unrecorded" for code in codes if not site.value("SELECT 1 FROM cards WHERE code = ?", code)]
    faults += ["a command crashed"] * ("Traceback" in (site.path.parent / "output").read_text())
    return faults + ["the registry is damaged"] * (site.value("PRAGMA integrity_check") != "ok")


@click.command(help=__doc__)
@click.argument("original", metavar="SITE", type=click.Path(exists=True, path_type=Path))
@click.argument("photos", type=click.Path(exists=True, path_type=Path))
@click.option("--commands", default=300, show_default=True)
def main(original: Path, photos: Path, commands: int) -> None:
    rng, seen, faces = random.Random(1), Evidence(), photos_in(photos)
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        site = shutil.copytree(original, work / "site")
        running = [start(site, roster(work, faces, 0), float("inf"))]
        running[0].process.join()
        for number in range(1, commands + 1):
            leaver = _LEAVERS[rng.randrange(1 + len(_LEAVERS) * (number - 1) // commands)]
            choices = [["revoke", rng.choice(_LOSERS)], ["reissue", rng.choice(_LOSERS)], ["revoke", leaver]]
            choices += [["export", str(work / "stick")], roster(work, faces, number)]
            (arguments,) = rng.choices(choices, weights=[8, 10, 1, 2, 1])
            kill_after = rng.uniform(0, seen.seconds.get(arguments[0], 1)) if rng.random() < 0.5 else float("inf")
            running.append(start(site, arguments, kill_after))
            while len(running) >= (_AT_ONCE if number < commands else 1):
                running = [each for each in running if not settle(each, site, seen)]
                time.sleep(0.005)
        with Site.open(site) as opened:
            faults = audit(opened, seen)
    click.echo("\n".join(f"{times:5} {ending}" for ending, times in sorted(seen.endings.items())))
    click.echo("\n".join([f"{len(seen.files)} card files seen; {len(faults)} faults", *faults]))
    sys.exit(bool(faults))
