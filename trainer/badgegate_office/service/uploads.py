"""Files that operators have sent, and that have yet to be used. They are private, and are deleted after a day."""

import hashlib
import re
import shutil
import time
from pathlib import Path

from badgegate.errors import SiteError
from badgegate_office.config.calendar import DAY_SECONDS
from badgegate_office.config.names import folded, safe_file_name
from badgegate_office.registry.site import UPLOADS, Site

MOST_BYTES = 100 * 2**20
"""The size of one file."""
_SPARE_BYTES = 512 * 2**20
_KEPT_SECONDS = DAY_SECONDS


def batch_folder(site: Site, operator: str, batch: str) -> Path:
    """Return the folder of one form's files. No operator can name another's."""
    if not re.fullmatch(r"[0-9a-f]{16}", batch):
        raise SiteError("the page is out of date; open it again")
    return site.path / UPLOADS / f"{_short_digest(operator.casefold())}-{batch}"


def place_for(folder: Path, name: str) -> Path:
    """Return where a file goes. Files of one name from different folders stay apart."""
    parent, _, own = name.replace("\\", "/").rpartition("/")
    return folder / _short_digest(parent) / safe_file_name(own)


def make_room(path: Path) -> None:
    for folder in (path.parents[2], path.parents[1], path.parent):
        folder.mkdir(0o700, exist_ok=True)
    if shutil.disk_usage(path.parent).free < _SPARE_BYTES:
        raise SiteError("the disk is nearly full, so no more files can be taken")
    path.parents[1].touch()


def replace_older(folder: Path, since_ns: int) -> bool:
    """Let each file that came after a time replace earlier ones of its name, and return whether any has come."""
    times = {path: path.stat().st_mtime_ns for path in folder.glob("*/*")}
    new = {folded(path.stem) for path, moment in times.items() if moment > since_ns}
    for path, moment in times.items():
        if moment <= since_ns and folded(path.stem) in new:
            path.unlink(missing_ok=True)
    return bool(new)


def delete_old(site: Site) -> None:
    for folder in (site.path / UPLOADS).glob("*"):
        if time.time() - folder.stat().st_mtime > _KEPT_SECONDS:
            shutil.rmtree(folder, ignore_errors=True)


def _short_digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:12]
