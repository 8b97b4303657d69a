"""A whole site in one file."""

import io
import os
import shutil
import tempfile
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import BinaryIO

from msgspec import Struct

from badgegate import limits
from badgegate.errors import BadgegateError, ErrorCode, SiteError
from badgegate.formats import encoding
from badgegate_host import files
from badgegate_office.registry import archive, audit, backups, state, vault
from badgegate_office.registry.site import DOORS, FACE_DETECTOR, REGISTRY, Site, check_vacant
from badgegate_office.sync import broker
from badgegate_office.sync.bundles import publish

_ABOUT_FORMAT = 1
_ABOUT = "badgegate-backup.cbor"
_STAGING = ".restoring-"
_SPARE_BYTES = 16 * 2**20
"""This much of the disk is left free, so that a revocation can still be stored."""


class _About(Struct, frozen=True, forbid_unknown_fields=True):
    made: int
    root: bytes
    """This tells one site from another."""


def write_backup(site: Site, target: Path, passphrase: str) -> Path | None:
    """Write all of the site that cannot be made again. Return the logo's path if that lies outside and is left out."""
    vault.check_new_passphrase(passphrase)
    root = state.root_key(site)
    if target.exists() and not _is_backup_of(root, target, passphrase):
        raise SiteError(f"{target} is something other than a backup of this site under this passphrase; name another")
    if (size := (site.path / REGISTRY).stat().st_size) > limits.BACKUP_BYTES - _SPARE_BYTES:
        raise SiteError(f"the site is larger than the {limits.BACKUP_BYTES // 2**30} GB that a backup can hold")
    same_disk = target.parent.stat().st_dev == site.path.stat().st_dev
    _check_room(site.path, 2 * size if same_disk else size)
    _check_room(target.parent, size)
    with _replacing(target) as file, closing(_members(site)) as members:
        archive.write(file, passphrase, members)
    return _logo_left_out(site)


def restore_backup(
    source: Path, path: Path, passphrase: str, ask_passphrase: Callable[[], str] | None = None
) -> datetime:
    """Make a site from a backup, and return when that was made. No card's files are drawn.

    `ask_passphrase` gives the passphrase of the signing keys, if they have one.
    """
    check_vacant(path)
    with closing(archive.read(source, passphrase)) as members:
        about = _about(members, source)
        path.mkdir(0o700, parents=True, exist_ok=True)
        for left_behind in path.glob(f"{_STAGING}*"):
            shutil.rmtree(left_behind)
        _check_room(path, source.stat().st_size)
        with tempfile.TemporaryDirectory(dir=path, prefix=_STAGING) as staging:
            _unpack(members, Path(staging).resolve(), source)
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


def _check_room(folder: Path, size: int) -> None:
    if (free := shutil.disk_usage(folder).free) < (needed := size + _SPARE_BYTES):
        raise SiteError(f"this needs {needed // 2**20:,} MB free in {folder}, which has only {free // 2**20:,} MB")


@contextmanager
def _replacing(target: Path) -> Iterator[BinaryIO]:
    """Yield a private draft, which takes the place of `target` only once it is whole and on the disk."""
    draft = files.draft_of(target)
    superseded = False
    try:
        with files.open_afresh(draft, private=True) as file:
            try:
                yield file
                file.flush()
                os.fsync(file.fileno())
            finally:
                superseded = not (draft.exists() and os.path.samestat(draft.stat(), os.fstat(file.fileno())))
        if superseded:
            raise SiteError(f"a later backup to {target} has taken over from this one")
        files.give_to_owner_of_folder(draft)
        draft.replace(target)
    finally:
        if not superseded:
            draft.unlink(missing_ok=True)
    files.flush(target.parent)


def _logo_left_out(site: Site) -> Path | None:
    return site.logo if site.logo and not site.logo.resolve().is_relative_to(site.path.resolve()) else None


def _own_files(site: Site) -> list[Path]:
    found = [
        *site.path.glob("*.toml"),
        *site.path.glob(FACE_DETECTOR),
        *site.path.glob(f"{DOORS}/*/door.toml"),
        *broker.editable_files(site),
    ]
    if site.logo and site.logo.is_file() and not _logo_left_out(site):
        found.append(site.path / site.logo.resolve().relative_to(site.path.resolve()))
    return found


def _move_in(staging: Path, path: Path) -> None:
    """Move the unpacked files into place. The registry goes last, since until it is there the folder is no site."""
    state.mark_restored(staging / REGISTRY)
    for each in staging.rglob("*"):
        each.chmod(0o700 if each.is_dir() else 0o600)
        files.flush(each)
    parts = sorted(staging.iterdir(), key=lambda each: each.name == REGISTRY)
    if taken := [each.name for each in parts if (path / each.name).exists()]:
        raise SiteError(f"{path} holds {taken[0]} already; name a new folder")
    for each in parts:
        each.rename(path / each.name)
    files.flush(path)


def _members(site: Site) -> Generator[archive.Member, None, None]:
    yield _ABOUT, io.BytesIO(encoding.pack(_ABOUT_FORMAT, _About(site.now(), state.root_key(site))))
    for path in _own_files(site):
        yield path.relative_to(site.path).as_posix(), io.BytesIO(path.read_bytes())
    with backups.snapshot(site) as registry:
        yield REGISTRY, registry


def _about(members: Iterator[archive.Member], source: Path) -> _About:
    name, content = next(members, ("", io.BytesIO()))
    if name != _ABOUT:
        raise SiteError(f"{source} is not a Badgegate backup")
    return encoding.unpack(content.read(limits.CONFIG_BYTES), _ABOUT_FORMAT, _About, "the backup")


def _unpack(members: Iterator[archive.Member], staging: Path, source: Path) -> None:
    for name, content in members:
        if staging not in (path := (staging / name).resolve()).parents:
            raise SiteError(f"{source} is not a Badgegate backup: it names a file outside the site")
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            shutil.copyfileobj(content, file)
    if not (staging / REGISTRY).exists():
        raise SiteError(f"{source} is not a Badgegate backup: it has no registry")


def _is_backup_of(root: bytes, path: Path, passphrase: str) -> bool:
    with suppress(BadgegateError), closing(archive.read(path, passphrase)) as members:
        return _about(members, path).root == root
    return False
