"""The Pi's camera. tools/system/virtual-camera runs the real picamera2, but cannot pad rows, focus or fail."""

import importlib
import subprocess
import sys
from contextlib import contextmanager, nullcontext
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from badgegate.errors import HardwareError
from badgegate_door.hardware import deadlines
from badgegate_door.hardware.camera import open_camera
from badgegate_door.hardware.picamera import PiCamera
from badgegate_host.config import CameraConfig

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
    """Stands for both the class and its instance. It adjusts every size to 650x480, in rows of 1984 bytes."""

    def __init__(self):
        self.cameras = [{"Model": "imx708"}]
        self.camera_controls = MODULE_3
        self.camera_properties = {"ColorFilterArrangement": 0}
        self.format = "BGR888"
        self.busy = self.silent = self.started = False
        self.controls = {}
        self.queued_captures = self.held_buffers = self.closes = 0
        self.scene = np.random.default_rng(0).integers(0, 255, (480, 650, 3), np.uint8)
        self.buffer = np.full((480, 1984), 255, np.uint8)
        self.buffer[:, : 3 * 650] = self.scene.reshape(480, -1)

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
        return {"main": {"format": self.format, "size": (650, 480), "stride": 1984}}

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


def test_a_pi_frame_is_a_copy_in_rgb_without_its_padding(pi):
    camera = open_camera(CameraConfig(), None, None)
    frame = camera.read()
    pi.buffer[:] = 0
    assert np.array_equal(frame, pi.scene)
    assert camera.live
    assert pi.held_buffers == 0
    main = {"format": "BGR888", "size": (1280, 720)}
    assert pi.settings == {"main": main, "colour_space": "full range", "queue": False}


def test_the_exposure_is_held_by_whichever_controls_this_libcamera_has(pi):
    pi.camera_controls = MODULE_3 | dict.fromkeys(["AeEnable", "ExposureTimeMode"])
    camera = PiCamera(CameraConfig())
    for hold in (True, False):
        camera.hold_exposure(hold)
        assert (pi.controls["AeEnable"], pi.controls["ExposureTimeMode"]) == (not hold, hold)


def test_a_monochrome_sensor_gives_grey_frames(pi):
    pi.camera_properties["ColorFilterArrangement"] = 5
    assert np.array_equal(PiCamera(CameraConfig()).read(), pi.scene[..., 1])


@pytest.mark.parametrize("layout", ["NV12", "YUV420"])
def test_the_virtual_cameras_frames_become_rgb(pi, layout):
    orange = np.full((4, 6, 3), (220, 120, 30), np.uint8)
    luma, red, blue = cv2.cvtColor(orange, cv2.COLOR_RGB2YCrCb)[0, 0]
    chroma = [blue, red] * 6 if layout == "NV12" else [blue] * 6 + [red] * 6
    buffer, pipeline = np.array([luma] * 24 + chroma, np.uint8), importlib.import_module("system.virtual_pipeline")
    assert pipeline.to_rgb(buffer, {"size": (6, 4), "format": layout}) == pytest.approx(
        orange.ravel().astype(float), abs=2
    )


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
        ({"format": "RGB888"}, "RGB888, not BGR888", 1),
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
