"""Measure the real door on Linux: its start, its memory over many frames, and what revocations cost it.

DEMO is the folder that `tools/dev demo --out DEMO` made.
"""

import json
import statistics
import tempfile
import time
from pathlib import Path

import click
from PIL import Image

from badgegate.policy import Situation
from badgegate.verifier import Verifier
from badgegate_door.hardware.recording import read_picture
from badgegate_door.storage.install import install
from benchmarks.arguments import FOLDER
from benchmarks.cost import cpu_seconds, mebibytes
from system.demo_door import DemoDoor, play_list

REVOCATIONS = 100_000
STARTS, VERDICTS = 7, 500


def first_verdict(door: DemoDoor, frames: Path) -> str:
    """Describe the time and the memory that a door takes from its start to its first grant."""
    runs = []
    for _ in range(STARTS):
        start = time.perf_counter()
        with door.start(frames) as process:
            next(line for line in process.stdout or () if json.loads(line)["event"] == "granted")
            runs.append((time.perf_counter() - start, cpu_seconds(process.pid), mebibytes(process.pid, "VmHWM")))
            process.terminate()
    wall, cpu, peak = map(statistics.median, zip(*runs, strict=True))
    return f"first verdict after {wall:.2f} s ({cpu:.2f} s of CPU), at most {peak:.0f} MiB resident"


def endurance(door: DemoDoor, frames: Path) -> str:
    """Describe the door's memory over a long run of frames."""
    samples = []
    with door.start(frames) as process:
        for _ in process.stdout or ():
            if resident := mebibytes(process.pid, "VmRSS"):
                samples.append((resident, mebibytes(process.pid, "VmHWM")))
    assert process.returncode == 0
    step = len(samples) // 10
    tenths = [statistics.median(size for size, _ in samples[n * step : (n + 1) * step]) for n in range(10)]
    return f"MiB resident, tenth by tenth: {' '.join(f'{each:.1f}' for each in tenths)}; peak {samples[-1][1]:.1f}"


def verdict_times(door: DemoDoor, picture: Path) -> str:
    """Describe the time of a verdict with and without the revocations. They take turns, to meet the same load."""
    frame, crowded = read_picture(picture), door.folder.bundle()
    doors = [(Verifier(each), Situation(cutoffs=each.cutoffs()), list[float]()) for each in (door.first, crowded)]
    for verifier, situation, times in doors * VERDICTS:
        start = time.thread_time()
        assert verifier.verify(frame, time.time(), situation).granted
        times.append(1000 * (time.thread_time() - start))
    without, with_them = (statistics.median(times) for *_, times in doors)
    return f"a verdict takes {with_them:.2f} ms of CPU, against {without:.2f} ms without them"


@click.command(help=__doc__)
@click.argument("demo", type=FOLDER)
@click.option(
    "--frames", "count", default=100_000, show_default=True, help="The length of the long run; 0 leaves it out."
)
def main(demo: Path, count: int) -> None:
    with tempfile.TemporaryDirectory() as name:
        door, filmed = DemoDoor(demo, scratch := Path(name)), demo / "frames"
        click.echo(f"A new site: {first_verdict(door, filmed)}")
        if count:
            for path in filmed.iterdir():  # A camera's frames need no decoding, and these need next to none.
                Image.open(path).save(scratch / f"{path.stem}.ppm")
            frames = play_list(scratch / "frames", sorted(scratch.glob("*.ppm")), count)
            click.echo(f"{count:,} frames: {endurance(door, frames)}")
        install(door.folder, door.bundle(door.first.sequence + 1, range(2**31, 2**31 + REVOCATIONS)))
        click.echo(f"{REVOCATIONS:,} revocations: {verdict_times(door, min(filmed.iterdir()))}")
        click.echo(f"{REVOCATIONS:,} revocations: {first_verdict(door, filmed)}")
