"""Every image as one model embeds it: the only per-image features that a session holds in memory."""

from pathlib import Path

import numpy as np

from fsosr.arrays import Arrays, Floats, Ints, Mask, grown
from fsosr.features.array_files import array_file, discard_others, load_arrays, save_arrays
from fsosr.features.cache import CachedFeatures
from fsosr.methods.method import Method
from fsosr.progress import OnProgress, Progress, silent

_NAME = "embedded"


class Embedding:
    """Rows by item id, each with the id of the content that it was made from."""

    def __init__(self) -> None:
        self.vectors: Floats = np.empty((0, 0), np.float32)
        self._content_ids: Ints = np.empty(0, np.uint64)
        self.unsaved = 0

    def has(self, content_ids: Ints) -> Mask:
        """Which of the session's items, given the content_ids of all, have a current row."""
        self._content_ids = grown(self._content_ids, len(content_ids))
        return (self._content_ids[: len(content_ids)] == content_ids) & (content_ids != 0)

    def add(
        self,
        method: Method,
        weights: Arrays,
        cached: CachedFeatures,
        ids: Ints,
        content_ids: Ints,
        on_progress: OnProgress = silent,
    ) -> None:
        length = int(ids.max(initial=-1)) + 1
        self._content_ids = grown(self._content_ids, length)
        for block, features in cached.blocks():
            on_progress(Progress("Placing images", block.start, len(ids)))
            rows = method.embed(weights, features)
            self.vectors = grown(self.vectors if len(self.vectors) else rows[:0], length)
            self.vectors[ids[block]], self._content_ids[ids[block]] = rows, content_ids[block]
            self.unsaved += len(rows)

    def save(self, cache: Path, fingerprint: str) -> None:
        """Write the rows to the cache, so that the next opening need not embed the images again."""
        self.unsaved = 0
        save_arrays(
            array_file(cache, _NAME, fingerprint), {"vectors": self.vectors, "content_ids": self._content_ids}
        )

    @classmethod
    def load(cls, cache: Path, fingerprint: str) -> "Embedding":
        """The rows that were saved for a model, or none if their file is gone, damaged or outdated."""
        embedding = cls()
        saved = load_arrays(array_file(cache, _NAME, fingerprint))
        if saved and "content_ids" in saved:
            embedding.vectors, embedding._content_ids = saved["vectors"], saved["content_ids"]
        return embedding


def discard_embeddings(cache: Path, but: str) -> None:
    discard_others(array_file(cache, _NAME, but))
