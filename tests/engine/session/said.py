"""What a session shows as said about each item, read without recognising anything."""

from typing import NamedTuple

from fsosr.labels import Rank


class Item(NamedTuple):
    """A picture, or with a box one of its objects. It names the same thing in any session."""

    file: str
    box: tuple[float, ...] | None = None


class Said(NamedTuple):
    rank: Rank = Rank.SUGGESTED
    label: str = ""
    fields: tuple = ()


def rounded(box):
    """So that a box that went through whole pixels in some format is still the same."""
    return tuple(round(float(edge) * 20) / 20 for edge in box)


def ids_of(session):
    session.snapshot()
    files = session.files()
    return {
        Item(relative.rpartition("/")[2], rounded(box) if is_object else None): int(id_)
        for id_, relative, box, is_object in zip(
            files.ids, files.relative, files.box, files.is_object, strict=True
        )
    }


def said(session):
    """A suggestion is left out, so an item about which nothing was said has `Said()`."""
    snapshot = session.snapshot()
    names = {info.id: info.name for info in snapshot.classes}
    rows = dict(zip(snapshot.ids.tolist(), zip(snapshot.rank, snapshot.label, strict=True), strict=True))
    return {
        item: Said(
            rank := Rank(rows[id_][0]),
            "" if rank is Rank.SUGGESTED else names.get(rows[id_][1], ""),
            tuple(sorted(snapshot.fields.get(id_, {}).items())),
        )
        for item, id_ in ids_of(session).items()
    }
