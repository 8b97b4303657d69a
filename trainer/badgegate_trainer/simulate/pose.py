"""This works out where the card is in front of the lens."""

import cv2
import numpy as np

from badgegate.arrays import Floats
from badgegate.vision.geometry import DOTS_PER_MM, Box, transform
from badgegate_trainer.simulate.shot import Shot

FRAME_SIZE = (1280, 720)
_CENTRE = np.array(FRAME_SIZE) / 2
_FOCAL_PIXELS = 985  # 66 degrees across, as Camera Module 3
_BORDER_PIXELS = 12


class Pose:
    """This places a card in a shot. If it is turned so that it would not fit the frame, it is held further away."""

    def __init__(self, shot: Shot, card_size: tuple[int, int]) -> None:
        self._shot, self._size = shot, np.array(card_size)
        axis = np.radians(shot.tilt_axis)
        tilt = cv2.Rodrigues(np.radians(shot.tilt) * np.array([np.cos(axis), np.sin(axis), 0]))[0]
        self._rotation = cv2.Rodrigues(np.array([0, 0, np.radians(shot.roll)]))[0] @ tilt

        outline, room = Box(0, 0, *card_size).corners, _CENTRE - _BORDER_PIXELS
        distance = _FOCAL_PIXELS * max(card_size) / (shot.span * FRAME_SIZE[0])
        for _ in range(2):
            reach = np.abs(transform(self._homography(np.array([0, 0, distance])), outline) - _CENTRE).max(axis=0)
            distance *= max(1, (reach / room).max())
        self.scale = _FOCAL_PIXELS / distance
        """One printer dot spans this many pixels of the frame."""

        shift = 0.85 * np.maximum(room - reach, 0) * (shot.x, shot.y) / self.scale
        position = np.array([*shift, distance])
        self._eye = -self._rotation.T @ position
        self.to_frame = self._homography(position)
        """This is the homography of a flat card seen through a perfect lens."""

    def to_card(self, pixels: Floats) -> Floats:
        """Return the dots that these pixels (... x 2) really show, given the lens's distortion and the card's bow."""
        offset = pixels - _CENTRE
        stretch = 1 + self._shot.distortion * (offset**2).sum(axis=-1, keepdims=True) / (_CENTRE**2).sum()
        flat = transform(np.linalg.inv(self.to_frame), _CENTRE + offset * stretch) - self._size / 2
        along = np.clip(2 * flat[..., self._size.argmax(), None] / self._size.max(), -1, 1)
        height = self._shot.bow_mm * DOTS_PER_MM * (along**2 - 0.5)
        dots: Floats = flat + height * (self._eye[:2] - flat) / self._eye[2] + self._size / 2
        return dots

    def _homography(self, position: Floats) -> Floats:
        lens = np.array([[_FOCAL_PIXELS, 0, _CENTRE[0]], [0, _FOCAL_PIXELS, _CENTRE[1]], [0, 0, 1]])
        plane = self._rotation[:, :2]
        homography: Floats = lens @ np.column_stack([plane, position - plane @ self._size / 2])
        return homography
