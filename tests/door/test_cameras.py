import sys
import tracemalloc
from pathlib import Path

import cv2
import msgspec
import numpy as np
import pytest

from badgegate import limits
from badgegate.errors import HardwareError, PhotoError
from badgegate_door.hardware.camera import open_camera
from badgegate_door.hardware.recording import Recording
from badgegate_door.hardware.webcam import Webcam
from badgegate_host.config import CameraConfig

# door.toml


def test_the_camera_table_takes_whole_numbers_and_has_defaults():
    config = msgspec.toml.decode("focus_cm = 15\nmains_hz = 60", type=CameraConfig)
    assert (config.width, config.height, config.focus_cm, config.mains_hz) == (1280, 720, 15, 60)


@pytest.mark.parametrize(
    "line",
    [
        "width = 1281",
        "height = 0",
        "frame_rate = 0",
        "focus_cm = 0.15",
        "exposure_ev = nan",
        "mains_hz = 55",
        "fps = 9",
    ],
)
def test_a_mistake_in_the_camera_table_is_refused_by_key(line):
    with pytest.raises(msgspec.ValidationError, match=line.split()[0]):
        msgspec.toml.decode(line, type=CameraConfig)


# Recordings


def write_picture(path, shade, size=(48, 64)):
    assert cv2.imwrite(str(path), np.full((*size, 3), shade, np.uint8))


def shades(camera):
    found = []
    while (frame := camera.read()) is not None:
        assert (frame.shape, frame.dtype, frame.flags.writeable) == ((48, 64, 3), np.uint8, True)
        found.append(frame.mean())
    return found


def test_a_folder_plays_in_natural_order_without_its_litter(tmp_path):
    for name, shade in {"frame-10.png": 30, "frame-2.bmp": 20, "Frame-11.PNG": 40, "frame-1.png": 10}.items():
        write_picture(tmp_path / name, shade)
    for name in "Thumbs.db", "._frame-1.png", "notes.txt":
        (tmp_path / name).write_text("litter")
    (tmp_path / "old.png").mkdir()
    camera = open_camera(CameraConfig(), tmp_path, None)
    assert (camera.live, camera.frame_rate) == (False, 30)
    assert shades(camera) == [10, 20, 30, 40]
    assert camera.read() is None


def test_one_picture_is_one_frame(tmp_path):
    write_picture(tmp_path / "a.png", 10)
    write_picture(tmp_path / "b.png", 20)
    assert shades(Recording(tmp_path / "b.png")) == [20]


def test_a_folder_is_never_held_in_memory(tmp_path):
    for number in range(50):
        write_picture(tmp_path / f"{number}.png", number, (300, 400))
    Recording(tmp_path).read()  # Pillow loads its decoders on first use
    tracemalloc.start()
    camera = Recording(tmp_path)
    count = sum(camera.read() is not None for _ in range(60))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert count == 50
    assert peak < 15 * 300 * 400 * 3


def test_a_video_plays_every_frame_at_its_own_rate(tmp_path, monkeypatch):
    writer = cv2.VideoWriter(str(tmp_path / "clip.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 12.5, (64, 48))
    for shade in 40, 120, 200:
        writer.write(np.full((48, 64, 3), shade, np.uint8))
    writer.release()
    name = "clip.avi" if sys.platform == "win32" else "door-12:30.avi"
    (tmp_path / "clip.avi").rename(tmp_path / name)
    monkeypatch.chdir(tmp_path)
    camera = Recording(Path(name))
    assert camera.frame_rate == 12.5
    assert shades(camera) == pytest.approx([40, 120, 200], abs=4)


def test_a_recording_is_rgb_unless_its_file_is_grey(tmp_path):
    blue = np.full((48, 64, 3), (255, 0, 0), np.uint8)
    cv2.imwrite(str(tmp_path / "colour.png"), blue)
    cv2.imwrite(str(tmp_path / "grey.png"), blue[..., 0])
    writer = cv2.VideoWriter(str(tmp_path / "clip.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 10, (64, 48))
    writer.write(blue)
    writer.release()
    for name in "colour.png", "clip.avi":
        assert Recording(tmp_path / name).read()[9, 9].tolist() == pytest.approx([0, 0, 255], abs=8)
    assert Recording(tmp_path / "grey.png").read().shape == (48, 64)


def test_a_folder_without_pictures_is_refused(tmp_path):
    (tmp_path / "Thumbs.db").touch()
    with pytest.raises(PhotoError, match=f"{tmp_path.name} holds no pictures"):
        Recording(tmp_path)


def test_a_missing_recording_is_refused(tmp_path):
    with pytest.raises(PhotoError, match="fraems cannot be read"):
        Recording(tmp_path / "fraems")


def test_a_file_that_is_no_video_is_refused(tmp_path):
    (tmp_path / "clip.mp4").write_text("not a video")
    with pytest.raises(PhotoError, match=r"clip\.mp4 is not a video"):
        Recording(tmp_path / "clip.mp4")


@pytest.mark.parametrize("spoil", [lambda path: path.write_bytes(path.read_bytes()[:40]), Path.unlink])
def test_an_unreadable_frame_is_named(tmp_path, spoil):
    write_picture(tmp_path / "1.png", 10)
    write_picture(tmp_path / "2.png", 20)
    camera = Recording(tmp_path)
    spoil(tmp_path / "2.png")
    assert camera.read().mean() == 10
    with pytest.raises(PhotoError, match=r"2\.png"):
        camera.read()


def test_an_oversized_frame_is_refused_unread(tmp_path, monkeypatch):
    write_picture(tmp_path / "1.png", 10)
    monkeypatch.setattr(limits, "IMAGE_BYTES", 10)
    monkeypatch.setattr(Path, "read_bytes", None)
    with pytest.raises(PhotoError, match=r"1\.png: the file is larger"):
        Recording(tmp_path).read()


# Webcams


class FakeVideoCapture:
    def __init__(self):
        self.opened, self.released, self.reads, self.properties = True, False, 0, {}
        self.answer = lambda: (True, np.full((48, 64, 3), (255, 0, 0), np.uint8))

    def isOpened(self):
        return self.opened

    def set(self, name, value):
        self.properties[name] = value

    def read(self):
        self.reads += 1
        return self.answer()

    def release(self):
        self.released = True


@pytest.fixture
def usb(monkeypatch):
    device = FakeVideoCapture()
    monkeypatch.setattr(cv2, "VideoCapture", {0: device}.get)
    return device


def test_a_webcam_gives_rgb_frames_and_is_asked_for_the_configured_size(usb):
    camera = open_camera(CameraConfig(width=1920, height=1080), None, 0)
    assert np.array_equal(camera.read(), np.full((48, 64, 3), (0, 0, 255)))
    assert (usb.properties[cv2.CAP_PROP_FRAME_WIDTH], usb.properties[cv2.CAP_PROP_FRAME_HEIGHT]) == (1920, 1080)
    camera.close()
    assert usb.released


@pytest.mark.parametrize(("index", "cause"), [(0, "cannot be opened"), (-1, "no webcam -1"), (200, "no webcam 200")])
def test_a_missing_webcam_says_what_to_do(usb, index, cause):
    usb.opened = False
    with pytest.raises(HardwareError, match=f"{cause}.*first"):
        Webcam(index, CameraConfig())


def test_an_unplugged_webcam_is_a_fault_and_not_the_end_of_a_recording(usb):
    camera = Webcam(0, CameraConfig())
    usb.answer = lambda: (False, None)
    with pytest.raises(HardwareError, match="plugged in"):
        camera.read()


def test_a_stuck_webcam_is_neither_entered_twice_nor_released_under_a_read(usb, stuck, caplog):
    camera = Webcam(0, CameraConfig())
    usb.answer, usb.reads = stuck, 0
    for _ in range(3):
        with pytest.raises(HardwareError, match="no frame"):
            camera.read()
    camera.close()
    assert usb.reads <= 1
    assert not usb.released
    assert "did not close" in caplog.text
