"""Which images count in a session, and what may be learnt from them."""

from typing import NamedTuple

import numpy as np
from xxhash import xxh3_128

from fsosr.arrays import Ints, Mask
from fsosr.methods.method import REJECTED, UNLABELLED
from fsosr.results import Status
from fsosr.session.snapshot import CODE
from fsosr.session.storage.catalogue import Catalogue
from fsosr.session.storage.ledger import UNDECIDED, Ledger

_MOST_LABELLED_WITH_PATCHES = 4000
_LEAST_PER_LABEL = 5


class Lesson(NamedTuple):
    """Images to learn from and their labels, in an order that depends on their content alone."""

    ids: Ints
    stamps: Ints
    labels: Ints

    def fingerprint(self, *context: str) -> str:
        return xxh3_128(repr(context).encode() + self.stamps.tobytes() + self.labels.tobytes()).hexdigest()

    def for_patches(self) -> "Lesson":
        """With only the first images of each common label: a patch map is 20 times the tokens' size."""
        given = np.unique(self.labels[self.labels != UNLABELLED])
        kept = self.labels == UNLABELLED
        for label in given:
            room = max(_MOST_LABELLED_WITH_PATCHES // len(given), _LEAST_PER_LABEL)
            kept[np.flatnonzero(self.labels == label)[:room]] = True
        return Lesson(*(field[kept] for field in self))


class Contents:
    """The catalogue and the ledger read together. Every array is indexed by image id."""

    def __init__(self, catalogue: Catalogue, ledger: Ledger) -> None:
        self.catalogue, self.ledger = catalogue, ledger
        self._by_content: tuple[int, Ints] = -1, np.empty(0, int)

    @property
    def decided(self) -> Mask:
        """The images that are confirmed, accepted or rejected."""
        return np.not_equal(self.ledger.labels(len(self.catalogue))[0], UNDECIDED)

    @property
    def shown(self) -> Mask:
        """The session's images: all that are in a scanned folder, and all that have a label."""
        scanned = np.array([folder.scanned for folder in self.catalogue.folders], bool)
        return self.decided | (scanned[self.catalogue.folder_ids] & ~self.catalogue.missing)

    def shown_and(self, negatives: list[int]) -> Mask:
        """The images that need features: a model's negatives may lie outside the scanned folders."""
        wanted = self.shown
        wanted[negatives] = True
        return wanted

    def labels(self, negatives: list[int] | None = None) -> Ints:
        """The labels that a method may learn from: not the accepted ones, which are its own."""
        status, class_id = self.ledger.labels(len(self.catalogue))
        labels = np.full(len(status), UNLABELLED)
        if negatives:
            labels[negatives] = np.where(status[negatives] == UNDECIDED, REJECTED, UNLABELLED)
        labels[status == CODE[Status.REJECTED]] = REJECTED
        return np.where(status == CODE[Status.CONFIRMED], class_id, labels)

    def lesson(self, usable: Mask, labels: Ints, unlabelled: int) -> Lesson:
        """All the usable labelled images, and a fair sample of that many others, without exact copies.

        The sample is the images with the lowest content hashes, so that it is the same however the files
        are named and however their scan was split.
        """
        stamps = self.catalogue.stamps
        if self._by_content[0] != self.catalogue.revision:
            self._by_content = self.catalogue.revision, np.argsort(stamps)
        order = self._by_content[1]
        taught = np.flatnonzero(usable & (labels != UNLABELLED))
        taught = taught[np.lexsort((labels[taught], stamps[taught]))]
        taught = taught[_starts(stamps[taught]) | _starts(labels[taught])]
        rest = order[(usable & self.shown & (labels == UNLABELLED))[order]]
        rest = rest[_starts(stamps[rest])][: unlabelled + len(taught)]
        ids = np.concatenate([taught, rest[~np.isin(stamps[rest], stamps[taught])][:unlabelled]])
        return Lesson(ids, stamps[ids], labels[ids])


def _starts(values: Ints) -> Mask:
    """Where each run of equal values begins."""
    starts = np.ones(len(values), bool)
    starts[1:] = values[1:] != values[:-1]
    return starts
