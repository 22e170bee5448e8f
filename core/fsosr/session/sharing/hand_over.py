"""What a colleague was given, and what their session says now."""

from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from fsosr.arrays import Ints, without_repeats
from fsosr.bulk import without_collecting
from fsosr.images.region import Region
from fsosr.labels import Answer, Fields, FieldValue
from fsosr.progress import OnProgress, tracked
from fsosr.session.editing.edit import Edit
from fsosr.session.storage.catalogue import Catalogue
from fsosr.session.storage.contents import Contents
from fsosr.session.storage.database import Database
from fsosr.session.storage.decisions import Decisions
from fsosr.session.storage.rows import Box, Label

HANDED_OVER = "handed_over"
"""The setting of a colleague's session that names where it came from, and lists what it held then."""


def record(origin: str, origin_id: str, contents: Contents) -> dict[str, Any]:
    """The value of the setting `HANDED_OVER`, for a colleague's session that has just been made."""
    items = range(len(contents.catalogue))
    return {
        "origin": origin,
        "origin_id": origin_id,
        "labels": [[item, label.class_id] for item in items if (label := contents.decisions.label(item))],
        "boxes": [item for item in items if contents.box(item)],
        "fields": list(contents.all_fields().items()),
        "finished": np.flatnonzero(contents.stored.is_finished).tolist(),
    }


class Entry(NamedTuple):
    """What another session says about an item, and what it was given."""

    picture: int
    """The picture id of the item's image, which is the same in every session."""
    path: str
    region: Region | None
    """In the stored pixels; None for the whole image."""
    box: Box | None
    label: Label | None
    answer: Answer | None
    fields: Fields
    is_newly_finished: bool
    was_given: bool
    """Whether the box came with the hand-over."""
    given_classes: tuple[int | None, ...]
    """It holds the item's class id at the hand-over, None for a rejection, or nothing if it had no label."""
    given_fields: Fields

    def has_label_of(self, given: "Entry") -> bool:
        """Whether the label is still the one that came with `given`. The colleague's own have no source."""
        return bool(self.label and self.label.source and self.label.class_id in given.given_classes)

    def fields_changed_from(self, given: "Entry") -> dict[str, FieldValue | None]:
        names = {*self.fields, *given.given_fields}
        return {
            name: self.fields.get(name)
            for name in names
            if self.fields.get(name) != given.given_fields.get(name)
        }


class OtherSession(NamedTuple):
    origin: str
    """The id of the session that it was handed over from, or its name if that had no id yet; else ""."""
    pictures: Ints
    entries: list[Entry]
    classes: list[str]
    people: list[str]
    """The names of its classes that show people."""


@without_collecting()
def read_session(path: Path, on_progress: OnProgress) -> OtherSession:
    """Only the file is read: neither the images nor the cache need come back with it."""
    with closing(Database(path, create=False, read_only=True)) as database, database.reading() as connection:
        contents = Contents(Catalogue(database, connection), Decisions(database, connection))
    catalogue, stored, reader = contents.catalogue, contents.stored, Edit(contents)
    handed = contents.decisions.setting(HANDED_OVER, {})
    labels, fields = dict(handed.get("labels", [])), dict(handed.get("fields", []))
    boxes, finished = set(handed.get("boxes", [])), set(handed.get("finished", []))

    has_news = stored.has_rows
    has_news[[*labels, *boxes, *fields]] = True
    ids = np.flatnonzero(has_news & (catalogue.content_ids != 0))
    items = without_repeats(ids, catalogue.picture_ids[ids]).tolist()
    entries = [
        Entry(
            int(catalogue.picture_ids[catalogue.image_ids[item]]),
            catalogue.file_of(item).relative,
            catalogue.stored_box(item),
            contents.box(item),
            label := reader.label(item),
            label and reader.answer_of(label),
            contents.fields(item),
            bool(stored.is_finished[item]) and item not in finished,
            item in boxes,
            (labels[item],) if item in labels else (),
            fields.get(item, {}),
        )
        for item in tracked("Reading the session", items, on_progress, len(items), 2000)
    ]
    origin = handed.get("origin_id") or handed.get("origin", "")
    classes = list(contents.decisions.class_names.values())
    return OtherSession(origin, catalogue.picture_ids.copy(), entries, classes, contents.people_names)
