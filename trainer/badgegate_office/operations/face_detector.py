"""Giving a site the YuNet face detector. Nothing else in the office downloads anything."""

import hashlib
import http.client
import os
import urllib.request
from pathlib import Path

from badgegate.errors import ErrorCode, SiteError
from badgegate_host import files
from badgegate_office.registry import audit
from badgegate_office.registry.site import FACE_DETECTOR, Site
from badgegate_trainer.photos.yunet_file import BYTES, NAME, REPOSITORY, SHA256

_HUB = "https://huggingface.co"
_TIMEOUT_SECONDS = 30


def install_face_detector(site: Site, source: Path | None = None) -> bool:
    """Store the detector in the site, and return whether the site lacked a sound copy. Raises SiteError.

    `source` is the file, or a folder that holds it. Without one, it is fetched from its makers.
    """
    target = site.path / FACE_DETECTOR
    sound = target.is_file() and _is_yunet(_start_of(target))
    if sound and source is None:
        return False
    data = _download() if source is None else _read(source)
    if not sound:
        with site.transaction():
            files.write_durably(target, data)
            audit.record(site, "face-detector", NAME)
    return not sound


def download_address() -> str:
    """Return the file's address. HF_ENDPOINT names a mirror, as it does for Hugging Face's own clients."""
    return f"{(os.environ.get('HF_ENDPOINT') or _HUB).rstrip('/')}/{REPOSITORY}/resolve/main/{NAME}"


def _download() -> bytes:
    address = download_address()
    try:
        with urllib.request.urlopen(address, timeout=_TIMEOUT_SECONDS) as response:
            data: bytes = response.read(BYTES + 1)
    except (OSError, ValueError, http.client.HTTPException) as error:
        cause = getattr(error, "reason", error)
        raise SiteError(f"{address} could not be fetched ({cause})", ErrorCode.DOWNLOAD_FAILED) from error
    if not _is_yunet(data):
        raise SiteError(f"what came from {address} has the wrong SHA-256, and is not used", ErrorCode.DOWNLOAD_FAILED)
    return data


def _read(source: Path) -> bytes:
    """Return the detector from a file, or from a folder where it has its makers' name or that in another site."""
    paths = [source / NAME, source / FACE_DETECTOR] if source.is_dir() else [source]
    if not (found := [path for path in paths if path.is_file()]):
        raise SiteError(f"{source} is neither {NAME} nor a folder that holds it")
    for path in found:
        if _is_yunet(data := _start_of(path)):
            return data
    raise SiteError(f"{found[0]} is not {NAME}, or is damaged: its SHA-256 should be {SHA256}")


def _start_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(BYTES + 1)


def _is_yunet(data: bytes) -> bool:
    return hashlib.sha256(data).hexdigest() == SHA256
