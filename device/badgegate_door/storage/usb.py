"""USB sticks: a bundle comes in, and a report that only the site can read goes out."""

import os
from contextlib import suppress
from pathlib import Path

from badgegate import limits
from badgegate.errors import BadgegateError, BundleError, HardwareError
from badgegate.formats.bundle import Bundle, open_bundle
from badgegate.formats.events import seal_report
from badgegate_door.storage.install import install
from badgegate_door.storage.report import full_report
from badgegate_host import files
from badgegate_host.folder import BUNDLE_SUFFIX, REPORT_SUFFIX, DoorFolder


class UsbMounts:
    def __init__(self, mounts: Path) -> None:
        self._mounts = mounts
        self._known: set[Path] = set()

    def arrived(self) -> list[Path]:
        present = set()
        with suppress(OSError):
            present = set(filter(_is_stick, self._mounts.iterdir()))
        new, self._known = present - self._known, present
        return sorted(new)


def _is_stick(path: Path) -> bool:
    """A mount point is made a moment before the stick is mounted on it. One that cannot be read hides no other."""
    with suppress(OSError):
        return os.path.ismount(path) or any(path.iterdir())
    return False


def find_bundle(folder: DoorFolder, stick: Path) -> tuple[Path, bytes]:
    """The newest of this door's bundles, at the top of the stick or one folder down. Raises BundleError."""
    key = folder.key()
    name = key.name + BUNDLE_SUFFIX
    found, problem = [], f"the stick has no {name}; write it with `badgegate export`"
    for path in [*stick.glob(name), *stick.glob(f"*/{name}")]:
        try:
            data = files.read_limited(path, limits.BUNDLE_BYTES)
            found.append((open_bundle(data, key).sequence, path, data))
        except (BadgegateError, OSError) as error:
            problem = str(error)
    if not found:
        raise BundleError(problem)
    return max(found)[1:]


def exchange(folder: DoorFolder, stick: Path) -> Bundle | None:
    """A stick with one of this door's bundles gets the report, even if that bundle is too old to install."""
    path, data = find_bundle(folder, stick)
    try:
        return install(folder, data)
    finally:
        _leave_report(folder, path.with_suffix(REPORT_SUFFIX))


def _leave_report(folder: DoorFolder, path: Path) -> None:
    report = seal_report(full_report(folder), folder.key())
    try:
        files.write_durably(path, report)
    except OSError as error:
        raise HardwareError(f"the stick cannot take the door's report: {error.strerror}") from error
