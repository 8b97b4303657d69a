"""These are the manipulations of table 1. Each draws its strength evenly from the table's range."""

import cv2
import numpy as np
from numpy.random import Generator

from badgegate.arrays import Grey
from badgegate_trainer.papers.thesis.attacks import add_noise

SIDE = 512


def jpeg(image: Grey, quality: int) -> Grey:
    decoded = cv2.imdecode(cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])[1], cv2.IMREAD_GRAYSCALE)
    assert decoded is not None
    return decoded


def compress(image: Grey, rng: Generator) -> Grey:
    return jpeg(image, int(rng.integers(5, 96)))


def median(image: Grey, rng: Generator) -> Grey:
    """Apply a median filter. Of the table's widths from 1 to 10, only the odd ones have a middle."""
    return cv2.medianBlur(image, 2 * int(rng.integers(5)) + 1)


def blur(image: Grey, rng: Generator) -> Grey:
    width = 2 * int(rng.integers(1, 41)) + 1
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (width, width)).astype(np.float32)
    return cv2.filter2D(image, -1, disc / disc.sum())


def noise(image: Grey, rng: Generator) -> Grey:
    """Add Gaussian noise. The table's variance is for grey levels from 0 to 1."""
    return add_noise(255 * rng.uniform(0.01, 0.4) ** 0.5, image, rng)


def enhance(image: Grey, rng: Generator) -> Grey:
    """Equalise the histogram, to fewer grey levels."""
    levels = int(rng.integers(8, 225))
    return cv2.LUT(
        cv2.equalizeHist(image), np.rint(np.arange(256) * levels // 256 * 255 / (levels - 1)).astype(np.uint8)
    )


MANIPULATIONS = {"JPEG": compress, "median": median, "blur": blur, "noise": noise, "contrast": enhance}
