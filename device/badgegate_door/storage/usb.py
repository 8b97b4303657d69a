"""USB sticks: a bundle comes in, and a report that only the site can read goes out."""

import os
from contextlib import suppress
from pathlib import Path

from badgegate.errors import BadgegateError, BundleError, HardwareError
from badgegate.formats.bundle import Bundle, open_bundle
from badgegate.formats.reports import Report, seal_report
from badgegate_door.storage.bundles import read_bundle
from badgegate_door.storage.install import Installed, install
from badgegate_door.storage.report import full_report
from badgegate_host import files
from badgegate_host.folder import BUNDLE_SUFFIX, REPORT_SUFFIX, DoorFolder


class UsbMounts:
    """This notices each stick that is newly mounted."""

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
    """Return whether a stick is mounted here.

    A mount point is made a moment before the stick is mounted on it. One that cannot be read hides no other.
    """
    with suppress(OSError):
        return os.path.ismount(path) or any(path.iterdir())
    return False


def find_bundles(folder: DoorFolder, stick: Path) -> list[tuple[Bundle, Path, bytes]]:
    """Return this door's latest bundles, from the top of the stick and one folder down. Raises BundleError.

    There are several only if copies of a site have each written one, and none follows another.
    """
    key = folder.key()
    name = key.name + BUNDLE_SUFFIX
    found, problem = [], f"the stick has no {name}; write it with `badgegate export`"
    for path in [*stick.glob(name), *sorted(stick.glob(f"*/{name}"))]:
        try:
            found.append((open_bundle(data := read_bundle(path), key), path, data))
        except (BadgegateError, OSError) as error:
            problem = str(error)
    if not found:
        raise BundleError(problem)
    return [each for each in found if not any(b.id != each[0].id and b.follows(each[0].id) for b, *_ in found)]


def exchange(folder: DoorFolder, stick: Path, clock_trusted: bool = False) -> Installed | None:
    """Install from a stick, and leave a report beside each bundle, even one that is too old to install."""
    offered, installed, refusals = find_bundles(folder, stick), [], []
    try:
        for *_, data in offered:
            try:
                installed.append(install(folder, data))
            except BundleError as error:
                refusals.append(error)
    finally:
        for bundle, path, _ in offered:
            _leave_report(folder, full_report(folder, clock_trusted, bundle), path.with_suffix(REPORT_SUFFIX))
    if not installed:
        raise refusals[0]
    return next(filter(None, reversed(installed)), None)


def _leave_report(folder: DoorFolder, report: Report, path: Path) -> None:
    try:
        files.write_durably(path, seal_report(report, folder.key()))
    except OSError as error:
        raise HardwareError(f"the stick cannot take the door's report: {error.strerror}") from error
