"""The things that the demo draws, each a little different every time."""

import colorsys
import math
from collections.abc import Callable, Iterable
from random import Random

from PIL import Image, ImageDraw

CANVAS = 384


class Pen:
    """Draws on a square from −1 to 1, in colours that vary a little from picture to picture."""

    def __init__(self, image: Image.Image, random: Random) -> None:
        self._draw, self.random = ImageDraw.Draw(image), random

    def colour(self, hue: float, saturation: float = 0.75, value: float = 0.9) -> tuple[int, ...]:
        parts = colorsys.hsv_to_rgb((hue + self.random.gauss(0, 0.025)) % 1, saturation, value)
        return tuple(int(255 * part) for part in parts)

    def oval(self, x: float, y: float, width: float, height: float, fill: tuple[int, ...]) -> None:
        self._draw.ellipse(_on_canvas([(x - width, y - height), (x + width, y + height)]), fill)

    def shape(self, points: Iterable[tuple[float, float]], fill: tuple[int, ...]) -> None:
        self._draw.polygon(_on_canvas(points), fill)

    def line(self, points: Iterable[tuple[float, float]], width: float, fill: tuple[int, ...]) -> None:
        self._draw.line(_on_canvas(points), fill, round(width * CANVAS / 2), joint="curve")


def _on_canvas(points: Iterable[tuple[float, float]]) -> list[tuple[float, float]]:
    return [((x + 1) * CANVAS / 2, (y + 1) * CANVAS / 2) for x, y in points]


def _polar(radius: float, turns: float) -> tuple[float, float]:
    return radius * math.sin(turns * math.tau), -radius * math.cos(turns * math.tau)


_DARK, _PALE = (45, 35, 35), (250, 245, 230)


def flower(pen: Pen) -> None:
    petals, colour = pen.random.randint(6, 9), pen.colour(pen.random.choice([0.75, 0.9, 0.97]), 0.55)
    pen.line([(0, 0), (0.05, 0.9)], 0.06, pen.colour(0.33, value=0.55))
    for petal in range(petals):
        pen.oval(*_polar(0.4, petal / petals), 0.2, 0.2, colour)
    pen.oval(0, 0, 0.24, 0.24, pen.colour(0.14))


def fish(pen: Pen) -> None:
    hue, height = pen.random.choice([0.07, 0.55, 0.6]), pen.random.uniform(0.26, 0.38)
    pen.shape([(0.3, 0), (0.85, -0.35), (0.72, 0), (0.85, 0.35)], pen.colour(hue, value=0.7))
    pen.shape([(-0.3, -0.2), (0.1, -height - 0.2), (0.2, -0.1)], pen.colour(hue, value=0.7))
    pen.oval(-0.1, 0, 0.6, height, pen.colour(hue))
    pen.oval(-0.45, -0.07, 0.08, 0.08, _PALE)
    pen.oval(-0.46, -0.07, 0.04, 0.04, _DARK)


def ladybird(pen: Pen) -> None:
    for y in (-0.3, 0.1, 0.5):
        pen.line([(-0.7, y * 1.2), (0, y / 2), (0.7, y * 1.2)], 0.04, _DARK)
    pen.oval(0, -0.5, 0.25, 0.22, _DARK)
    pen.oval(0, 0.08, 0.52, 0.56, pen.colour(0.01, 0.85))
    pen.line([(0, -0.48), (0, 0.63)], 0.025, _DARK)
    for spot in range(6):
        pen.oval(*_polar(pen.random.uniform(0.25, 0.36), (spot + 0.5) / 6), 0.08, 0.08, _DARK)


def fir(pen: Pen) -> None:
    pen.line([(0, 0.4), (0, 0.85)], 0.16, pen.colour(0.07, value=0.45))
    for tier in (2, 1, 0):
        top, width = -0.85 + 0.36 * tier, 0.3 + pen.random.uniform(0.12, 0.17) * tier
        pen.shape([(0, top), (width, top + 0.62), (-width, top + 0.62)], pen.colour(0.36, value=0.55))


def toadstool(pen: Pen) -> None:
    pen.oval(0, 0.3, 0.18, 0.48, pen.colour(0.11, 0.25, 0.85))
    pen.shape(
        [_polar(0.68, step / 40) for step in range(-10, 11)], pen.colour(pen.random.choice([0.02, 0.08]))
    )
    for spot in range(-2, 3):
        pen.oval(*_polar(pen.random.uniform(0.3, 0.55), spot / 11), 0.07, 0.06, _PALE)


def starfish(pen: Pen) -> None:
    waist = pen.random.uniform(0.27, 0.36)
    pen.shape([_polar(waist if corner % 2 else 0.8, corner / 10) for corner in range(10)], pen.colour(0.07))
    for dot in range(15):
        pen.oval(*_polar(0.15 * (1 + dot // 5), dot / 5), 0.03, 0.03, _PALE)


def snail(pen: Pen) -> None:
    skin = pen.colour(0.13, 0.4, 0.7)
    pen.line([(-0.75, 0.48), (0.5, 0.45), (0.65, 0.05)], 0.2, skin)
    pen.line([(0.55, -0.3), (0.65, 0.1), (0.85, -0.25)], 0.04, skin)
    pen.oval(-0.08, -0.03, 0.48, 0.48, pen.colour(0.08, 0.6, 0.8))
    pen.line([(x - 0.08, y - 0.03) for x, y in (_polar(n / 190, n / 30) for n in range(88))], 0.04, _DARK)


def butterfly(pen: Pen) -> None:
    colour = pen.colour(0.6)
    for side in (-1, 1):
        pen.oval(0.3 * side, 0.35, 0.28, 0.3, colour)
        pen.oval(0.43 * side, -0.22, 0.4, 0.38, colour)
        pen.oval(0.5 * side, -0.27, 0.14, 0.14, _PALE)
        pen.line([(0, -0.4), (0.2 * side, -0.8)], 0.03, _DARK)
    pen.oval(0, 0.05, 0.08, 0.52, _DARK)


Drawing = Callable[[Pen], None]


def cut_out(drawing: Drawing, random: Random) -> Image.Image:
    """The drawing on a transparent square."""
    figure = Image.new("RGBA", (CANVAS, CANVAS))
    drawing(Pen(figure, random))
    return figure
