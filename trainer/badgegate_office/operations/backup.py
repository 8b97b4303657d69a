"""A whole site in one file: a zip archive, encrypted with a passphrase in the age format."""

import io
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path

from msgspec import Struct

from badgegate import limits
from badgegate.errors import BadgegateError, ErrorCode, SiteError
from badgegate.formats import encoding
from badgegate_host import files
from badgegate_office.registry import audit, state, vault
from badgegate_office.registry.site import DOORS, REGISTRY, Site, check_vacant
from badgegate_office.sync import broker
from badgegate_office.sync.bundles import publish

FORMAT = 1
_ABOUT = "badgegate-backup.cbor"


class _About(Struct, frozen=True, forbid_unknown_fields=True):
    made: int
    root: bytes
    """Tells one site from another."""


def write_backup(site: Site, target: Path, passphrase: str) -> Path | None:
    """Write all of the site that cannot be made again. Return the logo's path if that lies outside and is left out."""
    vault.check_new_passphrase(passphrase)
    root = state.root_key(site)
    if target.exists() and not _is_backup_of(root, target, passphrase):
        raise SiteError(f"{target} is something other than a backup of this site under this passphrase; name another")
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", strict_timestamps=False) as zipped:
        zipped.writestr(_ABOUT, encoding.pack(FORMAT, _About(site.now(), root)))
        zipped.writestr(REGISTRY, state.serialise(site))
        for path in _own_files(site):
            zipped.write(path, path.relative_to(site.path))
    if archive.tell() > limits.BACKUP_BYTES:
        raise SiteError(f"the site is larger than the {limits.BACKUP_BYTES // 2**30} GB that a backup can hold")
    files.write_durably(target, vault.encrypt(archive.getvalue(), passphrase), private=True)
    return _logo_left_out(site)


def restore_backup(
    source: Path, path: Path, passphrase: str, ask_passphrase: Callable[[], str] | None = None
) -> datetime:
    """Make a site from a backup, and return when that was made. The cards' files are then due to be drawn.

    `ask_passphrase` gives the passphrase of the signing keys, if they have one.
    """
    check_vacant(path)
    with _opened(source, passphrase) as (about, zipped):
        path.mkdir(0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path, prefix=".restoring-") as staging:
            zipped.extractall(staging, set(zipped.namelist()) - {_ABOUT})
            _move_in(Path(staging), path)
    made = datetime.fromtimestamp(about.made).astimezone()
    with Site.open(path, ask_passphrase) as site:
        audit.record(site, "restore", f"from the backup of {made:%Y-%m-%d %H:%M}")
        broker.write_files(site)
        try:
            publish(site, renew=True)
        except BadgegateError as error:
            raise SiteError(f"{path} is restored, but has no bundles: {error}", ErrorCode.UNFINISHED_RESTORE) from error
    return made


def _logo_left_out(site: Site) -> Path | None:
    return site.logo if site.logo and not site.logo.resolve().is_relative_to(site.path.resolve()) else None


def _own_files(site: Site) -> list[Path]:
    found = [*site.path.glob("*.toml"), *site.path.glob(f"{DOORS}/*/door.toml")]
    if site.logo and site.logo.is_file() and not _logo_left_out(site):
        found.append(site.path / site.logo.resolve().relative_to(site.path.resolve()))
    return found


def _move_in(staging: Path, path: Path) -> None:
    """The registry goes last: until it is there, the folder is no site."""
    state.mark_restored(staging / REGISTRY)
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
