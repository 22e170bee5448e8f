"""Telling which boxes the files of a scan will have, so that each is decoded once."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from fsosr.errors import UserError
from fsosr.exchange.boxes.annotations import Annotations
from fsosr.exchange.boxes.placing import place_boxes
from fsosr.exchange.importing.matching import KnownImages
from fsosr.images.boxes import ImageShape, refuse_too_many_boxes
from fsosr.images.decode import UnreadableImage, open_source
from fsosr.images.find import ImageFile
from fsosr.images.orientation import orientation_of, upright_size
from fsosr.images.region import Region
from fsosr.progress import OnProgress, tracked


def expected_boxes(
    found: Annotations,
    root: Path,
    files: Sequence[ImageFile],
    on_progress: OnProgress,
) -> dict[str, list[Region]]:
    """The boxes that these files will have, by place, from their names and headers alone.

    This only saves decoding the files twice. A box that it misses is read after the import has added it.
    """
    count, blank = len(files), [""] * len(files)
    relatives, sizes = [file.relative for file in files], [file.size for file in files]
    known = KnownImages(
        list(range(count)),
        [root.as_posix()] * count,
        relatives,
        sizes,
        blank,
        blank,
        [None] * count,
        blank,
        [],
    )
    shapes = [_shape(root / name) for name in tracked("Measuring images", relatives, on_progress, count, 50)]
    boxes = defaultdict(list)
    with suppress(UserError):
        plan = place_boxes(found, known, shapes, root, on_progress)
        for image, edges in zip(
            plan.image[plan.taken].tolist(), plan.edges[plan.taken].tolist(), strict=True
        ):
            boxes[known.path(image)].append(Region(*edges))
    for place, regions in boxes.items():
        refuse_too_many_boxes(place, len(regions))
    return dict(boxes)


def _shape(path: Path) -> ImageShape:
    try:
        with open_source(path) as source:
            orientation = orientation_of(source.header)
            return ImageShape(*upright_size(source.header.size, orientation), orientation)
    except UnreadableImage:
        return ImageShape()
