"""What each item shows, derived from the rows that are stored for it, for its copies and for its boxes."""

from typing import NamedTuple

import numpy as np

from fsosr.arrays import Ints, Mask
from fsosr.labels import Rank, status_of
from fsosr.session.snapshot import CODE, NO_CLASS, UNDECIDED
from fsosr.session.storage.catalogue import Catalogue
from fsosr.session.storage.decisions import NO_ROW, ROLE_CODE, Decisions
from fsosr.session.storage.rows import Role

_STATUS_CODES = np.array(
    [
        [UNDECIDED if rank == Rank.SUGGESTED else CODE[status_of(Rank(rank), has_class)] for rank in Rank]
        for has_class in (False, True)
    ],
    np.int8,
)


class Copies:
    """The items that show the same picture, or the same box in it. They share all that is said of them.

    items: the ids of the items that have a copy, ascending.
    original: for every item, the lowest id among it and its copies.
    """

    def __init__(self, picture_ids: Ints) -> None:
        ordered = np.sort(picture_ids)
        repeated = np.unique(ordered[1:][(ordered[1:] == ordered[:-1]) & (ordered[1:] != 0)])
        self.items = np.flatnonzero(np.isin(picture_ids, repeated))
        self._groups, self._count = np.searchsorted(repeated, picture_ids[self.items]), len(repeated)
        self.original = np.arange(len(picture_ids))
        self.original[self.items] = self.first(np.ones(len(picture_ids), bool))

    def first(self, among: Mask) -> Ints:
        """For each of `items`, the lowest id in its group of copies that `among` marks, or −1 if none is."""
        first, rows = np.full(self._count, -1), np.flatnonzero(among[self.items])[::-1]
        first[self._groups[rows]] = self.items[rows]
        return first[self._groups]

    def holders(self, has_row: Mask) -> Ints:
        """For every item, where to read its row of a table: its own id, or a copy's if it has no row."""
        holders, first = np.arange(len(has_row)), self.first(has_row)
        takes = (first >= 0) & ~has_row[self.items]
        holders[self.items[takes]] = first[takes]
        return holders


class Answers(NamedTuple):
    """The label that each item shows. Every array has a row for each item.

    A box *speaks for* its picture if it took over the picture's label, or is the picture's only object. The
    picture then shows that box's label, and a label that is given to the picture goes to the box.

    rank: `Rank.SUGGESTED` where nothing is stored. status: a code as in a snapshot, or UNDECIDED.
    holder: the item under whose id this label is stored, which may be a copy or a box.
    speaker: for a picture, the box that speaks for it; otherwise the item itself.
    shown: whether the item is one of the session's, as `Contents.shown` describes them.
    is_proposal: it is an object only because the detector proposes it.
    """

    rank: Ints
    status: Ints
    class_id: Ints
    holder: Ints
    speaker: Ints
    is_object: Mask
    shown: Mask
    is_proposal: Mask


def derive_answers(
    catalogue: Catalogue, decisions: Decisions, copies: Copies, withheld: Ints, proposed: Mask
) -> Answers:
    """The labels of the `withheld` items are hidden for a test. The items themselves stay in the session."""
    count, images = len(catalogue), catalogue.image_ids
    stored = decisions.codes(count)
    holder = _label_holders(stored.rank, copies)
    rank, class_id = stored.rank[holder], stored.class_id[holder]

    speaker, is_object, is_item = np.arange(count), np.zeros(count, bool), np.ones(count, bool)
    if catalogue.boxes:
        role = stored.role[copies.holders(stored.role != NO_ROW)]
        is_main = role == ROLE_CODE[Role.MAIN]
        is_object = is_main | (role == ROLE_CODE[Role.OBJECT])
        objects = np.bincount(images[is_object], minlength=count)
        has_own = (rank != Rank.SUGGESTED) | stored.has_fields[copies.holders(stored.has_fields)]
        is_item = np.where(catalogue.has_box, is_object, (objects == 0) | has_own)
        # Another program's guess at a box says nothing about the picture as a whole.
        is_only = is_object & (objects[images] == 1) & (rank != Rank.GUESSED)
        speakers = np.flatnonzero((is_main | is_only) & ~is_item[images])
        speaker[images[speakers]] = speakers
        # A proposal never speaks for its picture, so that no search changes where a label goes.
        is_item[images[proposed]] = has_own[images[proposed]]
        is_item, is_object = is_item | proposed, is_object | proposed

    is_worked_on = (stored.rank != Rank.SUGGESTED) | (stored.is_drawn & is_object & ~catalogue.missing)
    shown = is_item & _is_listed(catalogue, copies, is_worked_on, class_id)
    if catalogue.boxes:
        holder, rank, class_id = holder[speaker], rank[speaker], class_id[speaker]
    rank[withheld] = Rank.SUGGESTED
    status = _STATUS_CODES[(class_id != NO_CLASS).view(np.int8), rank - 1]
    return Answers(rank, status, class_id, holder, speaker, is_object, shown, proposed)


def _label_holders(rank: Ints, copies: Copies) -> Ints:
    """Like `Copies.holders`, but an item also takes a copy's label if that outranks its own."""
    holders = np.arange(len(rank))
    for each in (Rank.GUESSED, Rank.ACCEPTED, Rank.ANSWERED) if len(copies.items) else ():
        first = copies.first(rank == each)
        takes = (first >= 0) & (rank[copies.items] > each)
        holders[copies.items[takes]] = first[takes]
    return holders


def _is_listed(catalogue: Catalogue, copies: Copies, is_worked_on: Mask, class_id: Ints) -> Mask:
    """All that is in a scanned folder, and the other items that the user has worked on."""
    images, is_there = catalogue.image_ids, ~catalogue.missing
    in_scan = catalogue.scanned & is_there
    # An example keeps all its boxes, or a detection set would get its image without some of them.
    is_example = np.zeros(len(images), bool)
    is_example[images[is_worked_on & is_there]] = True
    is_at_hand = in_scan | is_example[images]
    listed = is_at_hand | is_worked_on
    # Each picture is to count once. So an example is hidden if it has a scanned copy of the same class,
    # and a missing file if it has any such copy that is there.
    for preferred in (in_scan, is_at_hand):
        first = copies.first(preferred)
        stands_in = (first >= 0) & (class_id[first] == class_id[copies.items])
        listed[copies.items[stands_in & ~preferred[copies.items]]] = False
    return listed
