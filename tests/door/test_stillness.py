import numpy as np
import pytest

from badgegate_door.control.stillness import RECHECK_SECONDS, SETTLE_SECONDS, Stillness
from badgegate_trainer.simulate.capture import empty_frame, film
from badgegate_trainer.simulate.conditions import NORMAL
from badgegate_trainer.simulate.printing import print_and_wear
from badgegate_trainer.simulate.scenes import scene
from badgegate_trainer.simulate.shot import Shot


def settled(frames):
    """Return a watcher after five seconds of these frames, and how many of them it searched."""
    watcher = Stillness()
    return watcher, sum(watcher.worth_searching(frames[number % len(frames)], number / 30) for number in range(150))


@pytest.mark.parametrize("light", [{}, {"noise": 6}, {"stops": -3, "noise": 5}])
@pytest.mark.parametrize("level", [None, 0.5, 0.9])
def test_a_still_scene_is_seldom_searched_and_a_card_is_at_once(card, light, level):
    rng, shot = np.random.default_rng(0), Shot(span=0.35, x=1, y=-1, **light)
    backdrop = scene(rng) if level is None else np.full_like(scene(rng), level)
    watcher, searched = settled([empty_frame(backdrop, shot, rng) for _ in range(5)])
    assert 30 * SETTLE_SECONDS < searched < 30 * SETTLE_SECONDS + 5
    assert watcher.worth_searching(film(print_and_wear(card("ann"), NORMAL, rng), backdrop, shot, rng), 5)


def test_a_card_that_is_held_quite_still_stays_watched():
    watcher, frame = Stillness(), np.zeros((48, 64), np.uint8)
    for number in range(round(60 * RECHECK_SECONDS)):
        assert watcher.worth_searching(frame, number / 30)
        watcher.wake(number / 30)


@pytest.mark.parametrize("shape", [(1, 1), (3, 5000, 3), (2000, 2)])
def test_a_frame_of_any_shape_can_be_watched(shape):
    assert settled([np.zeros(shape, np.uint8)])[1] < 60
