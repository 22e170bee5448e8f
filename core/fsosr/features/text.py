"""From phrases to vectors whose cosine with an image's second features says how well they describe it."""

import threading
from collections.abc import Callable, Sequence

import numpy as np

from fsosr.arrays import Floats, unit
from fsosr.features.phrases import as_words
from fsosr.features.second import TEXT_TOWER, TOKENIZER_FILE, second_network
from fsosr.features.space import FeatureSpace
from fsosr.features.weights import find_weights
from fsosr.progress import OnProgress, Progress, silent

_END = 1
"""The token that ends a text, and pads it."""


class TextEncoder:
    """Cheap to make: the model is loaded on first need. It always runs on the CPU."""

    def __init__(self) -> None:
        self._backbone = second_network(TEXT_TOWER)
        self.space = FeatureSpace.of(self._backbone, self._backbone.cpu_precision)
        self._encode: Callable[[str], Floats] | None = None
        self._loading = threading.Lock()

    def prepare(self, on_progress: OnProgress = silent) -> Callable[[str], Floats]:
        """Download, convert and load the model now."""
        with self._loading:
            self._encode = self._encode or self._load(on_progress)
            return self._encode

    def encode(self, phrases: Sequence[str], on_progress: OnProgress = silent) -> Floats:
        """(phrases, dim) unit vectors. The model reads about the first forty words of each."""
        encode = self.prepare(on_progress)
        vectors: list[Floats] = []
        for phrase in phrases:
            on_progress(Progress("Reading the words", len(vectors), len(phrases)))
            vectors.append(encode(phrase))
        return unit(np.concatenate(vectors))

    def _load(self, on_progress: OnProgress) -> Callable[[str], Floats]:
        from tokenizers import Padding, Tokenizer, Truncation

        from fsosr.features.cpu import open_converted

        tokenizer = Tokenizer.from_file(str(find_weights(self._backbone, on_progress, TOKENIZER_FILE)))
        model = open_converted(self._backbone, on_progress)
        # It was trained on texts of just this length, and reads its answer off the last place.
        length = model.get_inputs()[0].shape[1]
        tokenizer.truncation, tokenizer.padding = Truncation(length), Padding(length=length, pad_id=_END)
        split = tokenizer.compile().encode
        return lambda phrase: model.run(None, {"ids": np.array([split(as_words(phrase)).ids], np.int64)})[0]
