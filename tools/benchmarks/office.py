"""Time the office through its commands, from a roster to a print-ready PDF. This needs Linux or macOS.

PHOTOS is a folder with one portrait of each person. If there are too few, mirror images make up the number.
"""

import csv
import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import click
from PIL import Image, ImageOps

from badgegate_trainer.photos.photo import photos_in
from benchmarks.arguments import FOLDER

# The command itself, which at the end writes down the CPU time of its main process: the share that no core can help.
_COMMAND = """
import atexit, os, pathlib, time
atexit.register(lambda: pathlib.Path(os.environ["SERIAL"]).write_text(str(time.process_time())))
from badgegate_office.cli import main
main()
"""


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float
    serial: float
    megabytes: float
    """This is the peak memory of the largest process."""

    def __str__(self) -> str:
        return f"{self.wall:7.2f} s, CPU {self.cpu:7.2f} s (main {self.serial:.2f} s), {self.megabytes:.0f} MB"


def run(work: Path, *arguments: str) -> Cost:
    """Run `badgegate` in the folder `work`, and return what it cost."""
    start, environment = time.perf_counter(), {**os.environ, "SERIAL": str(work / "serial")}
    command = [sys.executable, "-c", _COMMAND, *arguments]
    process = subprocess.Popen(command, cwd=work, env=environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) not in (0, 1):
        sys.exit(f"badgegate {arguments[0]} failed")
    serial = float((work / "serial").read_text())
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, serial, _megabytes(usage))


def _megabytes(usage: resource.struct_rusage) -> float:
    return usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def write_roster(work: Path, photos: list[Path], people: int, megapixels: float | None) -> None:
    if people > 2 * len(photos):
        sys.exit(f"{people} people need at least {(people + 1) // 2} photos")
    with (work / "roster.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "name", "photo", "role", "groups"])
        for number in range(people):
            photo, mirrored = photos[number % len(photos)].resolve(), number >= len(photos)
            if mirrored or megapixels:
                photo = _copy(photo, work / f"{number}.jpg", mirrored, megapixels)
            writer.writerow([f"E{number:05}", f"Zoë Example-{number}", photo, "Teacher", "staff"])


def _copy(photo: Path, target: Path, mirrored: bool, megapixels: float | None) -> Path:
    picture = Image.open(photo).convert("RGB")
    if megapixels:
        picture = ImageOps.scale(picture, (megapixels * 1e6 / picture.width / picture.height) ** 0.5)
    (ImageOps.mirror(picture) if mirrored else picture).save(target, quality=92)
    return target


@click.command(help=__doc__)
@click.argument("photos", type=FOLDER)
@click.option("--people", default=500, show_default=True)
@click.option("--megapixels", type=float, help="Enlarge every photo to this, as from a phone.")
@click.option("--site", type=FOLDER, help="Copy this site, in place of training a new one.")
@click.option("--detector", type=click.Path(exists=True, path_type=Path), help="Give the site this file of YuNet.")
def main(photos: Path, people: int, megapixels: float | None, site: Path | None, detector: Path | None) -> None:
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        write_roster(work, photos_in(photos), people, megapixels)
        if site:
            shutil.copytree(site, work / "site", ignore=shutil.ignore_patterns("cards", "print"))
        else:
            run(work, "init", "site")
        if detector:
            run(work, "face-detector", "site", "--from", str(detector.resolve()))
        click.echo(f"issue --roster {(issuing := run(work, 'issue', 'site', '--roster', 'roster.csv'))}")
        issued = sorted(path.stem for path in (work / "site" / "cards").glob("*.pdf"))
        click.echo(f"print          {(printing := run(work, 'print', 'site'))}")
        rate, cpu = len(issued) / (issuing.wall + printing.wall), (issuing.cpu + printing.cpu) / len(issued)
        click.echo(f"{len(issued)} cards of {people}: {rate:.1f} a second, {1000 * cpu:.0f} ms of CPU each")
        click.echo(f"issue again    {run(work, 'issue', 'site', '--roster', 'roster.csv')}")
        for name, tries in {
            "--help": [["--help"]] * 5,
            "list": [["list", "site"]] * 5,
            "revoke": [["revoke", "site", each] for each in issued[:5]],
        }.items():
            costs = [run(work, *arguments) for arguments in tries]
            middle = statistics.median_low(cost.wall for cost in costs)
            click.echo(f"{name:<15}{next(cost for cost in costs if cost.wall == middle)}")
