"""The boxes of objects: turning them with their picture, and cutting them out."""

from typing import NamedTuple

from PIL import Image

from fsosr.errors import UserError
from fsosr.images.orientation import inverse
from fsosr.images.region import Region

MAX_BOXES = 5000
"""In one image."""
SMALLEST_SIDE = 2
"""In pixels."""
DEFAULT_LEAST_SCORE, LOWEST_SCORE = 0.45, 0.1
"""Of the object detector: the score from which a box is proposed, and that below which it is not kept."""
DECIMALS = 6
"""Of the fractions that a box's edges are kept as."""

_TILE_MARGIN = 0.12
# For each EXIF orientation: whether the stored picture is transposed, then mirrored, then flipped.
_TURNS = {
    2: (False, True, False),
    3: (False, True, True),
    4: (False, False, True),
    5: (True, False, False),
    6: (True, True, False),
    7: (True, True, True),
    8: (True, False, True),
}


class ImageShape(NamedTuple):
    """The size of an upright picture, and the EXIF orientation that made it so."""

    width: int = 0
    height: int = 0
    orientation: int = 1

    @property
    def is_sideways(self) -> bool:
        return self.orientation in _TURNS and _TURNS[self.orientation][0]


def refuse_too_many_boxes(image: str, count: int) -> None:
    if count > MAX_BOXES:
        raise UserError(
            f"An image holds at most {MAX_BOXES:,} boxes, and {image} would have {count:,}; "
            "cut it into tiles, or leave out the weak boxes."
        )


def upright_box(stored: Region, orientation: int) -> Region:
    """Where a box in the stored pixels lies once they are turned. Rounding makes a round trip exact."""
    transposed, mirrored, flipped = _TURNS.get(orientation, (False, False, False))
    left, top, right, bottom = stored
    if transposed:
        left, top, right, bottom = top, left, bottom, right
    if mirrored:
        left, right = 1 - right, 1 - left
    if flipped:
        top, bottom = 1 - bottom, 1 - top
    return Region(
        round(left, DECIMALS), round(top, DECIMALS), round(right, DECIMALS), round(bottom, DECIMALS)
    )


def stored_box(upright: Region, orientation: int) -> Region:
    return upright_box(upright, inverse(orientation))


def with_margin(box: Region) -> Region:
    """With a little of its surroundings, which people need to see in a tile."""
    across, down = _TILE_MARGIN * (box.right - box.left), _TILE_MARGIN * (box.bottom - box.top)
    return Region(
        max(box.left - across, 0),
        max(box.top - down, 0),
        min(box.right + across, 1),
        min(box.bottom + down, 1),
    )


def cut_out(picture: Image.Image, box: Region) -> Image.Image:
    left, top, right, bottom = map(round, box.box(*picture.size))
    return picture.crop((left, top, max(right, left + 1), max(bottom, top + 1)))
