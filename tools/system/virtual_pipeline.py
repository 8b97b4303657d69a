"""Run a Python program while libcamera's virtual camera shows a picture: virtual_pipeline.py PICTURE PROGRAM [ARGS].

tools/system/virtual-camera runs this inside its Debian system; it overwrites libcamera's list of virtual cameras.
picamera2 expects a display, a DMA heap and a sensor with raw modes, and gets stand-ins for those. The virtual camera
gives only YUV, so a Pi's conversion to RGB has a stand-in too. The configuration, event loop, requests and controls are
the real ones.
"""

import importlib
import mmap
import os
import runpy
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from unittest.mock import Mock

import cv2
import libcamera
import numpy as np
from PIL import Image

FOLDER = Path("/usr/share/libcamera/pipeline/virtual")
CAMERAS = """\
"Virtual0":
  model: "Badgegate virtual camera"
  supported_formats: [{{width: {width}, height: {height}, frame_rates: [30]}}]
  frames: {{path: "{path}"}}
"""
# Needed only to preview on a screen and to write DNG files, but imported in any case.
UNUSED_MODULES = ["pykms", "pidng", "pidng.camdefs", "pidng.core"]


class SharedMemory:
    """A picamera2 allocator of YUV420 buffers in ordinary memory."""

    needs_sync = False

    def __init__(self) -> None:
        self.mapped_buffers: dict[Any, mmap.mmap] = {}
        self._streams: dict[Any, list[Any]] = {}

    def allocate(self, configuration: Iterable[Any], use_case: str) -> None:
        self._streams = {each.stream: [self._frame(each) for _ in range(each.buffer_count)] for each in configuration}

    def buffers(self, stream: Any) -> list[Any]:
        return self._streams[stream]

    def sync(self, allocator: object, buffer: Any, write: bool) -> "Access":
        return Access(self.mapped_buffers[buffer])

    def acquire(self, buffers: object) -> None:
        """The memory stays mapped, so there is no use to count."""

    release = acquire

    def _frame(self, stream: Any) -> Any:
        # The pipeline draws Y, U and V each into a plane of its own, where a Pi's takes the frame as one.
        y = stream.stride * stream.size.height
        edges = [0, y, y * 5 // 4, y * 3 // 2]
        with os.fdopen(os.memfd_create("frame"), "r+b") as file:
            file.truncate(edges[-1])
            buffer = libcamera.FrameBuffer([plane(file.fileno(), *edges[i : i + 2]) for i in range(3)])
            self.mapped_buffers[buffer] = mmap.mmap(file.fileno(), 0)
        return buffer


class Access:
    """What picamera2 holds while it reads a buffer. Ordinary memory has no cache to flush."""

    def __init__(self, memory: mmap.mmap) -> None:
        self._memory = memory

    def get_buffer(self) -> mmap.mmap:
        return self._memory

    __enter__ = get_buffer

    def __exit__(self, *exception: object) -> None:
        pass


def plane(descriptor: int, start: int, end: int) -> Any:
    part = libcamera.FrameBuffer.Plane()
    part.fd, part.offset, part.length = descriptor, start, end - start
    return part


def show(picture: Path) -> tuple[int, int]:
    """Define a camera of the picture's own size, and return that size. The pipeline reads only JPEG."""
    FOLDER.mkdir(parents=True, exist_ok=True)
    scene = FOLDER / "scene.jpg"
    with Image.open(picture) as image:
        image.convert("RGB").save(scene, quality=98)
        (FOLDER / "virtual.yaml").write_text(CAMERAS.format(width=image.width, height=image.height, path=scene))
        return image.size


def to_rgb(buffer: Any, stream: dict[str, Any]) -> Any:
    """Return a frame of full-range NV12 or YUV420, whose rows have no padding, as the bytes of red, green and blue."""
    width, height = stream["size"]
    luma, chroma = buffer[: width * height].reshape(height, width), buffer[width * height : width * height * 3 // 2]
    planes = chroma.reshape(-1, 2).T if stream["format"] == "NV12" else chroma.reshape(2, -1)
    blue, red = (cv2.resize(np.array(each).reshape(height // 2, width // 2), (width, height)) for each in planes)
    return cv2.cvtColor(cv2.merge([luma, red, blue]), cv2.COLOR_YCrCb2RGB).ravel()


def imitate_rgb_output(picamera2: Any) -> None:
    """Run the camera in YUV, while its user asks for BGR888 and gets that."""
    camera, map_buffer = picamera2.Picamera2, picamera2.MappedArray
    configure, configuration = camera.configure, camera.camera_configuration

    def configure_in_yuv(device: Any, wanted: dict[str, Any]) -> None:
        device.check_camera_config(wanted)
        configure(device, wanted | {"main": wanted["main"] | {"format": "YUV420"}})

    def configuration_in_rgb(device: Any) -> dict[str, Any]:
        real: dict[str, Any] = configuration(device)
        return real | {"main": real["main"] | {"format": "BGR888", "stride": 3 * real["main"]["size"][0]}}

    @contextmanager
    def map_in_rgb(request: Any, stream: str, **options: bool) -> Iterator[SimpleNamespace]:
        with map_buffer(request, stream, **options) as mapped:
            yield SimpleNamespace(array=to_rgb(mapped.array, request.config[stream]))

    camera.configure, camera.camera_configuration = configure_in_yuv, configuration_in_rgb
    picamera2.MappedArray = map_in_rgb


def adapt_picamera2(size: tuple[int, int]) -> None:
    sys.modules.update({name: Mock() for name in UNUSED_MODULES})
    core: Any = importlib.import_module("picamera2.picamera2")
    core.DmaAllocator = SharedMemory
    core.Picamera2._get_raw_modes = Mock(return_value=[{"size": size, "format": "YUV420"}])
    imitate_rgb_output(sys.modules["picamera2"])


if __name__ == "__main__":
    adapt_picamera2(show(Path(sys.argv[1])))
    del sys.argv[:2]
    runpy.run_path(sys.argv[0], run_name="__main__")
