"""Test cards and the demo show a drawn portrait of no one."""

import cv2
from numpy.random import Generator

from badgegate.arrays import Colour
from badgegate_trainer.photos.framing import PRINT_SIZE
from badgegate_trainer.photos.portrait import tone_for_print
from badgegate_trainer.simulate.portraits import draw_portrait


def specimen_portrait(rng: Generator) -> Colour:
    """Return a drawn face, framed and of the printed size."""
    return cv2.resize(tone_for_print(draw_portrait(rng)), PRINT_SIZE)
