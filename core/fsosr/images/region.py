"""The part of a picture that the backbone looks at."""

from typing import NamedTuple


class Region(NamedTuple):
    """A rectangle, in fractions of the upright picture's width and height."""

    left: float
    top: float
    right: float
    bottom: float

    def box(self, width: float, height: float) -> tuple[float, float, float, float]:
        """The rectangle in the pixels of a picture of this size."""
        return self.left * width, self.top * height, self.right * width, self.bottom * height

    @property
    def shorter_side(self) -> float:
        return min(self.right - self.left, self.bottom - self.top)


WHOLE = Region(0, 0, 1, 1)
