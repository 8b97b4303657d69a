"""A whole site in one file: a zip archive, encrypted with a passphrase in the age format."""

import io
import sqlite3
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import datetime
from pathlib import Path

from msgspec import Struct

from badgegate import encoding, limits
from badgegate.errors import BadgegateError, SiteError
from badgegate_door import files
from badgegate_trainer.site import vault
from badgegate_trainer.site.site import DOORS, REGISTRY, Site, check_vacant

FORMAT = 1
_ABOUT = "badgegate-backup.cbor"


class _About(Struct, frozen=True, forbid_unknown_fields=True):
    made: int
    root: bytes
    """Tells one site from another."""


def write_backup(site: Site, target: Path, passphrase: str) -> None:
    """Cards, sheets and bundles are left out, since they follow from the rest."""
    root = site.value("SELECT root FROM site")
    if target.exists() and not _is_backup_of(root, target, passphrase):
        raise SiteError(f"{target} is something other than a backup of this site under this passphrase; name another")
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", strict_timestamps=False) as zipped:
        zipped.writestr(_ABOUT, encoding.pack(FORMAT, _About(site.now(), root)))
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
    with _opened(source, passphrase) as (about, zipped):
        path.mkdir(0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path, prefix=".restoring-") as staging:
            zipped.extractall(staging, set(zipped.namelist()) - {_ABOUT})
            _move_in(Path(staging), path)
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
        # The doors may have bundles that this registry never made, so none is up to date until it has a new one.
        db.execute("UPDATE doors SET digest = NULL")
    for each in staging.rglob("*"):
        each.chmod(0o700 if each.is_dir() else 0o600)
    parts = sorted(staging.iterdir(), key=lambda each: each.name == REGISTRY)
    if taken := [each.name for each in parts if (path / each.name).exists()]:
        raise SiteError(f"{path} holds {taken[0]} already; name a new folder")
    for each in parts:
        each.rename(path / each.name)


def _is_backup_of(root: bytes, path: Path, passphrase: str) -> bool:
    with suppress(BadgegateError), _opened(path, passphrase) as (about, _):
        return about.root == root
    return False


@contextmanager
def _opened(path: Path, passphrase: str) -> Iterator[tuple[_About, zipfile.ZipFile]]:
    with path.open("rb") as file:
        if file.read(18) != b"age-encryption.org":
            raise SiteError(f"{path} is not a backup")
    plain = vault.decrypt(files.read_limited(path, 2 * limits.BACKUP_BYTES), passphrase, str(path))
    try:
        with zipfile.ZipFile(io.BytesIO(plain)) as zipped:
            if sum(each.file_size for each in zipped.infolist()) > limits.BACKUP_BYTES:
                raise zipfile.BadZipFile
            yield encoding.unpack(zipped.read(_ABOUT), FORMAT, _About, "the backup"), zipped
    except (zipfile.BadZipFile, KeyError) as error:
        raise SiteError(f"{path} is not a Badgegate backup") from error
