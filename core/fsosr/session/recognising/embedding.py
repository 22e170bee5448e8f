"""Every image as one model embeds it: the only per-image features that a session holds in memory."""

from pathlib import Path

import numpy as np

from fsosr.arrays import Arrays, Floats, Ints, Mask, grown
from fsosr.methods.method import Method
from fsosr.progress import OnProgress, Progress, silent
from fsosr.session.recognising.supply import Stored
from fsosr.session.storage.kept import discard_others, keep, kept, kept_file

_NAME = "embedded"


class Embedding:
    """Rows by image id, each with the stamp of the content that it was made from."""

    def __init__(self) -> None:
        self.vectors: Floats = np.empty((0, 0), np.float32)
        self._stamps: Ints = np.empty(0, np.uint64)
        self.unsaved = 0

    def has(self, stamps: Ints) -> Mask:
        """Which of the session's images, given the stamps of all, have a current row."""
        self._stamps = grown(self._stamps, len(stamps))
        return (self._stamps[: len(stamps)] == stamps) & (stamps != 0)

    def add(
        self,
        method: Method,
        weights: Arrays,
        stored: Stored,
        ids: Ints,
        stamps: Ints,
        on_progress: OnProgress = silent,
    ) -> None:
        length = int(ids.max(initial=-1)) + 1
        self._stamps = grown(self._stamps, length)
        for block, features in stored.blocks():
            on_progress(Progress("Placing images", block.start, len(ids)))
            rows = method.embed(weights, features)
            self.vectors = grown(self.vectors if len(self.vectors) else rows[:0], length)
            self.vectors[ids[block]], self._stamps[ids[block]] = rows, stamps[block]
            self.unsaved += len(rows)

    def save(self, cache: Path, fingerprint: str) -> None:
        """Spare the session from embedding them again."""
        self.unsaved = 0
        keep(kept_file(cache, _NAME, fingerprint), {"vectors": self.vectors, "stamps": self._stamps})

    @classmethod
    def load(cls, cache: Path, fingerprint: str) -> "Embedding":
        """The rows that were saved for a model, or none if their file is gone or damaged."""
        embedding = cls()
        if saved := kept(kept_file(cache, _NAME, fingerprint)):
            embedding.vectors, embedding._stamps = saved["vectors"], saved["stamps"]
        return embedding


def discard_embeddings(cache: Path, but: str) -> None:
    discard_others(kept_file(cache, _NAME, but))
