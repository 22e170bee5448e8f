"""The model that answers for a session, kept in step with its images and labels."""

import numpy as np

from fsosr.arrays import Floats, Ints, Mask
from fsosr.errors import UserError
from fsosr.methods.method import classes_in
from fsosr.methods.recogniser import Recogniser
from fsosr.methods.registry import create_method
from fsosr.progress import Job
from fsosr.session.recognising.embedding import Embedding, discard_embeddings
from fsosr.session.recognising.judging import Judgement, judge
from fsosr.session.recognising.model import Fit, Model
from fsosr.session.recognising.planning import Planner
from fsosr.session.recognising.saved import Saved
from fsosr.session.recognising.supply import CacheLost, Supply
from fsosr.session.storage.contents import Contents, Lesson
from fsosr.session.storage.database import Database

FOLDER_SAMPLE = 4000
"""How many unlabelled images the recogniser looks at after each label, to set its threshold."""
_BLOCK = 2048
_WORTH_SAVING = 5000
"""How many newly embedded images would slow the next opening enough to notice."""


class Recognition:
    """Answers at once with the model that it has, and hands out a job when a better one can be fitted."""

    def __init__(self, database: Database, contents: Contents, supply: Supply) -> None:
        self._contents, self._supply = contents, supply
        self.planner = Planner(contents, supply)
        self._saved = Saved(database)
        self._model = self._saved.model or self.planner.stand_in()
        self._embedding: Embedding | None = None
        self._taught: tuple[str, Recogniser | None] = self._saved.recogniser
        self._judgement: tuple[object, Judgement] | None = None
        self._stranded: tuple[int, tuple[int, ...]] = -1, ()
        self._adopted = 0
        self._held = False

    @property
    def revision(self) -> int:
        """Grows with every change that could alter a result."""
        parts = self._contents.catalogue, self._contents.ledger, self._supply
        return sum(part.revision for part in parts) + self._adopted

    @property
    def frozen(self) -> bool:
        return self._held or bool(self._contents.ledger.setting("frozen"))

    @property
    def model(self) -> Model:
        """The model that answers now."""
        self._follow_backbone()
        return self._model

    @property
    def needs_patches(self) -> bool:
        return self.model.method.needs_patches or self.planner.method.needs_patches

    @property
    def embedding(self) -> Embedding:
        self._follow_backbone()
        return self._loaded_embedding()

    def refuse_if_frozen(self) -> None:
        if self.frozen:
            raise UserError("The recogniser is frozen; unfreeze it to change how it works.")

    def refuse_if_examples_are_gone(self, name: str) -> None:
        """A method that has to read the examples again would drop a class that has no file left."""
        if not create_method(name).needs_patches:
            return
        labels, paths = self._contents.labels(), self._contents.catalogue.paths
        now, then = (classes_in(labels[self._supply.cached(patches)]) for patches in (False, True))
        for class_id in np.setdiff1d(now, then).tolist():
            if not any(path.is_file() for path in paths(np.flatnonzero(labels == class_id))):
                raise UserError(
                    f"{name} has to read the examples of “{self._contents.ledger.classes[class_id].name}” "
                    "again, and their files are missing; relink them or add another example first."
                )

    def pending_fit(self) -> Job[Model] | None:
        """The job that brings the model up to date, if it is not. Give its result to `adopt`."""
        if self._is_fixed():
            return None
        plan, lesson = self.planner.plan()
        if plan.fingerprint in ("", self.model.fingerprint):
            return None
        if self._supply.recheck():
            plan, lesson = self.planner.plan()
            if not plan.fingerprint:
                return None
        patches = plan.method.needs_patches
        ids = np.flatnonzero(self._contents.shown_and(plan.negatives) & self._supply.cached(patches))
        stored = self._supply.stored
        stamps = self._contents.catalogue.stamps[ids]
        return Fit(plan, stored(lesson.ids, patches), lesson.labels, stored(ids, patches), ids, stamps)

    def adopt(self, model: Model) -> None:
        """Let a fitted model answer, unless the user has meanwhile chosen something else."""
        if self.planner.still_wants(model) and not self._is_fixed():
            self._saved.keep_model(model)
            self._use(model)
            if not self._saved.read_only:
                discard_embeddings(self._supply.cache.folder, but=model.fingerprint)

    def judgement(self) -> Judgement:
        """The present model's view of every image, under the present labels. It never fits."""
        if self._judgement is None or self._judgement[0] != (self.model.fingerprint, self.revision):
            judged = self._embed_new()
            stamps, previous = (
                self._contents.catalogue.stamps * judged,
                self._judgement and self._judgement[1],
            )
            judgement = judge(self._teach(judged), self.embedding.vectors, stamps, previous)
            self._judgement = (self.model.fingerprint, self.revision), judgement
        return self._judgement[1]

    def judged_ids(self) -> Ints:
        """The session's images that have features."""
        return np.flatnonzero(self.judgement().judged & self._contents.shown)

    def directions(self, ids: Ints) -> Floats:
        """Unit vectors of judged images, whose cosines say how alike the images are."""
        if not len(ids):
            return np.empty((0, 1), np.float32)
        method, vectors = self.model.method, self.embedding.vectors
        first = method.directions(vectors[ids[:1]])
        directions = np.empty((len(ids), first.shape[1]), first.dtype)
        for start in range(0, len(ids), _BLOCK):
            block = slice(start, start + _BLOCK)
            directions[block] = method.directions(vectors[ids[block]])
        return directions

    def save(self) -> None:
        """Keep the recogniser in the session file, for use without the images that it learnt from."""
        if self.model.name != self.planner.name:
            return
        if recogniser := self._teach(self._embed_new()):
            self._saved.keep(self.model, self._taught[0], recogniser)
        if self.embedding.unsaved > _WORTH_SAVING:
            self.embedding.save(self._supply.cache.folder, self.model.fingerprint)

    def is_finished(self) -> bool:
        """Whether the recogniser is fixed, or is the saved one with no label, scan or setting after it."""
        if self._is_fixed():
            return True
        everything = self._contents.catalogue.stamps != 0
        return self._fits_settings() and self._taught[0] == self._lesson(self._model, everything)[1]

    def hold(self) -> None:
        """Act as frozen from now on, without recording it."""
        self._held = True
        if not self._is_fixed():
            raise UserError("This session has no recogniser to apply; give it some examples first.")

    def stranded(self) -> tuple[int, ...]:
        """The recogniser's classes whose examples have all lost their features, as on another computer.

        Learning afresh would drop those classes, so the recogniser stays as it is until they are back.
        """
        recogniser = self._taught[1]
        if recogniser is None or not self._supply.is_like(self._model.kind):
            return ()
        if self._stranded[0] != self.revision:
            catalogue, labels = self._contents.catalogue, self._contents.labels()
            at_hand = self._loaded_embedding().has(catalogue.stamps) & ~catalogue.missing
            lost = np.setdiff1d(
                np.intersect1d(recogniser.classes, classes_in(labels)), classes_in(labels[at_hand])
            )
            if len(lost):
                lost = np.setdiff1d(lost, labels[self._supply.cached(self._model.method.needs_patches)])
            self._stranded = self.revision, tuple(lost.tolist())
        return self._stranded[1]

    def _is_fixed(self) -> bool:
        return (self.frozen and self._fits_settings()) or bool(self.stranded())

    def _fits_settings(self) -> bool:
        model = self._model
        return (
            self._taught[1] is not None
            and model.name == self.planner.name
            and self._supply.is_like(model.kind)
        )

    def _loaded_embedding(self) -> Embedding:
        if self._embedding is None:
            self._embedding = Embedding.load(self._supply.cache.folder, self._model.fingerprint)
        return self._embedding

    def _follow_backbone(self) -> None:
        """A new backbone's features mean nothing to the old weights."""
        if self._model.kind != self._supply.kind and not self._is_fixed():
            self._use(self.planner.stand_in())

    def _use(self, model: Model) -> None:
        self._model, self._embedding, self._taught = model, None, ("", None)
        self._adopted += 1

    def _embed_new(self) -> Mask:
        model, stamps = self.model, self._contents.catalogue.stamps
        method, wanted = model.method, self._contents.shown_and(model.negatives)
        new = wanted & ~self.embedding.has(stamps) & (stamps != 0)
        if new.any():
            ids = np.flatnonzero(new & self._supply.cached(method.needs_patches))
            stored = self._supply.stored(ids, method.needs_patches)
            try:
                self.embedding.add(method, model.weights or {}, stored, ids, stamps[ids])
            except CacheLost:
                self._supply.recheck()
        return wanted & self.embedding.has(stamps)

    def _lesson(self, model: Model, usable: Mask) -> tuple[Lesson, str]:
        lesson = self._contents.lesson(usable, self._contents.labels(model.negatives), FOLDER_SAMPLE)
        return lesson, lesson.fingerprint(model.fingerprint)

    def _teach(self, judged: Mask) -> Recogniser | None:
        lesson, fingerprint = self._lesson(self.model, judged)
        if fingerprint != self._taught[0] and not self._is_fixed():
            recogniser = None
            if len(classes_in(lesson.labels)):
                embedded = self.embedding.vectors[lesson.ids]
                recogniser = Recogniser.learn(
                    self.model.method, self.model.weights or {}, embedded, lesson.labels
                )
            self._taught = fingerprint, recogniser
        return self._taught[1]
