"""A copy of the demo's door, for the checks that run the real `badgegate-door` on it."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from msgspec.structs import replace

from badgegate.formats.bundle import seal_bundle
from badgegate.formats.history import FIRST_RANDOM_ID
from badgegate.policy import HolderStatus
from badgegate_host.folder import DoorFolder
from badgegate_office.operations.sites import FIRST_DOOR
from badgegate_office.registry.site import Site


class DemoDoor:
    def __init__(self, demo: Path, scratch: Path) -> None:
        with Site.open(demo / "site") as site:
            source, self._root = site.door_folder(FIRST_DOOR), site.vault.root
        self.folder, self.sticks = DoorFolder(scratch / "door"), scratch / "sticks"
        self.first = source.bundle()
        # pip compiles what it installs, and a checkout may not have. The first start fills this cache.
        self._environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(scratch / "pyc")}
        self.folder.path.mkdir()
        for file in (source.key_file, source.bundle_file):
            shutil.copy(file, self.folder.path)
        self.folder.config_file.write_text(f"{source.config_text()}[usb]\nsticks = '{self.sticks}'\n")

    def bundle(self, sequence: int, revoked: range) -> bytes:
        """Return a later bundle than the first, with this sequence number and these holders revoked too."""
        history = (*self.first.history, *range(FIRST_RANDOM_ID, FIRST_RANDOM_ID + sequence - self.first.sequence))
        holders = dict(self.first.holders) | dict.fromkeys(revoked, HolderStatus(cutoff=self.first.created))
        return seal_bundle(replace(self.first, history=history, holders=holders), self.folder.key(), self._root)

    def start(self, frames: Path) -> "subprocess.Popen[str]":
        program = Path(sys.executable).with_name("badgegate-door")
        command = [str(program), "run", str(self.folder.path), "--frames", str(frames), "--mock-pins", "--json"]
        return subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True, env=self._environment
        )


def play_list(folder: Path, pictures: list[Path], count: int) -> Path:
    """A folder of `count` frames, which are links to `pictures` over and over."""
    folder.mkdir()
    for number in range(count):
        picture = pictures[number % len(pictures)]
        (folder / f"{number}{picture.suffix}").symlink_to(picture.resolve())
    return folder
