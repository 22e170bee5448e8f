"""A session's images and labels as an import sees them."""

from operator import attrgetter

import numpy as np

from fsosr.exchange.importing.known import KnownImages, box_suffix
from fsosr.labels import Rank
from fsosr.session.storage.contents import Contents


def known_images(contents: Contents) -> KnownImages:
    """The objects and whole images, with the examples that give way to their copies in a scanned folder.

    An object is named by its image and its box, as in the export `objects`.
    """
    catalogue, answers = contents.catalogue, contents.answers
    is_whole = ~catalogue.has_box
    wanted = np.where(is_whole, contents.images | contents.decided, contents.shown)
    ids = np.flatnonzero(wanted & ~catalogue.missing)
    files = list(map(catalogue.file_of, ids.tolist()))
    roots = [folder.path.as_posix() for folder in catalogue.folders]
    names, ranks = contents.decisions.class_names, {rank: rank for rank in Rank if rank is not Rank.SUGGESTED}
    fields = contents.all_fields()
    known = KnownImages(
        ids=ids.tolist(),
        root=[roots[file.folder] for file in files],
        relative=list(map(attrgetter("relative"), files)),
        size=list(map(attrgetter("size"), files)),
        digest=list(map(attrgetter("digest"), files)),
        picture_hash=list(map(attrgetter("picture_hash"), files)),
        rank=list(map(ranks.get, answers.rank[ids].tolist())),
        label=[names.get(id_, "") for id_ in answers.class_id[ids].tolist()],
        classes=list(names.values()),
        fields=fields
        | {
            int(catalogue.image_ids[item]): each
            for item, each in fields.items()
            if answers.speaker[catalogue.image_ids[item]] == item
        },
    )
    for index in np.flatnonzero(~is_whole[ids]).tolist():
        box = box_suffix(catalogue.boxes[known.ids[index]])
        known.relative[index] += box
        known.picture_hash[index] += box
        known.digest[index] = ""
    return known
