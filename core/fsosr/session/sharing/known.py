"""A session's images and labels as an import sees them."""

from operator import attrgetter

import numpy as np

from fsosr.exchange.importing.matching import KnownBox, KnownImages
from fsosr.labels import Answer, Rank
from fsosr.session.storage.contents import Contents
from fsosr.session.storage.rows import Role


def known_images(contents: Contents) -> KnownImages:
    """The whole images and their boxes. An example is included even if a scanned copy hides it."""
    catalogue, answers = contents.catalogue, contents.answers
    ids = np.flatnonzero(~catalogue.has_box & (contents.images | contents.decided) & ~catalogue.missing)
    files = list(map(catalogue.file_of, ids.tolist()))
    roots = [folder.path.as_posix() for folder in catalogue.folders]
    names, ranks = contents.decisions.class_names, {rank: rank for rank in Rank if rank is not Rank.SUGGESTED}
    fields, background = contents.all_fields(), contents.background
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
        synonyms={}
        if background is None
        else dict.fromkeys(contents.job.background_names, names[background]),
        fields=fields
        | {
            int(catalogue.image_ids[item]): each
            for item, each in fields.items()
            if answers.speaker[catalogue.image_ids[item]] == item
        },
    )
    for item, edges in catalogue.boxes.items():
        if (box := contents.box(item)) and box.role is not Role.SUBJECT and not catalogue.missing[item]:
            rank = ranks.get(answers.rank[item])
            answer = Answer(rank, names.get(answers.class_id[item], "")) if rank else None
            in_picture = known.boxes.setdefault(catalogue.file_of(item).picture_hash, {})
            in_picture.setdefault(edges, KnownBox(item, edges, answer, box.is_object))
    return known
