"""The camera's thread: frames in, verdicts out. Whatever the camera does, the rest of the door goes on."""

import threading
import time
from collections.abc import Callable
from contextlib import closing
from functools import partial
from random import SystemRandom

from badgegate.arrays import Colour, Grey
from badgegate.errors import BadgegateError
from badgegate.faults import DoorFault
from badgegate.formats.events import Kind
from badgegate.reasons import Reason
from badgegate.verifier import Verdict, Verifier
from badgegate.vision.pixels import check_frame, has_colour
from badgegate_door.control.machine import Machine
from badgegate_door.control.messages import FramesEnded, Input, Notice, Seen
from badgegate_door.control.screens import ScreenCheck
from badgegate_door.control.stillness import Stillness
from badgegate_door.hardware.camera import Camera
from badgegate_host.config import ScreenCheckConfig

RETRY_SECONDS = 2.0
_FRAMES_IN_FLIGHT = 2
_LONGEST_GAP_SECONDS = 0.25
"""Time without frames does not count as time without the card, or one left in view would open after every stall."""


class CameraWorker:
    """This reads and judges frames, and reopens a camera that has failed."""

    def __init__(
        self,
        open_camera: Callable[[], Camera],
        machine: Machine,
        post: Callable[[Input], None],
        stop: threading.Event,
        persist: bool,
        screen_check: ScreenCheckConfig | None,
        set_lamp: Callable[[bool], None],
    ) -> None:
        """Unless `persist` is set, a camera that is missing from the start ends the run.

        With a `screen_check` the lamp is this thread's, so that it is switched in step with the frames.
        """
        self._screen_check, self._set_lamp, self._stillness = screen_check, set_lamp, Stillness()
        self._open_camera, self._machine, self._post, self._stop = open_camera, machine, post, stop
        self._persist, self.failing, self._colour_camera = persist, False, False
        self._verifier: Verifier | None = None
        self.free_slots = threading.Semaphore(_FRAMES_IN_FLIGHT)
        """One is released as each verdict is handled, so that a recording cannot pile them up."""
        self.last_frame, self._watched = time.monotonic(), 0.0

    def run(self) -> None:
        while not self._stop.is_set():
            self._light_lamp()
            try:
                with closing(self._open_camera()) as camera:
                    self._persist = camera.live
                    self._watch(camera)
                return
            except BadgegateError as error:
                if not self._persist:
                    raise
                if not self.failing:
                    self._post(Notice(Kind.FAULT, str(error), DoorFault.CAMERA))
                self.failing = True
                self._light_lamp()
                self._stop.wait(RETRY_SECONDS)

    def _light_lamp(self) -> None:
        if self._screen_check:
            self._set_lamp(True)

    def _watch(self, camera: Camera) -> None:
        screens = ScreenCheck(self._screen_check.delay_frames, SystemRandom()) if self._screen_check else None
        while not self._stop.is_set():
            if (frame := camera.read()) is None:
                self._post(FramesEnded())
                return
            if screens:
                self._set_lamp(screens.lamp)
            now = time.monotonic()
            self._watched += min(now - self.last_frame, _LONGEST_GAP_SECONDS) if camera.live else 1 / camera.frame_rate
            self._judge(frame, camera, screens)
            self.last_frame = now
            del frame  # so that the next one takes its place in memory
            if self.failing:
                self.failing = False
                self._post(Notice(Kind.RECOVERED, "the camera works again", DoorFault.CAMERA))

    def _judge(self, frame: Grey | Colour, camera: Camera, screens: ScreenCheck | None) -> None:
        check_frame(frame)
        loaded, was_busy = self._machine.loaded, bool(screens and screens.busy)
        if not loaded or not (was_busy or self._stillness.worth_searching(frame, self._watched)):
            return
        if screens and loaded.verifier is not self._verifier:
            screens.reset()  # A verdict that it holds may rest on a key that has now been retired.
        self._verifier = loaded.verifier
        verify = partial(self._verify, loaded.verifier, frame)
        verdict = (
            screens.see(frame, self._watched, verify, partial(self._needs_paper, loaded.verifier))
            if screens
            else verify()
        )
        if screens and screens.busy != was_busy:
            camera.hold_exposure(screens.busy)
        if verdict is None or verdict.reason not in (Reason.NO_CARD, Reason.FOREIGN_CODE):
            self._stillness.wake(self._watched)
        self._stillness.shows_a_code = bool(verdict and verdict.code)
        if verdict:
            self.free_slots.acquire()
            self._post(Seen(verdict, loaded.verifier, self._watched, self._stillness.brightness))

    def _verify(self, verifier: Verifier, frame: Grey | Colour) -> Verdict:
        # A compressed frame of a dull scene may have no colour left, and must not pass for a monochrome camera's.
        self._colour_camera = self._colour_camera or has_colour(frame)
        # A paused card must get no pattern to guess at.
        return self._machine.unless_paused(
            verifier.verify(frame, time.time(), self._machine.situation, self._colour_camera)
        )

    def _needs_paper(self, verifier: Verifier, verdict: Verdict) -> bool:
        assert verdict.claims
        return not verifier.rules.decide(verdict.claims, time.time(), self._machine.situation).screen_allowed
