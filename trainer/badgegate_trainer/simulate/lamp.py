"""This simulates a live camera with a lamp beside it, looking at paper or at a screen. Times are in frames."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from numpy.random import Generator

from badgegate.arrays import Floats, Grey
from badgegate_trainer.simulate import camera
from badgegate_trainer.simulate.pose import FRAME_SIZE
from badgegate_trainer.simulate.shot import Shot

Video = Callable[[Floats], Floats]
"""A video returns a screen's brightness at each of the given times."""

_SAMPLES = np.linspace(0.05, 0.95, 8)
"""The light is sampled at these moments within an exposure."""
_AUTO_EXPOSURE_RATE = 0.2


@dataclass(frozen=True)
class Fitting:
    """This describes a door's camera and lamp, which stay the same from one card to the next."""

    latency: float = 1.5
    """This is the time from the end of the middle row's exposure to the frame's arrival."""
    readout: float = 0.6
    """This is the time from the exposure of the first row to that of the last."""
    exposure: float = 0.3
    holds_exposure: bool = True

    @classmethod
    def draw(cls, rng: Generator, holds_exposure: bool) -> Self:
        return cls(rng.uniform(0.6, 2.4), rng.uniform(0.3, 0.95), rng.uniform(0.1, 0.9), holds_exposure)


@dataclass(frozen=True)
class Lighting:
    """This describes the light on one card. Amounts are shares of all that reaches it while the lamp is on."""

    lamp: float = 0.7
    glare: float = 0.02
    """The surface reflects this much of the light whatever is printed or shown, as glass and sleeves do."""
    flicker: float = 0
    """The room's own light flickers this deeply with the mains. Daylight does not flicker."""
    flicker_cycles: float = 2.4
    """The room's light flickers this many times in each frame."""
    drift: float = 0
    """The lamp's light grows by this much in each frame, as the card comes nearer."""
    tremor: float = 0
    """The hand moves about this many pixels in a frame."""


class LitCamera:
    """This films a card under the lamp. It has the methods of a door's camera, and `set_lamp`."""

    live, frame_rate = False, 50.0

    def __init__(
        self,
        picture: Floats,
        fitting: Fitting,
        lighting: Lighting,
        shot: Shot,
        rng: Generator,
        video: Video | None = None,
        top_row: float = 0,
    ) -> None:
        """`picture` is the reflectance of paper, or with a `video` what a screen shows. It may be part of a frame."""
        self._picture, self._fitting, self._lighting, self._shot = picture, fitting, lighting, shot
        self._rng, self._video, self._phase = rng, video, rng.uniform(0, 2 * np.pi)
        self._rows = ((top_row + np.arange(len(picture))) / FRAME_SIZE[1] - 0.5)[:, None]
        self._lamp = [True]
        """This lists the lamp's state after each frame has arrived."""
        self._held, self._gains, self._usual = False, [1.0], 0.0
        self._place, self._speed = np.zeros(2), np.zeros(2)

    def set_lamp(self, on: bool) -> None:
        self._lamp[-1] = on

    def hold_exposure(self, hold: bool) -> None:
        self._held = hold and self._fitting.holds_exposure

    def read(self) -> Grey:
        fitting, now = self._fitting, len(self._lamp)
        times = now - fitting.latency + fitting.readout * self._rows - fitting.exposure * _SAMPLES
        light = self._light(times)
        shown = light if self._video is None else self._video(times).mean(axis=1, keepdims=True)
        scene = self._moved() * shown.astype(np.float32) + (self._lighting.glare * light).astype(np.float32)
        self._lamp.append(self._lamp[-1])
        return camera.expose(scene * np.float32(self._gain(float(scene.mean()))), self._shot, self._rng)

    def close(self) -> None:
        """There is nothing to release."""

    def _light(self, times: Floats) -> Floats:
        lighting = self._lighting
        lit = np.array(self._lamp)[np.clip(times, 0, len(self._lamp) - 1).astype(int)]
        room = 1 + lighting.flicker * np.sin(2 * np.pi * lighting.flicker_cycles * times + self._phase)
        lamp = lit * np.exp(lighting.drift * np.minimum(times, 30))
        light: Floats = (lighting.lamp * lamp + (1 - lighting.lamp) * room).mean(axis=1, keepdims=True)
        return light

    def _moved(self) -> Floats:
        self._speed = 0.8 * self._speed + 0.6 * self._rng.normal(0, self._lighting.tremor, 2) - 0.05 * self._place
        self._place += self._speed
        motion = np.column_stack([np.eye(2), self._place])
        return cv2.warpAffine(self._picture, motion, self._picture.shape[::-1], borderMode=cv2.BORDER_REPLICATE)

    def _gain(self, level: float) -> float:
        """Return the gain of this frame. Auto-exposure aims at the first frame's level, and acts two frames late."""
        self._usual = self._usual or level
        last = self._gains[-1]
        self._gains.append(last if self._held else last * (self._usual / (level * last)) ** _AUTO_EXPOSURE_RATE)
        return self._gains[max(len(self._gains) - 3, 0)]
