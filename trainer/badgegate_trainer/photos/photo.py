"""This reads the photos that people send in."""

from pathlib import Path

import pillow_heif

from badgegate import limits
from badgegate.arrays import Colour
from badgegate.errors import PhotoError
from badgegate.vision import images
from badgegate.vision.images import PICTURE_SUFFIXES

LONGEST_SIDE = 2048
"""A face a tenth as tall as the photo still nearly fills the printed portrait dot for dot."""

_SUFFIXES = (*PICTURE_SUFFIXES, ".heic", ".heif")

pillow_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)


def load_photo(path: Path, longest: int | None = LONGEST_SIDE) -> Colour:
    """Read the photo at `path`, HEIC included, with no side over `longest`. A PhotoError starts with its name."""
    try:
        return images.decode_colour(_read(path), longest, formats=(*images.FORMATS, "HEIF"))
    except PhotoError as error:
        raise PhotoError(f"{path}: {error}") from error


def photos_in(folder: Path) -> list[Path]:
    """Return the folder's photos at any depth, sorted, without hidden files. Raises PhotoError if there is none."""
    found = [
        path
        for path in sorted(folder.rglob("*"))
        if path.suffix.lower() in _SUFFIXES and not any(part[0] == "." for part in path.relative_to(folder).parts)
    ]
    if not found:
        raise PhotoError(f"{folder} holds no photos; they are files ending in {', '.join(_SUFFIXES)}")
    return found


def _read(path: Path) -> bytes:
    try:
        if path.is_dir():
            raise PhotoError("this is a folder; name one picture in it")
        if path.exists() and not path.is_file():
            raise PhotoError("this is not an ordinary file")
        if path.stat().st_size > limits.IMAGE_BYTES:
            raise PhotoError(f"the file is larger than {limits.IMAGE_BYTES // 2**20} MB; save a smaller copy")
        return path.read_bytes()
    except (FileNotFoundError, ValueError) as error:  # A name with a NUL in it raises the second.
        raise PhotoError("there is no such file; check the name and its ending") from error
    except OSError as error:
        raise PhotoError(f"the file cannot be read ({error.strerror})") from error
