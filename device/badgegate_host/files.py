"""Reading files that may be too large, and writing files that survive a power cut."""

import json
import os
from pathlib import Path
from typing import BinaryIO

from badgegate import limits
from badgegate.errors import ConfigError, FormatError


def read_limited(path: Path, most: int) -> bytes:
    if path.exists() and not path.is_file():
        raise FormatError(f"{path} is not a file")
    with path.open("rb") as file:
        if os.fstat(file.fileno()).st_size > most:
            raise FormatError(f"{path} is too large: the limit is {most:,} bytes")
        return file.read()


def read_text(path: Path) -> str:
    """Read a text file in UTF-8 or UTF-16, as editors save them, with any kind of line end."""
    data = read_limited(path, limits.CONFIG_BYTES)
    try:
        return "\n".join(data.decode(json.detect_encoding(data)).splitlines()) + "\n"
    except UnicodeError as error:
        raise ConfigError(f"{path} is not in a Unicode encoding; save it as UTF-8") from error


def write_durably(path: Path, data: bytes, private: bool = False) -> None:
    """Write a file so that, whenever the power fails, it holds all of the old content or all of the new.

    Writers of one path must take turns. The draft's name is fixed so that interruptions leave at most one behind.
    """
    draft = draft_of(path)
    try:
        with open_afresh(draft, private) as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        give_to_owner_of_folder(draft)
        draft.replace(path)
    except OSError as error:
        error.filename = str(path)  # The user has never heard of the draft.
        raise
    finally:
        draft.unlink(missing_ok=True)
    flush(path.parent)


def open_afresh(path: Path, private: bool) -> BinaryIO:
    """Open a new file in place of any that is there, so that it inherits no permissions."""
    path.unlink(missing_ok=True)
    return open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600 if private else 0o666))


def flush(path: Path) -> None:
    """Wait until a file or folder is on the disk. Windows cannot do so for a folder."""
    if os.name == "posix" or path.is_file():
        descriptor = os.open(path, os.O_RDWR if path.is_file() else os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def write_if_changed(path: Path, data: bytes, private: bool = False) -> bool:
    """Write the file unless it holds `data` already, and return whether it was written."""
    if changed := not path.exists() or path.read_bytes() != data:
        write_durably(path, data, private)
    return changed


def draft_of(path: Path) -> Path:
    return path.with_name(f".{path.name}.draft")


def give_to_owner_of_folder(path: Path) -> None:
    """Give a file that root wrote to its folder's owner, so that the service can read what was written under sudo."""
    if os.name == "posix" and os.geteuid() == 0 and (owner := path.parent.stat()).st_uid != path.stat().st_uid:
        os.chown(path, owner.st_uid, owner.st_gid)
