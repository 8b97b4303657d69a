"""Frames from files in place of a camera: a folder of pictures, one picture, or a video."""

import os
import re
from collections.abc import Generator, Iterable
from pathlib import Path

import cv2

from badgegate import limits
from badgegate.arrays import Colour, Grey
from badgegate.errors import PhotoError
from badgegate.vision.images import PICTURE_SUFFIXES, decode_picture

USUAL_FRAME_RATE = 30.0

Frames = Generator[Grey | Colour, None, None]


class Recording:
    """A recording decodes each frame when it is read. It raises PhotoError, naming any file that is unreadable."""

    live = False

    def __init__(self, path: Path | list[Path]) -> None:
        self.frame_rate = USUAL_FRAME_RATE
        try:
            self._frames = self._open(path) if isinstance(path, Path) else (read_picture(each) for each in path)
        except OSError as error:
            raise PhotoError(f"{path} cannot be read: {error.strerror}.") from error

    def read(self) -> Grey | Colour | None:
        return next(self._frames, None)

    def hold_exposure(self, hold: bool) -> None:
        """Do nothing, since the exposure was set when this was recorded."""

    def close(self) -> None:
        self._frames.close()

    def _open(self, path: Path) -> Frames:
        if path.is_dir():
            return _pictures(path, _picture_names(path))
        path.stat()  # so that a mistyped folder is reported as missing, not as a bad video
        if _is_picture(path.name):
            return _pictures(path.parent, [path.name])
        # Absolute, or FFmpeg takes a name such as door-12:30.mp4 for a protocol and an address.
        video = cv2.VideoCapture(str(path.absolute()))
        if not video.grab():
            raise PhotoError(f"{path} is not a video that can be read. Give an MP4 or AVI, or a folder of pictures.")
        # Some containers state no rate, or their clock's in its place.
        if 0 < (rate := video.get(cv2.CAP_PROP_FPS)) < 1000:
            self.frame_rate = rate
        return _video_frames(video)


def _is_picture(name: str) -> bool:
    return name.lower().endswith(PICTURE_SUFFIXES)


def _natural_order(name: str) -> str:
    """Return a sort key that puts frame-2 before frame-10."""
    return re.sub(r"[0-9]+", lambda number: number[0].zfill(20), name.casefold())


def _picture_names(folder: Path) -> Iterable[str]:
    with os.scandir(folder) as entries:
        names = [e.name for e in entries if _is_picture(e.name) and not e.name.startswith(".") and not e.is_dir()]
    if not names:
        raise PhotoError(f"{folder} holds no pictures. Frames are files ending in {', '.join(PICTURE_SUFFIXES)}.")
    names.sort()  # settles ties, such as 1.png and 01.png, the same way on every file system
    names.sort(key=_natural_order)
    # As one string, an hour's names take 1 MB for as long as they play, and not 7.
    return (name[0] for name in re.finditer("[^/]+", "/".join(names)))


def _pictures(folder: Path, names: Iterable[str]) -> Frames:
    for name in names:
        yield read_picture(folder / name)


def read_picture(path: Path) -> Grey | Colour:
    try:
        if path.stat().st_size > limits.IMAGE_BYTES:  # before it is read into memory
            raise PhotoError(f"the file is larger than {limits.IMAGE_BYTES // 2**20} MB; save a smaller copy")
        return decode_picture(path.read_bytes())
    except OSError as error:
        raise PhotoError(f"{path} cannot be read: {error.strerror}.") from error
    except PhotoError as error:
        raise PhotoError(f"{path}: {error}") from error


def _video_frames(video: cv2.VideoCapture) -> Frames:
    """Yield the frames of a video whose first has been grabbed."""
    try:
        got, frame = video.retrieve()
        while got:
            yield cv2.cvtColor(frame, cv2.COLOR_BGR2RGB)
            got, frame = video.read()
    finally:
        video.release()
