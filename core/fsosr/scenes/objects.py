"""The cameras and events of objects, which follow from those of their images."""

import numpy as np

from fsosr.arrays import Ints, Mask
from fsosr.scenes.grouping import Grouping
from fsosr.scenes.partitions import places_in


def with_objects(images: Grouping, image_of: Ints, shown: Mask, pictures: Ints) -> Grouping:
    """From the grouping of the whole images to that of the items that are shown. All have a row per item.

    Where no frame of an event has more than one object, its objects are taken for one animal or part, and
    form an event apart from the frames that have none. Any other object is an event of its own.
    """
    items = np.arange(len(image_of))
    is_object, frame_event = image_of != items, images.event[image_of]
    rows = np.flatnonzero(shown & (pictures != 0))
    rows = rows[np.argsort(images.original[image_of[rows]] != image_of[rows], kind="stable")]
    _, first, same = np.unique(pictures[rows], return_index=True, return_inverse=True)
    original = items.copy()
    original[rows] = rows[first][same]

    is_crowded = np.zeros(images.event.max() + 1, bool)
    is_crowded[images.event[np.bincount(image_of[is_object & shown], minlength=len(items)) > 1]] = True
    is_alone = ~shown | (is_object & is_crowded[frame_event]) | (original != items)
    keys = np.where(is_alone, -1 - items, 2 * frame_event.astype(np.int64) + is_object)
    event = np.unique(keys, return_inverse=True)[1].astype(np.int32)
    return Grouping(
        images.cameras,
        images.deployments,
        camera=images.camera[image_of],
        fixed=images.fixed[image_of] & ~is_object,
        event=event[original],
        burst=np.where(is_object, len(items) + images.burst.max() + items, images.burst),
        scene=images.scene[image_of],
        event_camera=images.event_camera[image_of],
        number=images.number[image_of],
        place=places_in(event, images.place[image_of]).astype(np.int32)[original],
        deployment=images.deployment[image_of],
        time=images.time[image_of],
        doubtful=images.doubtful[image_of],
        original=original,
    )
