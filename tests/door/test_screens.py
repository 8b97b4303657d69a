"""The lamp tells paper from a screen."""

from random import Random

import cv2
import numpy as np
import pytest
from gpiozero.pins.mock import MockFactory
from msgspec.structs import replace

from badgegate.errors import ConfigError
from badgegate.verifier import Verifier
from badgegate.vision.geometry import Box
from badgegate.vision.pixels import LINEAR, to_grey
from badgegate.vision.qr import qr_modules
from badgegate.vision.reflection import white_and_black
from badgegate_doctor import hardware
from badgegate_doctor.cli import main as doctor
from badgegate_door.control.facts import DoorState
from badgegate_door.control.messages import Loaded
from badgegate_door.control.screens import STEPS, new_pattern
from badgegate_door.hardware.pins import Pins
from badgegate_door.runtime.loop import Door
from badgegate_trainer.simulate.lamp import Fitting, Lighting, LitCamera
from badgegate_trainer.simulate.shot import Shot
from benchmarks.screens import VIDEOS, present
from running import until

INDOORS = (0.5, 0.95)


class Held(LitCamera):
    """A card that is held up for so many frames."""

    def __init__(self, card, frames, lighting=Lighting(), video=None):  # noqa: B008
        small = cv2.resize(LINEAR[to_grey(card)] * 0.95 + 0.03, None, fx=0.55, fy=0.55, interpolation=cv2.INTER_AREA)
        picture = cv2.copyMakeBorder(small, 40, 40, 40, 40, cv2.BORDER_CONSTANT, value=0.2)
        super().__init__(picture, Fitting(), lighting, Shot(stops=-0.3), np.random.default_rng(0), video, 150)
        self.left, self.holds, self.meanwhile = frames, [], lambda left: None

    def read(self):
        self.left -= 1
        self.meanwhile(self.left)
        return super().read() if self.left >= 0 else None

    def hold_exposure(self, hold):
        self.holds.append(hold)
        super().hold_exposure(hold)


@pytest.fixture
def wired(monkeypatch):
    """A function that joins the lamp's pin to a camera."""

    def join(camera):
        drive = Pins.set
        monkeypatch.setattr(Pins, "set", lambda *a: (drive(*a), a[1] == "lamp" and camera.set_lamp(a[2])))
        monkeypatch.setattr(hardware, "open_camera", lambda *_: camera)
        return camera

    return join


def fit_lamp(door, check=True):
    door.edit_config("outputs", {"lamp": 25})
    door.edit_config("relay", {"strike_seconds": 0.1})
    door.edit_config("screen_check", {"delay_frames": 2} if check else None)
    return door


def reasons(door, camera):
    events = []
    with Pins(door.config(), MockFactory()) as pins:
        Door(door, door.config(), pins, lambda: camera, [events.append]).run()
    return [event.reason for event in events if event.reason]


def test_paper_opens_once_the_lamp_has_been_flashed_at_a_held_exposure(door, card, wired):
    camera = wired(Held(card("ann"), 25))
    assert (reasons(fit_lamp(door), camera), camera.holds) == (["ok"], [True, False])


def test_paper_that_leaves_before_the_check_is_over_does_not_open(door, card, wired):
    assert reasons(fit_lamp(door), wired(Held(card("ann"), STEPS))) == []


def test_paper_that_is_taken_away_is_not_accused_and_opens_when_it_returns(door, card, wired):
    camera = wired(Held(card("ann"), 110))
    paper = camera._picture
    camera.meanwhile = lambda left: setattr(camera, "_picture", np.full_like(paper, 0.2) if 40 < left < 104 else paper)
    assert reasons(fit_lamp(door), camera) == ["ok"]


def test_paper_around_a_screens_code_does_not_pass_for_the_card():
    frame, corners = np.full((400, 400), 200, np.uint8), Box(94, 94, 212, 212).corners
    frame[94:306, 94:306] = np.where(qr_modules("A" * 300), 10, 120).repeat(4, 0).repeat(4, 1)
    framed = frame.copy()
    framed[frame == 200], framed[170:230, 170:230] = 250, 250
    assert white_and_black(framed, corners) == pytest.approx(white_and_black(frame, corners), rel=0.1)


def test_a_verdict_that_is_held_back_does_not_outlive_its_key(door, card, wired):
    camera, events = wired(Held(card("ann"), 40)), []
    with Pins(fit_lamp(door).config(), MockFactory()) as pins:
        running = Door(door, door.config(), pins, lambda: camera, [events.append])
        keyless = Loaded(door.key(), Verifier(replace(door.bundle(), keys={})), DoorState())
        camera.meanwhile = lambda left: (
            left == 33 and (running.post(keyless), until(lambda: running._machine.loaded is keyless))
        )
        running.run()
    assert [event.reason for event in events if event.reason] == ["bad-signature"]


@pytest.mark.parametrize(("check", "reason"), [(True, "screen"), (False, "ok")])
def test_a_screen_is_refused_where_the_check_is_on(door, card, wired, check, reason):
    camera = wired(Held(card("ann"), 80, Lighting(glare=0.1), np.ones_like))
    assert reasons(fit_lamp(door, check), camera) == [reason]


@pytest.mark.parametrize(("holder", "reason"), [("ann", "ok"), ("bob", "screen")])
def test_the_policy_can_let_a_group_show_a_screen(site, card, wired, apply, holder, reason):
    text = (site.path / "policy.toml").read_text()
    apply(text.replace("screen_groups = []", 'screen_groups = ["staff"]'), whole=True)
    assert reasons(fit_lamp(site.door_folder("main")), wired(Held(card(holder), 45, video=np.ones_like))) == [reason]


@pytest.mark.parametrize("video", VIDEOS)
def test_no_video_passes(video):
    outcomes = [each for seed in range(10) if (each := present(seed, INDOORS, seed % 2, video))]
    assert len(outcomes) > 5 and not any(passed for passed, _ in outcomes)


def test_paper_passes_under_many_lamps_and_cameras():
    assert sum(present(seed, INDOORS, True, None)[0] for seed in range(20)) >= 19


def test_patterns_seldom_repeat():
    random = Random(0)
    assert len({tuple(new_pattern(random)) for _ in range(1000)}) > 950


def test_the_check_needs_a_lamp(door):
    door.edit_config("screen_check", {"delay_frames": 2})
    with pytest.raises(ConfigError, match="expected a lamp"):
        door.config()


def test_the_doctor_turns_the_check_on_and_off(door, card, wired, command):
    wired(Held(card("ann"), 999))
    assert "adds 0.3" in command("lamp", fit_lamp(door, False).path, "--mock-pins", "--yes", program=doctor)
    config = door.config()
    assert (config.screen_check.delay_frames, config.camera.frame_rate) == (pytest.approx(2, abs=0.3), 50)
    command("lamp", door.path, "--off", program=doctor)
    assert door.config().screen_check is None


@pytest.mark.parametrize(
    ("lighting", "video", "problem"),
    [(Lighting(lamp=0.3), None, "too weak"), (Lighting(glare=0), np.ones_like, "does not follow the lamp")],
)
def test_the_doctor_leaves_the_check_off_if_it_would_refuse_paper(door, card, wired, command, lighting, video, problem):
    wired(Held(card("ann"), 999, lighting, video))
    assert problem in command("lamp", fit_lamp(door, False).path, "--mock-pins", "--yes", program=doctor, status=1)
    assert door.config().screen_check is None


@pytest.mark.parametrize("seed", [328, 768])
def test_glare_that_is_uneven_in_time_or_place_does_not_pass_for_paper(seed):
    assert present(seed, (0.35, 0.97), seed % 3 > 0, "A still picture")[0] is False
