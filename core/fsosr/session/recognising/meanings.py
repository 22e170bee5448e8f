"""What the second network makes of a session's class names, and of any other phrase."""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from fsosr.arrays import Floats
from fsosr.features.cache import Cache
from fsosr.features.phrases import CODES, caption, class_caption
from fsosr.features.text import TextEncoder
from fsosr.methods.method import Names
from fsosr.progress import Steps, in_steps
from fsosr.session.storage.decisions import Decisions
from fsosr.session.storage.memo import Memo

_BLANKS = [caption(code) for code in CODES]


class Meanings:
    """The text embeddings of the class names. They are cached, so opening a session loads no text model."""

    def __init__(self, decisions: Decisions, cache: Cache) -> None:
        self._decisions, self._cache = decisions, cache
        self._known: dict[str, Floats] = {}
        self._captions = Memo[dict[int, str]]()
        self.revision = 0

    @cached_property
    def encoder(self) -> TextEncoder:
        return TextEncoder()

    @property
    def captions(self) -> dict[int, str]:
        """By class id, for the classes whose name or description has words."""
        return self._captions.get(self._decisions.revision, self._caption_classes)

    def marks(self, class_ids: Iterable[int]) -> list[str]:
        """These classes' captions, in the form in which they go into a fingerprint."""
        return [f"{id_} {self.captions[id_]}" for id_ in class_ids]

    def lacking(self) -> list[str]:
        """The phrases that the network has yet to read."""
        wanted = [*self.captions.values(), *_BLANKS] if self.captions else []
        if new := [phrase for phrase in wanted if phrase not in self._known]:
            found = self._cache.store(f"phrases-{self.encoder.space.key}").get(new)
            self._known |= {phrase: np.frombuffer(data, "<f4") for phrase, data in found}
        return [phrase for phrase in dict.fromkeys(new) if phrase not in self._known]

    def catch_up(self) -> Steps[None]:
        while phrases := self.lacking():
            made = dict(zip(phrases, (yield from self.of(phrases)).astype("<f4"), strict=True))
            store = self._cache.store(f"phrases-{self.encoder.space.key}")
            store.put({phrase: vector.tobytes() for phrase, vector in made.items()})
            self._known |= made
            self.revision += 1

    def of(self, phrases: Sequence[str]) -> Steps[Floats]:
        return in_steps("Reading the words", lambda on_progress: self.encoder.encode(phrases, on_progress))

    def names(self) -> Names | None:
        """The embeddings of the class names that have been read so far, or None if there are none."""
        lacking = set(self.lacking())
        read = {id_: text for id_, text in self.captions.items() if text not in lacking}
        if not read or not lacking.isdisjoint(_BLANKS):
            return None
        meanings, blanks = ([self._known[text] for text in texts] for texts in (read.values(), _BLANKS))
        return Names(np.array(list(read)), np.stack(meanings), np.mean(blanks, axis=0))

    def _caption_classes(self) -> dict[int, str]:
        infos = self._decisions.classes.values()
        return {info.id: text for info in infos if (text := class_caption(info.name, info.description))}
