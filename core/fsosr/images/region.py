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

    def placed_in(self, outer: "Region") -> "Region":
        """From fractions of `outer` to fractions of the picture."""
        left, top, right, bottom = self.box(outer.right - outer.left, outer.bottom - outer.top)
        return Region(outer.left + left, outer.top + top, outer.left + right, outer.top + bottom)

    def within(self, outer: "Region") -> "Region":
        """From fractions of the picture to fractions of `outer`, cut off at its edges."""
        starts, sides = outer[:2] * 2, (outer.right - outer.left, outer.bottom - outer.top) * 2
        edges = ((edge - start) / side for edge, start, side in zip(self, starts, sides, strict=True))
        return Region(*(min(max(edge, 0.0), 1.0) for edge in edges))


WHOLE = Region(0, 0, 1, 1)
