"""A whole site in one file: a zip archive, encrypted with a passphrase in the age format."""

import io
import sqlite3
import tempfile
import zipfile
from contextlib import closing
from datetime import datetime
from pathlib import Path

from msgspec import Struct

from badgegate import encoding, limits
from badgegate.errors import SiteError
from badgegate_door import files
from badgegate_trainer.site import vault
from badgegate_trainer.site.site import DOORS, REGISTRY, Site, check_vacant

FORMAT = 1
_ABOUT = "badgegate-backup.cbor"


class _About(Struct, frozen=True, forbid_unknown_fields=True):
    made: int


def write_backup(site: Site, target: Path, passphrase: str) -> None:
    """Cards, sheets and bundles are left out, since they follow from the rest."""
    if target.exists() and not _is_age_file(target):
        raise SiteError(f"{target} is something other than a backup; name another file")
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", strict_timestamps=False) as zipped:
        zipped.writestr(_ABOUT, encoding.pack(FORMAT, _About(site.now())))
        with site.transaction():
            zipped.writestr(REGISTRY, site.db.serialize())
        for path in _own_files(site):
            zipped.write(path, path.relative_to(site.path))
    if archive.tell() > limits.BACKUP_BYTES:
        raise SiteError(f"the site is larger than the {limits.BACKUP_BYTES // 2**30} GB that a backup can hold")
    files.write_durably(target, vault.encrypt(archive.getvalue(), passphrase), private=True)


def restore_backup(source: Path, path: Path, passphrase: str) -> datetime:
    """When the backup was made. The bundles and the cards' files are then due to be written."""
    check_vacant(path)
    if not _is_age_file(source):
        raise SiteError(f"{source} is not a backup")
    plain = vault.decrypt(files.read_limited(source, 2 * limits.BACKUP_BYTES), passphrase, str(source))
    try:
        with zipfile.ZipFile(io.BytesIO(plain)) as zipped:
            about = encoding.unpack(zipped.read(_ABOUT), FORMAT, _About, "the backup")
            if sum(each.file_size for each in zipped.infolist()) > limits.BACKUP_BYTES:
                raise zipfile.BadZipFile
            path.mkdir(0o700, parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=path, prefix=".restoring-") as staging:
                zipped.extractall(staging, set(zipped.namelist()) - {_ABOUT})
                _move_in(Path(staging), path)
    except (zipfile.BadZipFile, KeyError) as error:
        raise SiteError(f"{source} is not a Badgegate backup") from error
    return datetime.fromtimestamp(about.made).astimezone()


def logo_left_out(site: Site) -> Path | None:
    return site.logo if site.logo and not site.logo.resolve().is_relative_to(site.path.resolve()) else None


def _own_files(site: Site) -> list[Path]:
    found = [*site.path.glob("*.toml"), *site.path.glob(f"{DOORS}/*/door.toml")]
    if site.logo and site.logo.is_file() and not logo_left_out(site):
        found.append(site.path / site.logo.resolve().relative_to(site.path.resolve()))
    return found


def _move_in(staging: Path, path: Path) -> None:
    """The registry goes last: until it is there, the folder is no site."""
    with closing(sqlite3.connect(staging / REGISTRY)) as db, db:
        db.execute("UPDATE cards SET written = 0")
    for each in staging.rglob("*"):
        each.chmod(0o700 if each.is_dir() else 0o600)
    parts = sorted(staging.iterdir(), key=lambda each: each.name == REGISTRY)
    if taken := [each.name for each in parts if (path / each.name).exists()]:
        raise SiteError(f"{path} holds {taken[0]} already; name a new folder")
    for each in parts:
        each.rename(path / each.name)


def _is_age_file(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(18) == b"age-encryption.org"
