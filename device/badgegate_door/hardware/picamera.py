"""A Raspberry Pi camera module, through picamera2."""

import logging
from typing import Any

import numpy as np

from badgegate.arrays import Colour, Grey
from badgegate.errors import HardwareError
from badgegate_door.hardware import deadlines
from badgegate_host.config import CameraConfig

WITHOUT_A_PI = "On a laptop, use --webcam N or --frames DIR instead."
CHECK_THE_CABLE = "Power off, reseat both ends of its ribbon cable, and check with `rpicam-hello --list-cameras`."

_RGB = "BGR888"
"""libcamera names a format from its highest byte down, so this one is red, green and blue in memory."""
_MONOCHROME = 5
"""This is libcamera's `ColorFilterArrangement` of a sensor that has no colour filters."""

log = logging.getLogger(__name__)


class PiCamera:
    """This is the first camera module, which starts as soon as it is opened."""

    live = True

    def __init__(self, config: CameraConfig) -> None:
        self.frame_rate = config.frame_rate
        self._picamera2, self._libcamera = _import_drivers()
        self._device = _acquire(self._picamera2)
        self._closed = False
        try:
            self._start(config)
            self._capture(deadlines.FIRST_FRAME_SECONDS)
        except BaseException:
            self.close()
            raise

    @property
    def can_focus(self) -> bool:
        return "LensPosition" in self._device.camera_controls

    def set_focus(self, cm: float) -> None:
        """Hold the focus at about `cm`, or as near as the lens goes. Units of one model differ."""
        if not self.can_focus:
            raise HardwareError("This camera has no focus motor. Turn its lens by hand, or fit a Camera Module 3.")
        if not cm > 0:
            raise ValueError(f"A focus distance must be above 0 cm, not {cm}.")
        furthest, nearest, _default = self._device.camera_controls["LensPosition"]
        dioptres = min(max(100 / cm, furthest), nearest)
        self._set({"AfMode": self._libcamera.controls.AfModeEnum.Manual, "LensPosition": dioptres})

    def hold_exposure(self, hold: bool) -> None:
        # Some releases of libcamera ignore AeEnable, and have the two modes in its place, where 1 is manual.
        self._set(
            {"AeEnable": not hold, "AwbEnable": not hold, "ExposureTimeMode": int(hold), "AnalogueGainMode": int(hold)}
        )

    def read(self) -> Grey | Colour:
        return self._capture(deadlines.FRAME_SECONDS)

    def close(self) -> None:
        if not self._closed:
            self._closed = True
            deadlines.close_or_abandon(self._device.close)

    def _start(self, config: CameraConfig) -> None:
        try:
            # The controls and their limits depend on the sensor's mode, so they come after it.
            self._configure(config)
            self._set(_exposure_controls(config, self._libcamera.controls))
            self._start_focus(config.focus_cm)
            self._device.start()
        except (RuntimeError, OSError) as error:
            raise HardwareError(
                f"The camera would not start at {config.width}x{config.height} ({error}). "
                "Try the default [camera] settings in door.toml."
            ) from error

    def _configure(self, config: CameraConfig) -> None:
        video = self._device.create_video_configuration(
            main={"format": _RGB, "size": (config.width, config.height)},
            # Video's usual colour spaces have another tone curve and range; this one is sRGB, as a picture file is.
            colour_space=self._libcamera.ColorSpace.Sycc(),
            # A queued frame may show a card that has since gone.
            queue=False,
        )
        self._device.configure(video)
        # libcamera adjusts what it cannot give, without an error.
        self._stream = self._device.camera_configuration()["main"]
        if self._stream["format"] != _RGB:
            raise HardwareError(f"This camera gives {self._stream['format']}, not {_RGB}. For USB, use --webcam N.")
        self._monochrome = self._device.camera_properties.get("ColorFilterArrangement") == _MONOCHROME

    def _start_focus(self, cm: float | None) -> None:
        if cm is None:
            controls = self._libcamera.controls
            self._set({"AfMode": controls.AfModeEnum.Continuous, "AfRange": controls.AfRangeEnum.Macro})
        elif self.can_focus:
            self.set_focus(cm)
        else:
            log.warning("focus_cm in door.toml has no effect: this camera has no focus motor. Turn its lens by hand.")

    def _set(self, controls: dict[str, Any]) -> None:
        """Set those controls that this camera has, since picamera2 raises an error for any other."""
        present = self._device.camera_controls
        self._device.set_controls({name: value for name, value in controls.items() if name in present})

    def _capture(self, seconds: float) -> Grey | Colour:
        if self._closed:
            raise HardwareError("The camera has been closed.")
        try:
            with self._device.captured_request(wait=seconds) as request:
                return self._copy_frame(request)
        except TimeoutError:
            # The capture is still queued. Left there, it would take the next frame and never give its buffer back.
            self._device.cancel_all_and_flush()
            raise HardwareError(f"The camera gave no frame for {seconds:g} s. {CHECK_THE_CABLE}") from None
        except (RuntimeError, OSError) as error:
            raise HardwareError(f"The camera failed ({error}). {CHECK_THE_CABLE}") from error

    def _copy_frame(self, request: Any) -> Grey | Colour:
        """Copy the pixels without the padding of their rows, since the buffer goes back to the camera afterwards."""
        (width, height), stride = self._stream["size"], self._stream["stride"]
        with self._picamera2.MappedArray(request, "main", reshape=False, write=False) as mapped:
            rows = mapped.array[: height * stride].reshape(height, stride)
            pixels = rows[:, : 3 * width].reshape(height, width, 3)
            return np.array(pixels[..., 1] if self._monochrome else pixels)


def _import_drivers() -> tuple[Any, Any]:
    try:
        import libcamera
        import picamera2
    except ImportError as error:
        raise HardwareError(
            f"picamera2 cannot be loaded ({error}). On a Pi, run `sudo apt install python3-picamera2`, and make the "
            f"venv with --system-site-packages. {WITHOUT_A_PI}"
        ) from error
    except ValueError as error:
        # How a module compiled for numpy 1 fails under numpy 2, as Bookworm's simplejpeg does.
        raise HardwareError(
            f"picamera2 cannot be loaded ({error}). Run `pip install 'simplejpeg>=1.9'` in the venv."
        ) from error
    return picamera2, libcamera


def _acquire(picamera2: Any) -> Any:
    try:
        if not picamera2.Picamera2.global_camera_info():
            raise HardwareError(f"No camera was found. {CHECK_THE_CABLE} {WITHOUT_A_PI}")
        return picamera2.Picamera2()
    except (RuntimeError, OSError) as error:
        raise HardwareError(
            f"The camera cannot be opened ({error.__cause__ or error}). Stop whatever else is using it, such as "
            "another badgegate-door, and check that this user is in the `video` group."
        ) from error


def _exposure_controls(config: CameraConfig, controls: Any) -> dict[str, Any]:
    frame_us = round(1e6 / config.frame_rate)
    modes = controls.AeExposureModeEnum
    wanted = {
        "FrameDurationLimits": (frame_us, frame_us),
        "AeExposureMode": modes.Short if config.short_exposure else modes.Normal,
        "ExposureValue": config.exposure_ev,
    }
    if config.mains_hz is not None:
        # A lamp peaks twice in each cycle of the mains.
        wanted["AeFlickerPeriod"] = round(1e6 / (2 * config.mains_hz))
        wanted["AeFlickerMode"] = controls.AeFlickerModeEnum.Manual
    return wanted
