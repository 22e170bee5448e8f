"""A session's images and labels as an import sees them: as its target, or as its source."""

from contextlib import closing
from dataclasses import replace
from operator import attrgetter
from pathlib import Path

import numpy as np

from fsosr.exchange.csv_table import guard
from fsosr.exchange.importing.entries import PICTURE_HEADING
from fsosr.exchange.importing.known import KnownImages, box_suffix
from fsosr.exchange.importing.plan import ImportPlan, Layout
from fsosr.exchange.importing.planning import plan_import, plan_table
from fsosr.exchange.importing.table import ColumnChoice, Table
from fsosr.labels import Rank, status_of
from fsosr.progress import OnProgress
from fsosr.session.sharing.hand_over import own_work
from fsosr.session.snapshot import STATUSES, UNDECIDED
from fsosr.session.storage.catalogue import Catalogue, without_collecting
from fsosr.session.storage.contents import Contents
from fsosr.session.storage.database import Database
from fsosr.session.storage.decisions import Decisions


def known_images(contents: Contents, with_missing: bool = False) -> KnownImages:
    """The objects and whole images, with the examples that give way to their copies in a scanned folder.

    An object is named by its image and its box, as in another session or the export `objects`.
    """
    catalogue, answers = contents.catalogue, contents.answers
    is_whole = ~catalogue.has_box
    wanted = np.where(is_whole, contents.images | contents.decided, contents.shown)
    wanted &= with_missing | ~catalogue.missing
    ids = np.flatnonzero(wanted)
    files = list(map(catalogue.file_of, ids.tolist()))
    roots = [folder.path.as_posix() for folder in catalogue.folders]
    names = contents.decisions.class_names
    known = KnownImages(
        ids=ids.tolist(),
        root=[roots[file.folder] for file in files],
        relative=list(map(attrgetter("relative"), files)),
        size=list(map(attrgetter("size"), files)),
        digest=list(map(attrgetter("digest"), files)),
        picture_hash=list(map(attrgetter("picture_hash"), files)),
        rank=[
            None if code == UNDECIDED else Rank(1 + (STATUSES[code] == "accepted"))
            for code in answers.status[ids].tolist()
        ],
        label=[names.get(id_, "") for id_ in answers.class_id[ids].tolist()],
        classes=list(names.values()),
    )
    for index in np.flatnonzero(~is_whole[ids]).tolist():
        box = box_suffix(catalogue.boxes[known.ids[index]])
        known.relative[index] += box
        known.picture_hash[index] += box
        known.digest[index] = ""
    return known


@without_collecting()
def plan_from(
    source: Path, known: KnownImages, name: str, choice: ColumnChoice, on_progress: OnProgress
) -> ImportPlan:
    """From another session, or from any other source of labels. `name` is that of the importing session."""
    if source.suffix.lower() != ".fsgui":
        return plan_import(source, known, choice, on_progress)
    plan = plan_table(_session_table(source, known, name), source, known, ColumnChoice(), on_progress)
    # There are no columns to choose.
    return replace(plan, layout=Layout())


def _session_table(path: Path, mine: KnownImages, my_name: str) -> Table:
    """Only the file is read: neither the images nor the cache need come back with it."""
    with closing(Database(path, create=False, read_only=True)) as database, database.reading() as connection:
        contents = Contents(Catalogue(database, connection), Decisions(database, connection))
    theirs, notes = own_work(known_images(contents, with_missing=True), contents.decisions, mine, my_name)
    columns = zip(theirs.relative, theirs.rank, theirs.label, theirs.picture_hash, strict=True)
    rows = [
        (0, [relative, status_of(status, bool(label)).value, guard(label), picture])
        for relative, status, label, picture in columns
        if status and picture
    ]
    return Table(["path", "status", "label", PICTURE_HEADING], rows, len(rows), notes=notes)
