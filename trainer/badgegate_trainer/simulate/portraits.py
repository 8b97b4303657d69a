"""This draws portraits that are framed like real ones.

A site without photos trains on them, and the demo prints them.
"""

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from badgegate.arrays import Colour, Floats
from badgegate.vision.geometry import EYES, PORTRAIT_SIZE
from badgegate_trainer.simulate import noise

_SHAPE = PORTRAIT_SIZE[::-1]
_MIDDLE, _EYE_LINE = PORTRAIT_SIZE[0] / 2, EYES[0][1]
_SIDES = (-1, 1)
_LIGHT_SKIN, _DARK_SKIN = np.array([245, 208, 185]), np.array([88, 56, 42])
_HAIR = np.array([[28, 24, 24], [62, 42, 30], [110, 74, 44], [190, 155, 95], [150, 70, 38], [175, 172, 168]])


def draw_portrait(rng: Generator) -> Colour:
    """Return a portrait of 256 x 320 of a person who does not exist."""
    return _Sitter(rng).portrait()


class _Sitter:
    def __init__(self, rng: Generator) -> None:
        self.rng, self.between = rng, rng.uniform
        self.skin = (_LIGHT_SKIN + rng.random() ** 1.5 * (_DARK_SKIN - _LIGHT_SKIN)) * rng.normal(1, 0.02, 3)
        self.hair = rng.choice(_HAIR) * rng.uniform(0.8, 1.15)
        self.half_width, self.chin = rng.uniform(60, 76), rng.uniform(242, 266)
        self.turn = rng.normal(0, 3)
        self.canvas: Colour = np.zeros((*_SHAPE, 3), np.uint8)

    def portrait(self) -> Colour:
        self.body()
        self.head()
        self.modelling()
        self.nose()
        self.mouth()
        self.eyes()
        if self.rng.random() < 0.25:
            self.glasses()
        return self.photograph()

    def body(self) -> None:
        backdrop = self.between(70, 235) + self.rng.normal(0, 12, 3) + self.rng.normal(0, 10, (5, 4, 1))
        self.canvas = cv2.resize(backdrop.clip(0, 255).astype(np.uint8), PORTRAIT_SIZE, interpolation=cv2.INTER_CUBIC)
        length = self.between(110, 150) if self.rng.random() < 0.35 else self.between(62, 85)
        top = self.between(14, 44)
        self.oval(_MIDDLE - self.turn, top + length, self.half_width + self.between(6, 24), length, self.hair, 1.5)
        clothes = self.between(20, 190) + self.rng.normal(0, 25, 3)
        self.oval(_MIDDLE, self.between(345, 370), self.between(130, 175), 88, clothes, 1)
        self.oval(_MIDDLE, 268, self.between(46, 56), self.between(40, 70), self.between(90, 250, 1).repeat(3), 1)
        self.oval(_MIDDLE, 250, self.between(36, 47), self.between(42, 58), self.skin * 0.78, 1.5)

    def head(self) -> None:
        middle, brow = _MIDDLE - self.turn, self.between(48, 82)
        for side in _SIDES:
            self.oval(middle + side * self.half_width, 158, self.between(6, 11), 21, self.skin * 0.82, 1)
        self.oval(middle, 150, self.half_width, 150 - brow, self.skin, 1.2)
        self.oval(middle, 168, self.half_width - self.between(0, 5), self.chin - 168, self.skin, 1.2)
        for _ in range(self.rng.integers(3)):
            x, width = middle + self.between(-45, 45), self.between(25, 50)
            self.oval(x, brow + self.between(0, 14), width, self.between(12, 24), self.hair, 1.5, (x - middle) * 0.8)

    def modelling(self) -> None:
        """Add soft shadow and light to the sockets, cheeks, temples and jaw."""
        socket, cheek, edge = self.between(0.15, 0.6), self.between(0.05, 0.3), self.between(0.2, 0.6)
        for side in _SIDES:
            self.shade(_MIDDLE + side * 29, _EYE_LINE - 2, self.between(17, 24), self.between(9, 15), socket, 4)
            self.shade(_MIDDLE + side * (self.half_width - 4) - self.turn, 180, 7, 52, edge * self.rng.random(), 6)
            self.oval(_MIDDLE + side * 38, self.between(165, 180), 15, 11, self.skin * 1.2, 6, opacity=cheek * 2)
        self.oval(_MIDDLE, 104, 30, 14, self.skin * 1.2, 7, opacity=self.between(0, 0.5))
        if self.rng.random() < 0.2:
            self.oval(_MIDDLE, self.chin - 30, self.half_width - 22, 31, self.hair, 4, opacity=self.between(0.2, 0.8))

    def nose(self) -> None:
        x, tip, width = _MIDDLE + self.turn, self.between(172, 190), self.between(13, 20)
        for side in _SIDES:
            self.shade(x + side * width * 0.65, tip - 20, 3, 20, self.between(0.05, 0.45), 3, -side * 10)
            self.shade(x + side * width, tip, 2, 6, self.between(0.2, 0.6), 1.5)
            self.shade(x + side * width * 0.52, tip + 5, 4.5, self.between(1.5, 3), self.between(0.6, 1), 1.2)
            self.shade(x + side * (width + 12), tip + 16, 1.5, 17, self.between(0, 0.45), 2, -side * 30)
        self.shade(x, tip + 8, width * 0.7, 3, self.between(0.1, 0.6), 2.5)
        self.oval(x, tip - 14, 4, 15, self.skin * 1.25, 2.5, opacity=self.between(0.2, 0.7))
        self.lip_line = tip + self.between(24, 34)

    def mouth(self) -> None:
        x, y, width = _MIDDLE + self.turn * 0.6, self.lip_line, self.between(22, 33)
        smile, lips = self.between(-1, 7), self.skin * (0.85, self.between(0.5, 0.72), self.between(0.55, 0.72))
        gap = self.between(3, 8) if smile > 3.5 else 0
        self.shade(x, y + gap + self.between(12, 19), width * 0.55, 3, self.between(0.1, 0.5), 3)
        self.lens(x, y - smile, width, smile - self.between(3, 8), smile + gap + self.between(5, 11), lips, 1)
        self.lens(x, y - smile, width, smile - 1, smile + gap + 1, lips * 0.35, 0.8)
        if gap:
            self.lens(x, y - smile, width * 0.78, smile - 0.5, smile + gap - 1, [225, 218, 205], 0.8)

    def eyes(self) -> None:
        width, lid, iris = (
            self.between(11.5, 15),
            self.between(3.5, 7),
            self.between(25, 95) * self.between(0.7, 1.3, 3),
        )
        rise, arch, thick = self.between(12, 22), self.between(2, 7), self.between(3, 8)
        brow, slant, white = self.between(15, 22), self.rng.normal(0, 0.1), self.skin * 0.35 + self.between(95, 150)
        for side, (x, y) in zip(
            _SIDES, EYES + self.rng.normal(0, 1.2, 2) + self.rng.normal(0, 0.9, (2, 2)), strict=True
        ):
            self.shade(x, y + self.between(9, 14), width, 1.5, self.between(0, 0.4), 2)
            self.lens(x, y - 3, width + 2, -lid - self.between(2, 4), -lid - 1, self.skin * 0.6, 1)
            self.lens(x, y + 1, width + 1.5, -lid - 3, 4, self.skin * 0.22, 0.8)
            self.lens(x, y + 1, width, -lid - 0.5, 3.5, white, 0.7)
            self.oval(x, y - 0.5, 5.8, min(5.8, lid), iris, 0.6)
            self.oval(x, y - 0.5, 2.5, 2.5, [12, 12, 12], 0.6)
            self.oval(x + 2, y - 2, 0.8, 0.8, [240, 240, 240], 0.6)
            self.lens(x + side * 2, y - rise + 3, brow, -arch - thick, -arch + 1, self.hair * 0.75, 1.5, side * slant)

    def glasses(self) -> None:
        axes, frame = (round(self.between(22, 28)), round(self.between(13, 21))), (self.between(15, 130),) * 3
        drop, thickness = round(self.between(0, 6)), int(self.rng.integers(1, 4))
        for x, y in EYES:
            cv2.ellipse(self.canvas, (x, y + drop), axes, 0, 0, 360, frame, thickness, cv2.LINE_AA)
        (left, y), (right, _) = EYES
        cv2.line(self.canvas, (left + axes[0], y), (right - axes[0], y), frame, thickness, cv2.LINE_AA)

    def photograph(self) -> Colour:
        """Return the canvas warped, textured and unevenly lit, since no real face is symmetrical or plain."""
        x, y = np.meshgrid(*(np.arange(length, dtype=np.float32) for length in PORTRAIT_SIZE))
        dx, dy = (self.between(0.8, 2) * noise.clouds(self.rng, _SHAPE, 36) for _ in range(2))
        warped = cv2.remap(self.canvas, x + dx, y + dy, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        texture = sum(noise.clouds(self.rng, _SHAPE, grain) * grain**0.4 for grain in (3, 7, 16, 40))
        light = 1 + self.between(0.005, 0.016) * texture + self.rng.normal(0, 0.001) * (x - _MIDDLE)
        lit = cv2.multiply(warped, cv2.merge([light] * 3), dtype=cv2.CV_8U)
        return cv2.GaussianBlur(lit, (0, 0), self.between(0.4, 1.4))

    def shade(self, x: float, y: float, a: float, b: float, depth: float, soft: float, degrees: float = 0) -> None:
        self.oval(x, y, a, b, self.skin * (0.42, 0.34, 0.32), soft, degrees, depth)

    def oval(
        self,
        x: float,
        y: float,
        a: float,
        b: float,
        colour: ArrayLike,
        soft: float,
        degrees: float = 0,
        opacity: float = 1,
    ) -> None:
        around = np.linspace(0, 2 * np.pi, 40)
        points = (a * np.cos(around) + 1j * b * np.sin(around)) * np.exp(1j * np.radians(degrees))
        self.paint(np.column_stack([x + points.real, y + points.imag]), colour, soft, opacity)

    def lens(
        self, x: float, y: float, a: float, upper: float, lower: float, colour: ArrayLike, soft: float, slant: float = 0
    ) -> None:
        """Paint the shape between two arcs that meet at their ends, such as an eye, a brow or a lip."""
        along = np.linspace(-1, 1, 13)
        bulge = np.concatenate([upper * (1 - along**2), lower * (1 - along**2)])
        across = a * np.concatenate([along, -along])
        self.paint(np.column_stack([x + across, y + bulge + slant * across]), colour, soft, 1)

    def paint(self, outline: Floats, colour: ArrayLike, soft: float, opacity: float) -> None:
        left, top = np.maximum(outline.min(axis=0) - 3 * soft, 0).astype(int)
        right, bottom = (outline.max(axis=0) + 3 * soft + 2).astype(int)
        area = self.canvas[top:bottom, left:right]
        mask = np.zeros(area.shape[:2], np.uint8)
        cv2.fillPoly(mask, [np.rint(16 * (outline - (left, top))).astype(np.int32)], 255, cv2.LINE_8, 4)
        cover = cv2.GaussianBlur(mask * np.float32(opacity / 255), (0, 0), soft)
        ink = cv2.repeat(np.clip(colour, 0, 255).astype(np.uint8).reshape(1, 1, 3), *area.shape[:2])
        area[:] = cv2.blendLinear(ink, area, cover, 1 - cover)
