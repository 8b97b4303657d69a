"""The ids and names that people choose, made safe to compare and to use as file names on any system."""

import re
import unicodedata

from badgegate.errors import SiteError

ID_CHARACTERS = 64
_FILE_NAME_BYTES = 200
_DEVICE = re.compile(r"(con|prn|aux|nul|com\w|lpt\w) *(\.|$)", re.IGNORECASE)
"""Names that Windows takes for a device, whatever their ending."""


def tidy(text: str) -> str:
    """Return the text on one line, with its accents composed."""
    return unicodedata.normalize("NFC", " ".join(text.split()))


def holder_id(text: str) -> str:
    clean = tidy(text)
    if not clean:
        raise SiteError("the id is empty")
    if not clean.isprintable():
        raise SiteError(f"the id {clean[:ID_CHARACTERS]!r} has an invisible character; type it again")
    if len(clean) > ID_CHARACTERS or len(file_stem(clean).encode()) > _FILE_NAME_BYTES:
        raise SiteError(f"the id {clean[:20]}... is too long; the limit is {ID_CHARACTERS} characters")
    return clean


def folded(identifier: str) -> str:
    """Return a form that is the same for any two ids that some file system would take for one."""
    return unicodedata.normalize("NFKC", tidy(identifier)).upper().casefold()


def searchable(text: str) -> str:
    """Return text without letter case or accents."""
    return "".join(each for each in unicodedata.normalize("NFKD", folded(text)) if not unicodedata.combining(each))


def safe_file_name(text: str) -> str:
    """Return a name like this one that is no path and no device, on any system."""
    name = "".join(each if each.isprintable() and each not in '<>:"/\\|?*' else "_" for each in text).rstrip(". ")
    if not name or len(name.encode()) > _FILE_NAME_BYTES:
        raise SiteError(f"the file's name is empty, or has over {_FILE_NAME_BYTES} characters; rename it")
    return f"_{name}" if _DEVICE.match(name) else name


def file_stem(identifier: str) -> str:
    """Return a name that differs for different ids, and is never a path. Unsafe characters are percent-encoded."""
    stem = "".join(each if each.isalnum() or each in " -_.@+" else _escaped(each) for each in identifier)
    return _escaped(stem[0]) + stem[1:] if stem[0] in ".-" or _DEVICE.match(stem) else stem


def group_name(text: str) -> str:
    return tidy(text).casefold()


def group_list(text: str | None) -> list[str] | None:
    return None if text is None else re.split(r"[,;|\n]", text)


def door_name(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,39}", text) or _DEVICE.match(text):
        raise SiteError(f"{text!r} cannot name a door: use up to 40 letters a-z, digits, - and _, such as back-gate")
    return text


def _escaped(character: str) -> str:
    return "".join(f"%{byte:02X}" for byte in character.encode())
