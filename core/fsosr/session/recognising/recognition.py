"""The state that answers for a session, kept in step with its items and labels."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import replace

import numpy as np
from xxhash import xxh3_64_hexdigest

from fsosr.arrays import Floats, Ints, Mask
from fsosr.errors import UserError
from fsosr.features.cache import CacheLost
from fsosr.features.space import are_alike, close_space, is_close, tuned_space, tuning_of, whole_space
from fsosr.methods.method import UNLABELLED, Names, classes_in
from fsosr.methods.recogniser import Recogniser
from fsosr.methods.registry import DEFAULT_METHOD, RETIRED
from fsosr.progress import Progress, Steps
from fsosr.session.recognising.close_look import CloseLook
from fsosr.session.recognising.embedding import Embedding, discard_embeddings
from fsosr.session.recognising.meanings import Meanings
from fsosr.session.recognising.model import FOLDER_SAMPLE, Model
from fsosr.session.recognising.planning import Planner
from fsosr.session.recognising.saved import SavedRecognisers
from fsosr.session.recognising.state import Learnt, Mode, RecogniserState, judge, judge_subjects
from fsosr.session.storage.bundles import Bundles
from fsosr.session.storage.contents import Contents, TrainingSet
from fsosr.session.storage.feature_store import FeatureRequest, FeatureStore
from fsosr.subjects.background import Chances, Gate
from fsosr.subjects.finder import Finder
from fsosr.subjects.judging import Observations

_WORTH_SAVING = 5000
"""How many newly embedded items would slow the next opening enough to notice."""


class Recognition:
    """Holds the `state`, which only `refresh` replaces. Reading it fits, learns and saves nothing."""

    def __init__(self, bundles: Bundles, contents: Contents, features: FeatureStore) -> None:
        self._contents, self._features, self._read_only = contents, features, bundles.read_only
        self.planner = Planner(contents, features)
        self.meanings = Meanings(contents.decisions, features.cache)
        self._saved = SavedRecognisers(bundles)
        self._frozen: tuple[str | None, Learnt | None] = None, None
        self._held = self._thawed = False
        self._offered: Model | None = None
        self._offers = 0
        self._embedding: tuple[str, Embedding] | None = None
        self._directions: tuple[object, Floats] | None = None
        self._refreshing: Future[RecogniserState] | None = None
        self._thread = ThreadPoolExecutor(1, "fsosr-recognition")
        learnt = self._saved.load() or Learnt(self.planner.stand_in(""))
        self.close_look = CloseLook(contents, features, learnt.finder)
        frozen = self._frozen_recogniser()
        self.state = RecogniserState(Mode.FROZEN, frozen) if frozen else RecogniserState(Mode.LIVE, learnt)

    @property
    def revision(self) -> int:
        """Grows with every change that could alter a result."""
        parts = self._contents, self._features, self.close_look, self.meanings
        return sum(part.revision for part in parts) + self._held + self._thawed + self._offers

    @property
    def is_outdated(self) -> bool:
        return self.state.revision != self.revision

    @property
    def mode(self) -> Mode:
        """The mode that the user has asked for, which the state has after the next refresh."""
        return Mode.FROZEN if self._frozen_recogniser() else Mode.HELD if self._held else Mode.LIVE

    @property
    def judged(self) -> Mask:
        """The items that the state has a verdict on."""
        return self.state.covers(self._contents.catalogue.content_ids)

    def judged_ids(self) -> Ints:
        """Those of them that are shown."""
        return np.flatnonzero(self.judged & self._contents.shown)

    def directions(self) -> tuple[Ints, Floats]:
        """The judged items that are shown, and their directions. They are kept for the next label."""
        ids = self.judged_ids()
        source = self.state.model.fingerprint, self.state.versions[ids].tobytes()
        if self._directions is None or self._directions[0] != source:
            self._directions = source, self.state.directions(ids)
        return ids, self._directions[1]

    @property
    def learns(self) -> bool:
        """Whether the next state may differ from the present one in what it has learnt."""
        return self.mode is Mode.LIVE and not self.state.stranded

    @property
    def looks_closely(self) -> bool:
        """Whether the recogniser works on crops, or will once they are made."""
        return self.close_look.choice.close if self.learns else is_close(self._in_use.model.space)

    @property
    def joins_second(self) -> bool:
        """Whether the recogniser works with the second network, or will once that has read some images."""
        return self.planner.joins_second if self.learns else bool(self._in_use.model.second)

    @property
    def finder(self) -> Finder | None:
        return self.close_look.finder if self.learns else self._in_use.finder

    def whole_request(self, patches: bool = False) -> FeatureRequest:
        """The features of whole items, which a scan makes.

        A recogniser that may not learn stays in its own space. So does one whose backbone's weights are gone.
        """
        backbone, own = self.planner.backbone, whole_space(self._in_use.model.space)
        space = self._features.space_of(backbone)
        space = space and tuned_space(
            space, self.planner.tuning if self.mode is Mode.LIVE else tuning_of(own)
        )
        if space is None or (self.mode is not Mode.LIVE and not are_alike(space, own)):
            space = own
        return FeatureRequest(backbone, space, patches)

    def request(self, patches: bool = False) -> FeatureRequest:
        """The features that the recogniser works on: of whole items, or of their subjects."""
        return self._request_of(self._in_use.model)._replace(patches=patches)

    def requests(self) -> list[FeatureRequest]:
        """The feature spaces for a scan to fill, for the present model and for the one that is to come."""
        wanted, present = self.whole_request(self._needs_patches(close=False)), self.request()
        return [wanted, present] if self._is_retuning() and not is_close(present.space) else [wanted]

    def close_request(self) -> FeatureRequest:
        """The same for the close look to fill."""
        return self.whole_request(self._needs_patches(close=True)).close()

    def wanted_space(self) -> str:
        """The space in which to fit. Whole images answer until the crops are there.

        The features from before a retraining, or from before its rolling back, do so too.
        """
        whole, answering = self.whole_request(), is_close(self._in_use.model.space)
        if self._is_retuning() and not self._can_replace_features():
            return self.request().space
        is_ready = self.close_look.choice.close and self.close_look.is_ready(whole.close(), answering)
        return close_space(whole.space) if is_ready else whole.space

    def space_to_answer(self) -> str:
        """The space that answers once all that is due has been fitted."""
        return self.wanted_space() if self.learns else self.request().space

    def refuse_if_frozen(self) -> None:
        if self.mode is not Mode.LIVE:
            raise UserError("The recogniser is frozen; unfreeze it to change how it works.")

    def offer(self, model: Model) -> None:
        """Have the next refresh use a fitted model, unless the user has chosen something else by then."""
        self._offered = model
        self._offers += 1

    def hold(self) -> None:
        """Keep the recogniser as it is from now on, without recording that."""
        self._held = True

    def thaw(self) -> None:
        """For a test: learn even if the user has frozen the recogniser, without recording that."""
        self._thawed = True

    def freeze(self) -> str:
        """Save the recogniser for good, and return the name that the setting `frozen` is to have."""
        name = self._saved.freeze(self.state.learnt, self._contents.decisions.history_mentions)
        self._frozen = name, self.state.learnt
        return name

    def unlearnt_classes(self) -> Ints:
        """The classes that have examples, but that the recogniser lacks."""
        recogniser = self.state.recogniser
        return np.setdiff1d(classes_in(self._contents.labels()), recogniser.classes if recogniser else [])

    def lacks_a_class(self) -> bool:
        """Whether a refresh, by a method that is quick at it, would add a class to the saved recogniser."""
        model = self.state.model
        is_saved = self.mode is Mode.LIVE and model.name == self.planner.name
        return is_saved and not model.method.fits_labels and bool(len(self.unlearnt_classes()))

    def is_finished(self) -> bool:
        """Whether no label, scan or setting has come after the recogniser. It needs no features to tell."""
        model, readable = self.state.model, self._contents.catalogue.content_ids != 0
        captions = self.meanings.marks(self.meanings.captions if model.second else ())
        taught_on = self._training_set(model, readable).fingerprint(model.fingerprint, *captions)
        name = DEFAULT_METHOD if model.name in RETIRED else model.name
        is_chosen = name == self.planner.name and are_alike(model.space, self.request().space)
        is_chosen &= not self._is_retuning()
        is_chosen &= bool(model.second) == self.planner.joins_second
        return is_chosen and self.state.learnt.taught_on == taught_on and self._has_chosen_look()

    def refresh(self) -> Steps[None]:
        """Replace the state by one that follows every change so far, and save its recogniser.

        The arithmetic runs on a thread, so that no method holds up a label that is given meanwhile.
        """
        wanted = self.revision
        while self.state.revision < wanted:
            running = self._refreshing = self._refreshing or self._thread.submit(self._next_state())
            while not wait([running], timeout=0.03).done:
                yield Progress("Updating the suggestions")
            if running is not self._refreshing:
                continue
            self._refreshing = None
            try:
                self._replace(running.result())
            except CacheLost:
                if not self._features.recheck():
                    raise

    def close(self) -> None:
        self._thread.shutdown(wait=False)
        if self._embedding and self._embedding[1].unsaved > _WORTH_SAVING and not self._refreshing:
            self._embedding[1].save(self._features.cache.folder, self._embedding[0])

    def _replace(self, state: RecogniserState) -> None:
        is_new_model, self.state = state.model is not self.state.model, state
        if state.learns and state.model.name == self.planner.name and not self._read_only:
            # On a full disk the suggestions must still show. A saved recogniser knows when it is behind.
            with suppress(UserError):
                self._saved.save(state.learnt)
            if is_new_model:
                discard_embeddings(self._features.cache.folder, but=state.model.fingerprint)

    @property
    def _in_use(self) -> Learnt:
        return self._frozen_recogniser() or self.state.learnt

    def _request_of(self, model: Model) -> FeatureRequest:
        whole = self.whole_request(model.method.needs_patches)
        if _same_backbone(model.space, whole.space):
            whole = whole._replace(space=tuned_space(whole.space, tuning_of(model.space)))
        return whole.close() if is_close(model.space) else whole

    def _is_retuning(self) -> bool:
        """Whether the model in use has another tuning of its backbone than the one that is wanted."""
        return whole_space(self.request().space) != self.whole_request().space

    def _can_replace_features(self) -> bool:
        """Whether the wanted features are there for every item at hand, and for every class."""
        wanted = self.close_request() if self.close_look.choice.close else self.whole_request()
        new, old, labels = (
            self._features.cached(wanted),
            self._features.cached(self.request()),
            self._contents.labels(),
        )
        is_lacking = (self.close_look.at_hand & self._contents.shown & ~new).any()
        return not is_lacking and bool(np.isin(classes_in(labels[old]), labels[new]).all())

    def _versions(self, model: Model) -> Ints:
        second = self.planner.second
        return second.versions(self._request_of(model).space, second.here(model.second))

    def _needs_patches(self, close: bool) -> bool:
        model = self.state.model
        present = model.method.needs_patches and is_close(model.space) == close
        return present or (self.planner.method.needs_patches and self.looks_closely == close)

    def _has_chosen_look(self) -> bool:
        learnt, contents = self.state.learnt, self._contents
        if not learnt.scenes:
            # It is from format 1, which had no look and no background class, and stays as it was saved.
            return True
        background = contents.background if contents.background in contents.labels() else None
        same_background = (learnt.gate and learnt.gate.background) == background
        return same_background and is_close(learnt.model.space) == self.close_look.choice.close

    def _next_state(self) -> Callable[[], RecogniserState]:
        """Gather from the session all that the next state needs, and return the work that makes it."""
        previous, mode, contents = self.state, self.mode, self._contents
        learnt, stranded = self._to_go_on_with(mode)
        model, embedding = learnt.model, self._embedding_of(learnt.model)
        method, weights, request = model.method, model.weights or {}, self._request_of(model)

        content_ids, versions = contents.catalogue.content_ids.copy(), self._versions(model)
        wanted, embedded = contents.shown_and(model.negatives) & (content_ids != 0), embedding.has(versions)
        new = np.flatnonzero(wanted & ~embedded)
        new = new[self._features.cached(request)[new]] if len(new) else new
        embedded[new] = True
        judged, second = wanted & embedded, self.planner.second
        features = second.joined(self._features.of(new, request), new, second.here(model.second))

        training = self._training_set(model, judged) if mode is Mode.LIVE and not stranded else None
        names = self.meanings.names() if training and second.is_at_hand(model.second) else None
        captions = self.meanings.marks(names.classes.tolist() if names else ())
        regions = {folder.region for folder in contents.catalogue.folders if folder.scanned}
        region, revision = regions.pop() if len(regions) == 1 else None, self.revision
        background, finder = contents.background, self.close_look.finder
        close, sizes = is_close(model.space), contents.catalogue.sizes.copy()
        seen = self.close_look.observations(request.space) if close else Observations.none(len(judged))

        def work() -> RecogniserState:
            embedding.add(method, weights, features, new, versions[new])
            vectors, now = embedding.vectors, learnt
            if training:
                setting = (
                    training.scenes.tobytes() + versions[training.ids].tobytes() + repr(background).encode()
                )
                marks = region, training.fingerprint(model.fingerprint, *captions), xxh3_64_hexdigest(setting)
                if marks != (learnt.region, learnt.taught_on, learnt.scenes):
                    recogniser, gate = _learn(model, vectors, training, seen, background, names)
                    recogniser = recogniser and recogniser.with_sizes(sizes[training.ids], training.labels)
                    by_name = np.setdiff1d(recogniser.classes if recogniser else [], training.labels)
                    now = Learnt(model, recogniser, *marks, gate, by_name=tuple(by_name.tolist()))
                now = now if now.finder is finder else replace(now, finder=finder)
            covered = content_ids * judged
            if subjects := now.subject_judge:
                verdicts, chances = judge_subjects(subjects, vectors, sizes, judged, seen)
            else:
                verdicts, chances = (
                    judge(now.recogniser, vectors, sizes, covered, versions, previous),
                    Chances.none(len(judged)),
                )
            return RecogniserState(
                mode, now, verdicts, vectors, covered, stranded, revision, versions, seen, chances, sizes
            )

        return work

    def _to_go_on_with(self, mode: Mode) -> tuple[Learnt, tuple[int, ...]]:
        """What has been learnt so far, with the best model at hand; and the classes that are stranded."""
        learnt, stranded = self._in_use, self._stranded(self._in_use)
        offered, self._offered = self._offered, None
        if mode is not Mode.LIVE or stranded:
            return learnt, stranded
        space = self.wanted_space()
        if offered and self.planner.wants(offered, space):
            self._embedding = None
            return Learnt(offered), ()
        # A new backbone's features mean nothing to the old weights, but whole images can answer for crops.
        own = learnt.model.space
        is_usable = tuned_space(own, "") == tuned_space(space, "") and (is_close(space) or not is_close(own))
        return learnt if is_usable else Learnt(self.planner.stand_in(space)), ()

    def _stranded(self, learnt: Learnt) -> tuple[int, ...]:
        request = self._request_of(learnt.model)
        if learnt.recogniser is None or not are_alike(request.space, learnt.model.space):
            return ()
        catalogue, labels = self._contents.catalogue, self._contents.labels()
        versions = self._versions(learnt.model)
        at_hand = self._embedding_of(learnt.model).has(versions) & ~catalogue.missing
        lost = np.setdiff1d(np.intersect1d(learnt.recogniser.classes, classes_in(labels)), labels[at_hand])
        if len(lost):
            lost = np.setdiff1d(lost, labels[self._features.cached(request)])
        return tuple(lost.tolist())

    def _frozen_recogniser(self) -> Learnt | None:
        name = self._contents.decisions.setting("frozen")
        if name is None or self._thawed:
            return None
        if name != self._frozen[0]:
            learnt = self._saved.load(name)
            self._frozen = name, learnt if learnt and learnt.recogniser else None
        return self._frozen[1]

    def _embedding_of(self, model: Model) -> Embedding:
        if self._embedding is None or self._embedding[0] != model.fingerprint:
            self._embedding = (
                model.fingerprint,
                Embedding.load(self._features.cache.folder, model.fingerprint),
            )
        return self._embedding[1]

    def _training_set(self, model: Model, usable: Mask) -> TrainingSet:
        return self._contents.training_set(usable, self._contents.labels(model.negatives), FOLDER_SAMPLE)


def _same_backbone(space: str, other: str) -> bool:
    return are_alike(tuned_space(space, ""), tuned_space(other, ""))


def _learn(
    model: Model,
    vectors: Floats,
    training: TrainingSet,
    seen: Observations,
    background: int | None,
    names: Names | None,
) -> tuple[Recogniser | None, Gate | None]:
    if not len(classes_in(training.labels)) and not (names and len(training.ids)):
        return None, None
    method, rows, labels, scenes = model.method, vectors[training.ids], training.labels, training.scenes
    gate = None
    if background is not None and background in labels:
        directions, peaks = method.directions(rows), seen.peaks[training.ids]
        gate = Gate.learn(directions, peaks, labels, scenes, background)
        # Where most frames are empty, every subject would otherwise be among the folder's strangest images.
        kept = (labels != UNLABELLED) | ~(gate.chances(directions, peaks, scenes).subject < 0.5)
        rows, labels, scenes = rows[kept], labels[kept], scenes[kept]
    method = method.with_names(names) if names else method
    return Recogniser.learn(method, model.weights or {}, rows, labels, scenes), gate
