import subprocess
import sys
import threading
import tracemalloc
from contextlib import contextmanager, nullcontext
from pathlib import Path
from types import SimpleNamespace

import cv2
import msgspec
import numpy as np
import pytest

from badgegate import limits
from badgegate.errors import ConfigError, HardwareError, PhotoError
from badgegate_door.hardware import deadlines
from badgegate_door.hardware.camera import CameraConfig, open_camera
from badgegate_door.hardware.picamera import PiCamera
from badgegate_door.hardware.recording import Recording
from badgegate_door.hardware.webcam import Webcam


@pytest.fixture
def stuck(monkeypatch):
    """A driver call that returns only when the test is over, and deadlines too short to wait for."""
    monkeypatch.setattr(deadlines, "FRAME_SECONDS", 0.01)
    monkeypatch.setattr(deadlines, "CLOSE_SECONDS", 0.01)
    over = threading.Event()
    yield lambda: over.wait(10)
    over.set()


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


def test_two_sources_of_frames_are_refused(tmp_path):
    with pytest.raises(ConfigError, match="not both"):
        open_camera(CameraConfig(), tmp_path, 0)


# Recordings


def write_picture(path, shade, size=(48, 64)):
    assert cv2.imwrite(str(path), np.full((*size, 3), shade, np.uint8))


def shades(camera):
    found = []
    while (frame := camera.read()) is not None:
        assert (frame.shape, frame.dtype, frame.flags.writeable) == ((48, 64), np.uint8, True)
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
    assert peak < 15 * 300 * 400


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
    monkeypatch.delattr(Path, "read_bytes")
    with pytest.raises(PhotoError, match=r"1\.png: the file is larger"):
        Recording(tmp_path).read()


# The Pi's camera. tools/virtual-camera runs the real picamera2, but cannot pad rows, focus or fail.

EXPOSURE = ["FrameDurationLimits", "AeExposureMode", "ExposureValue", "AeFlickerMode", "AeFlickerPeriod"]
MODULE_2 = dict.fromkeys(EXPOSURE, (None, None, None))
MODULE_3 = MODULE_2 | {"AfMode": (0, 2, 0), "AfRange": (0, 2, 0), "LensPosition": (0.0, 15.0, 1.0)}
LIBCAMERA = SimpleNamespace(
    ColorSpace=SimpleNamespace(Sycc=lambda: "full range"),
    controls=SimpleNamespace(
        AfModeEnum=SimpleNamespace(Manual="manual", Continuous="continuous"),
        AfRangeEnum=SimpleNamespace(Macro="macro"),
        AeExposureModeEnum=SimpleNamespace(Normal="normal", Short="short"),
        AeFlickerModeEnum=SimpleNamespace(Manual="manual"),
    ),
)


class FakePicamera2:
    """Stands for both the class and its instance. It adjusts every size to 650x480, in rows of 704 bytes."""

    def __init__(self):
        self.cameras = [{"Model": "imx708"}]
        self.camera_controls = MODULE_3
        self.format = "YUV420"
        self.busy = self.silent = self.started = False
        self.controls = {}
        self.queued_captures = self.held_buffers = self.closes = 0
        self.scene = np.random.default_rng(0).integers(0, 255, (480, 650), np.uint8)
        self.buffer = np.full((720, 704), 255, np.uint8)
        self.buffer[:480, :650] = self.scene

    def __call__(self):
        if self.busy:
            raise RuntimeError("Camera __init__ sequence did not complete.") from RuntimeError("Device busy")
        return self

    def global_camera_info(self):
        return self.cameras

    def create_video_configuration(self, **settings):
        return settings

    def configure(self, settings):
        self.settings, self.controls = settings, {}

    def camera_configuration(self):
        return {"main": {"format": self.format, "size": (650, 480), "stride": 704}}

    def set_controls(self, controls):
        if missing := controls.keys() - self.camera_controls.keys():
            raise RuntimeError(f"Control {missing} is not advertised by libcamera")
        self.controls |= controls

    def start(self):
        self.started = True

    @contextmanager
    def captured_request(self, wait):
        assert self.started
        assert type(wait) is float, "True and None wait for ever"
        if self.silent:
            self.queued_captures += 1
            raise TimeoutError
        self.held_buffers += self.queued_captures + 1
        self.queued_captures = 0
        yield self.buffer.ravel()
        self.held_buffers -= 1

    def cancel_all_and_flush(self):
        self.queued_captures = 0

    def close(self):
        self.closes += 1


@pytest.fixture
def pi(monkeypatch):
    def mapped(request, stream, reshape, write):
        assert (stream, reshape) == ("main", False)
        return nullcontext(SimpleNamespace(array=request))

    device = FakePicamera2()
    monkeypatch.setitem(sys.modules, "picamera2", SimpleNamespace(Picamera2=device, MappedArray=mapped))
    monkeypatch.setitem(sys.modules, "libcamera", LIBCAMERA)
    return device


def test_a_pi_frame_is_a_copy_of_the_y_plane_without_its_padding(pi):
    camera = open_camera(CameraConfig(), None, None)
    frame = camera.read()
    pi.buffer[:] = 0
    assert np.array_equal(frame, pi.scene)
    assert camera.live
    assert pi.held_buffers == 0
    main = {"format": "YUV420", "size": (1280, 720)}
    assert pi.settings == {"main": main, "colour_space": "full range", "queue": False}


def test_settings_reach_the_camera_in_its_units(pi):
    PiCamera(CameraConfig(frame_rate=25, focus_cm=20, short_exposure=False, exposure_ev=-1, mains_hz=60))
    assert pi.controls == {
        "FrameDurationLimits": (40000, 40000),
        "AeExposureMode": "normal",
        "ExposureValue": -1,
        "AeFlickerMode": "manual",
        "AeFlickerPeriod": 8333,
        "AfMode": "manual",
        "LensPosition": 5,
    }


def test_by_default_the_exposure_is_short_and_the_lens_looks_close_by(pi):
    PiCamera(CameraConfig())
    assert [pi.controls[name] for name in ("AeExposureMode", "AfMode", "AfRange")] == ["short", "continuous", "macro"]
    assert "AeFlickerMode" not in pi.controls


def test_focus_stops_at_the_end_of_the_lens(pi):
    camera = PiCamera(CameraConfig())
    camera.set_focus(5)
    assert camera.can_focus
    assert (pi.controls["AfMode"], pi.controls["LensPosition"]) == ("manual", 15)
    with pytest.raises(ValueError, match="above 0"):
        camera.set_focus(0)


@pytest.mark.parametrize("controls", [MODULE_2, {}])
def test_a_camera_gets_only_the_controls_that_it_has(pi, controls, caplog):
    pi.camera_controls = controls
    camera = PiCamera(CameraConfig(focus_cm=15, mains_hz=50))
    assert pi.controls.keys() == controls.keys()
    assert "focus_cm" in caplog.text
    assert not camera.can_focus
    with pytest.raises(HardwareError, match="by hand"):
        camera.set_focus(15)


def test_missing_picamera2_says_what_to_do(pi, monkeypatch):
    monkeypatch.setitem(sys.modules, "picamera2", None)
    with pytest.raises(HardwareError, match=r"apt install python3-picamera2.*--webcam N or --frames DIR"):
        open_camera(CameraConfig(), None, None)


def test_picamera2_broken_by_numpy_2_says_what_to_do(pi, monkeypatch, tmp_path):
    (tmp_path / "picamera2.py").write_text("raise ValueError('numpy.dtype size changed')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "picamera2")
    with pytest.raises(HardwareError, match="simplejpeg"):
        PiCamera(CameraConfig())


@pytest.mark.parametrize(
    ("fault", "remedy", "closes"),
    [
        ({"cameras": []}, "No camera.*ribbon cable.*--webcam N", 0),
        ({"busy": True}, "Device busy.*Stop whatever", 0),
        ({"format": "MJPEG"}, "MJPEG.*--webcam N", 1),
        ({"silent": True}, "no frame.*ribbon cable", 1),
    ],
)
def test_a_pi_camera_that_cannot_start_says_why_and_is_let_go(pi, fault, remedy, closes):
    vars(pi).update(fault)
    with pytest.raises(HardwareError, match=remedy):
        PiCamera(CameraConfig())
    assert pi.closes == closes


def test_a_stall_is_reported_and_costs_no_buffer(pi):
    camera = PiCamera(CameraConfig())
    pi.silent = True
    with pytest.raises(HardwareError, match="no frame for 1 s"):
        camera.read()
    pi.silent = False
    assert np.array_equal(camera.read(), pi.scene)
    assert pi.held_buffers == 0


def test_a_pi_camera_closes_once(pi):
    camera = PiCamera(CameraConfig())
    camera.close()
    camera.close()
    assert pi.closes == 1
    with pytest.raises(HardwareError, match="closed"):
        camera.read()


def test_a_pi_camera_that_will_not_close_is_abandoned(pi, stuck, caplog):
    pi.close = stuck
    PiCamera(CameraConfig()).close()
    assert "did not close" in caplog.text


def test_a_stuck_driver_does_not_keep_the_program_alive():
    program = f"import threading, {deadlines.__name__} as d; d.in_background(threading.Event().wait)"
    subprocess.run([sys.executable, "-c", program], check=True, timeout=30)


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


def test_a_webcam_gives_grey_frames_and_is_asked_for_the_configured_size(usb):
    camera = open_camera(CameraConfig(width=1920, height=1080), None, 0)
    assert np.array_equal(camera.read(), np.full((48, 64), 29))  # pure blue, in OpenCV's order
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
