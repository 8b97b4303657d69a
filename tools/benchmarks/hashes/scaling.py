"""This measures how the cost of `badgegate train --photos` grows with the number of photos."""

import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from badgegate_office.operations.sites import create_site
from badgegate_trainer.training.trained import Trained


@dataclass(frozen=True)
class Cost:
    seconds: float
    cores: float
    megabytes: float
    """The command and its workers held at most this much at once."""


def training_cost(trained: Trained, photos: list[Path]) -> Cost:
    with tempfile.TemporaryDirectory() as folder, create_site(Path(folder, "site"), trained) as site:
        Path(folder, "photos").mkdir()
        for photo in photos:
            shutil.copy(photo, Path(folder, "photos"))
        command = [Path(sys.executable).with_name("badgegate"), "train", site.path, "--photos", Path(folder, "photos")]
        began, busy, peak = time.monotonic(), dict[int, float](), 0
        process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(each.memory_info().rss for each in family))
                busy |= {each.pid: sum(each.cpu_times()[:2]) for each in family}
            time.sleep(0.2)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, "badgegate train")
        seconds = time.monotonic() - began
    return Cost(seconds, sum(busy.values()) / seconds, peak / 2**20)
