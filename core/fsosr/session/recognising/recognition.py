"""The state that answers for a session, kept in step with its items and labels."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress

import numpy as np

from fsosr.arrays import Floats, Ints, Mask
from fsosr.detectors.subject import FIRST_EXAMPLES, BackgroundModel
from fsosr.errors import UserError
from fsosr.features.cache import CacheLost
from fsosr.features.space import NO_SPACE
from fsosr.methods.method import REJECTED, UNLABELLED, classes_in
from fsosr.progress import Progress, Steps, in_steps
from fsosr.scoring.blank_filter import NO_SUPPORT
from fsosr.scoring.labelling import Rule
from fsosr.session.recognising.embedding import Embedding, discard_embeddings
from fsosr.session.recognising.flagged_answers import FlaggedAnswers
from fsosr.session.recognising.look import LookChoice, choose_look
from fsosr.session.recognising.meanings import Meanings
from fsosr.session.recognising.model import FOLDER_SAMPLE, Model
from fsosr.session.recognising.needs import Needs
from fsosr.session.recognising.recipe import Recipe
from fsosr.session.recognising.saved import SavedRecognisers
from fsosr.session.recognising.state import Learnt, Mode, RecogniserState
from fsosr.session.recognising.subjects import FoundSubjects
from fsosr.session.recognising.update import Teaching, Update
from fsosr.session.snapshot import DEFAULT_MISSED_SHARE
from fsosr.session.storage.bundles import Bundles
from fsosr.session.storage.contents import Contents
from fsosr.session.storage.feature_store import FeatureStore
from fsosr.session.storage.memo import Memo
from fsosr.session.storage.second_features import SecondFeatures
from fsosr.session.storage.training_set import TrainingSet

_NO_THRESHOLD = 0.5
"""It is shown while there is no class, and so no recogniser to choose one."""
_WORTH_SAVING = 5000
"""How many newly embedded items would slow the next opening enough to notice."""


class Recognition:
    """Holds the `state`, which only `refresh` replaces. Reading it fits, learns and saves nothing."""

    def __init__(self, bundles: Bundles, contents: Contents, features: FeatureStore) -> None:
        self._contents, self._features, self._read_only = contents, features, bundles.read_only
        self.second = SecondFeatures(contents.catalogue, features)
        self.recipe = Recipe(contents, features, self.second)
        self.meanings = Meanings(contents.decisions, features.cache)
        self._saved = SavedRecognisers(bundles)
        self._frozen: tuple[str | None, Learnt | None] = None, None
        self._held = self._thawed = False
        self._offered: Model | None = None
        self._offers = 0
        self._embedding: tuple[str, Embedding] | None = None
        self._directions = Memo[Floats]()
        self._refreshing: Future[RecogniserState] | None = None
        self._thread = ThreadPoolExecutor(1, "fsosr-recognition")
        self.flagged_answers = FlaggedAnswers(contents)
        self._live = learnt = self._saved.load() or Learnt(self.recipe.stand_in(NO_SPACE))
        self.background_model, self._look = learnt.background_model, Memo[LookChoice]()
        frozen = self._frozen_recogniser()
        self.state = RecogniserState(Mode.FROZEN, frozen) if frozen else RecogniserState(Mode.LIVE, learnt)

    @property
    def revision(self) -> int:
        """Grows with every change that could alter a result."""
        parts = self._contents, self._features, self.meanings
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
        return self.state.covers(self._contents.catalogue.content_ids) & ~self._contents.unboxed

    def judged_ids(self) -> Ints:
        """Those of them that are shown."""
        return np.flatnonzero(self.judged & self._contents.shown)

    def directions(self) -> tuple[Ints, Floats]:
        """The judged items that are shown, and their directions. They are kept for the next label."""
        ids = self.judged_ids()
        source = self.state.model.fingerprint, self.state.versions[ids].tobytes()
        return ids, self._directions.get(source, lambda: self.state.directions(ids))

    @property
    def learns(self) -> bool:
        """Whether the next state may differ from the present one in what it has learnt."""
        return self.mode is Mode.LIVE and not self.state.stranded

    @property
    def look(self) -> LookChoice:
        """Whether a recogniser that learns is to look closely, and why."""
        version = self._contents.revision, self.background_model
        return self._look.get(version, lambda: choose_look(self._contents, self.background_model))

    @property
    def needs(self) -> Needs:
        parts = self._contents, self._features, self.recipe, self.second
        is_live = self.mode is Mode.LIVE
        return Needs(*parts, self.look.close, self.background_model, self._in_use, is_live, self.learns)

    @property
    def subjects(self) -> FoundSubjects:
        """Those that the recogniser works on."""
        return FoundSubjects(self._contents, self._features, self.needs.request().space)

    @property
    def rule(self) -> Rule:
        """The settings that turn the state's scores into labels."""
        recogniser, threshold = self.state.recogniser, self.manual_threshold
        if threshold is None:
            threshold = recogniser.threshold if recogniser else _NO_THRESHOLD
        support, setting = recogniser.support if recogniser else NO_SUPPORT, self._contents.decisions.setting
        flagged_share = setting("flagged_share")
        if flagged_share is None and setting("missed_share") is None and not support.tells_missed:
            flagged_share = self._contents.job.flagged_share
        return Rule(
            threshold,
            setting("missed_share", DEFAULT_MISSED_SHARE),
            self.recipe.closed_set,
            flagged_share if support.background_scenes else None,
        )

    @property
    def manual_threshold(self) -> float | None:
        """The one that the user set. Whole images and crops score differently, so it holds for one look."""
        setting, of_crops = self._contents.decisions.setting, self.state.model.space.of_crops
        threshold: float | None = setting("threshold")
        return threshold if setting("threshold_of_crops", of_crops) == of_crops else None

    def anomaly_maps(self, items: Ints) -> Callable[[int], Floats | None]:
        return self.subjects.anomaly_maps(items, self.state)

    def refuse_if_frozen(self) -> None:
        if self.mode is not Mode.LIVE:
            raise UserError("The recogniser is frozen; unfreeze it to change how it works.")

    def offer(self, model: Model) -> None:
        """Have the next refresh use a fitted model, unless the user has chosen something else by then."""
        self._offered = model
        self._offers += 1

    def use_background_model(self, model: BackgroundModel) -> None:
        self.background_model = model
        self._offers += 1

    def hold(self) -> None:
        """Keep the recogniser as it is from now on, without recording that."""
        self._held = True

    def thaw(self) -> None:
        """For a test: learn even if the user has frozen the recogniser, without recording that."""
        self._thawed = True

    def freeze(self) -> Steps[str]:
        """Save the recogniser for good, and return the name that the setting `frozen` is to have."""
        live = self.state.learnt
        learnt = yield from in_steps("Freezing the recogniser", lambda _: live.recorded())
        name = self._saved.freeze(learnt, self._contents.decisions.history_mentions)
        self._frozen = name, learnt
        return name

    def unlearnt_classes(self) -> Ints:
        """The classes that have examples, but that the recogniser lacks."""
        recogniser = self.state.recogniser
        return np.setdiff1d(classes_in(self._contents.labels()), recogniser.classes if recogniser else [])

    def lacks_a_class(self) -> bool:
        """Whether a refresh, by a method that is quick at it, would add a class to the saved recogniser."""
        model = self.state.model
        is_saved = self.mode is Mode.LIVE and model.name == self.recipe.name and not model.recorded
        return is_saved and not model.method.fits_labels and bool(len(self.unlearnt_classes()))

    def is_finished(self) -> bool:
        """Whether no label, scan or setting has come after the recogniser. It needs no features to tell."""
        model, readable = self.state.model, self._contents.catalogue.content_ids != 0
        captions = self.meanings.marks(self.meanings.captions if model.second else ())
        taught_on = self._training_set(model, readable).fingerprint(model.fingerprint, *captions)
        is_chosen = model.name == self.recipe.name and model.space.is_like(self.needs.request().space)
        is_chosen &= not self.needs.is_retuning()
        is_chosen &= bool(model.second) == self.recipe.joins_second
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
            except Exception:
                # An offered model may be the cause, and would then fail every later refresh too.
                self._offered = None
                raise

    def close(self) -> None:
        self._thread.shutdown(wait=False)
        if self._embedding and self._embedding[1].unsaved > _WORTH_SAVING and not self._refreshing:
            self._embedding[1].save(self._features.cache.folder, self._embedding[0])

    def _replace(self, state: RecogniserState) -> None:
        is_new_model, self.state = state.model is not self.state.model, state
        if state.mode is not Mode.FROZEN:
            self._live = state.learnt
        if state.model is self._offered:
            self._offered = None
        if state.learns and state.model.name == self.recipe.name and not self._read_only:
            # On a full disk the suggestions must still show. A saved recogniser knows when it is behind.
            with suppress(UserError):
                self._saved.save(state.learnt)
            if is_new_model:
                discard_embeddings(self._features.cache.folder, but=state.model.fingerprint)

    @property
    def _in_use(self) -> Learnt:
        return self._frozen_recogniser() or self._live

    def _has_chosen_look(self) -> bool:
        learnt, contents = self.state.learnt, self._contents
        if not learnt.scenes:
            # It is from format 1, which had no look and no background class, and stays as it was saved.
            return True
        background = contents.background if contents.background in contents.labels() else None
        same_background = (learnt.recogniser and learnt.recogniser.background) == background
        return same_background and learnt.model.space.of_crops == self.look.close

    def _next_state(self) -> Update:
        """Gather from the session all that the next state needs."""
        mode, contents, second = self.mode, self._contents, self.second
        self.flagged_answers.note(self.state, self.judged, self.rule.threshold)
        learnt, stranded = self._to_go_on_with(mode)
        can_learn = mode is Mode.LIVE and not stranded and not learnt.model.recorded
        model, embedding = learnt.model, self._embedding_of(learnt.model)
        request, versions = self.needs.request_of(model), self.needs.versions(model)

        content_ids, embedded = contents.catalogue.content_ids, embedding.has(versions)
        wanted = contents.shown_and(model.negatives) & (content_ids != 0)
        new = np.flatnonzero(wanted & ~embedded)
        new = new[self._features.cached(request)[new]] if len(new) else new
        embedded[new] = True
        judged = wanted & embedded
        return Update(
            previous=self.state,
            state=RecogniserState(
                mode,
                learnt,
                content_ids=content_ids * judged,
                stranded=stranded,
                revision=self.revision,
                versions=versions,
                seen=FoundSubjects(contents, self._features, request.space).observations(),
                sizes=contents.catalogue.sizes.copy(),
                closed_set=self.recipe.closed_set,
            ),
            embedding=embedding,
            new=new,
            features=second.joined(self._features.of(new, request), new, second.here(model.second)),
            teaching=self._teaching(model, judged) if can_learn else None,
        )

    def _teaching(self, model: Model, judged: Mask) -> Teaching:
        names = self.meanings.names() if self.second.is_at_hand(model.second) else None
        regions = {folder.region for folder in self._contents.catalogue.folders if folder.scanned}
        training = self._training_set(model, judged)
        rejected = training.ids[training.labels == REJECTED]
        # Nobody saw a mined negative, so it has no review to come back to.
        is_mined = self._contents.labels()[rejected] != REJECTED
        return Teaching(
            training=training,
            next_classes=np.where(is_mined, np.iinfo(np.int32).max, self._contents.next_classes[rejected]),
            is_chosen=self._chosen(training),
            unlabelled=int(np.count_nonzero(judged & (self._contents.labels() == UNLABELLED))),
            names=names,
            captions=tuple(self.meanings.marks(names.classes.tolist() if names else ())),
            background=self._contents.background,
            region=regions.pop() if len(regions) == 1 else None,
            background_model=self.background_model,
        )

    def _chosen(self, training: TrainingSet) -> Mask:
        """The rows from the scanned folders, but for the background's first examples."""
        catalogue, model = self._contents.catalogue, self.background_model
        first = model.background_examples[:FIRST_EXAMPLES] if model else training.content_ids[:0]
        is_first = np.isin(training.content_ids, first) & (training.labels == self._contents.background)
        return catalogue.scanned[training.ids] & ~is_first

    def _to_go_on_with(self, mode: Mode) -> tuple[Learnt, tuple[int, ...]]:
        """What has been learnt so far, with the best model at hand; and the classes that are stranded."""
        learnt, stranded = self._in_use, self._stranded(self._in_use)
        if mode is not Mode.LIVE or stranded:
            return learnt, stranded
        space = self.needs.wanted_space()
        if self._offered and self.recipe.wants(self._offered, space):
            self._embedding = None
            return Learnt(self._offered), ()
        self._offered = None
        # A new backbone's features mean nothing to the old weights, but whole images can answer for crops.
        own = learnt.model.space
        is_usable = own.tuned(space.tuning) in (space, space.whole())
        return learnt if is_usable else Learnt(self.recipe.stand_in(space)), ()

    def _stranded(self, learnt: Learnt) -> tuple[int, ...]:
        request = self.needs.request_of(learnt.model)
        if learnt.recogniser is None or not request.space.is_like(learnt.model.space):
            return ()
        catalogue, labels = self._contents.catalogue, self._contents.labels()
        versions = self.needs.versions(learnt.model)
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
