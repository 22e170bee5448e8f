"""The pass that finds each item's subject and makes the features of the crop around it."""

from contextlib import closing
from functools import partial

import numpy as np

from fsosr.arrays import Floats, Ints, Mask, grown
from fsosr.detectors.patch_distance import STAGE
from fsosr.detectors.subject import BackgroundModel, SubjectDetector
from fsosr.features.workers import in_order
from fsosr.methods.method import UNLABELLED
from fsosr.progress import Progress, Steps, in_steps
from fsosr.session.extracting.background import BackgroundFitting
from fsosr.session.extracting.frames import SessionFrames
from fsosr.session.recognising.recognition import Recognition
from fsosr.session.recognising.subjects import drawn_boxes
from fsosr.session.snapshot import LookState
from fsosr.session.storage.contents import Contents
from fsosr.session.storage.feature_store import FeatureRequest, FeatureStore
from fsosr.session.storage.memo import Memo
from fsosr.subjects.close_look import CloseLook

_RUN = 2000
"""How many items are done before it is asked again which are the most urgent."""
_AS_SAVED = "The saved recogniser {}."


class CloseLookPass:
    """It also fits the background model, which the detector needs, whenever that is due."""

    def __init__(self, contents: Contents, features: FeatureStore, recognition: Recognition) -> None:
        self._contents, self._features, self._recognition = contents, features, recognition
        self._frames, self._versions = Memo[SessionFrames](), Memo[Ints]()

    def behind(self) -> int:
        """How many items have yet to be looked at closely, or looked at again."""
        if self._due_fitting():
            return int(np.count_nonzero(self._contents.shown & self._features.at_hand))
        needs = self._recognition.needs
        return len(self._outdated(needs.items, needs.close_request()))

    def catch_up(self) -> Steps[None]:
        """It follows the labels that are given meanwhile."""
        recognition, tried = self._recognition, set()
        while True:
            # Files that cannot be read leave a fit due, so each state of the session gets one try.
            while (state := (self._contents.revision, recognition.look.close)) not in tried:
                tried.add(state)
                if fitting := self._due_fitting():
                    job = fitting.job(self._frames_now(), self._features.cache)
                    recognition.use_background_model((yield from in_steps(STAGE, job)))
            needs = recognition.needs
            if not (yield from self._look_at_some(needs.items, needs.close_request())):
                return

    def fill(self, wanted: Mask, request: FeatureRequest) -> Steps[None]:
        """Look at those of the wanted items whose crops' features the cache lacks."""
        while (yield from self._look_at_some(wanted, request)):
            pass

    def state(self) -> LookState:
        recognition, waiting = self._recognition, self.behind()
        close = recognition.state.model.space.of_crops
        reason = _AS_SAVED.format("looks closely for a small subject" if close else "looks at whole images")
        coming = not close and (waiting > 0 or recognition.needs.space_to_answer().of_crops)
        return LookState(
            self._contents.look,
            close,
            recognition.look.reason if recognition.learns else reason,
            waiting,
            coming,
        )

    def _due_fitting(self) -> BackgroundFitting | None:
        recognition, features = self._recognition, self._features
        look, old, backbone = recognition.look, recognition.background_model, recognition.recipe.backbone
        if not (recognition.learns and (look.close or look.undecided) and features.space_of(backbone)):
            return None
        # A test hides labels only for a moment, and no image is compared with its own scene anyway.
        if self._contents.is_withholding and old and old.bank:
            return None
        needs_bank = look.close or not (old is None or old.small)
        fine = features.extractor(backbone).fine

        def distances() -> Floats:
            return features.detections(recognition.needs.close_request().space).best_scores[:, 1]

        fitting = BackgroundFitting(self._contents, features.at_hand, fine, old, needs_bank, distances)
        return fitting if fitting.is_due() else None

    def _outdated(self, wanted: Mask, request: FeatureRequest) -> Ints:
        """The wanted items that have no crop, or one that was made from other inputs than the present."""
        needs, features = self._recognition.needs, self._features
        if not needs.looks_closely or (background := needs.background_model) is None or not background.bank:
            return np.empty(0, int)
        is_current = features.detections(request.space).versions == self._versions_for(background)
        is_current &= features.cached(request)
        return np.flatnonzero(
            grown(wanted, len(is_current))[: len(is_current)] & features.at_hand & ~is_current
        )

    def _look_at_some(self, wanted: Mask, request: FeatureRequest) -> Steps[bool]:
        """Look at the most urgent items until the user decides something, and say whether there were any."""
        contents, features = self._contents, self._features
        outdated, background = self._outdated(wanted, request), self._recognition.needs.background_model
        if not len(outdated):
            return False
        assert background is not None
        assert background.bank is not None
        items, revision = self._most_urgent(outdated, request), contents.decisions.revision
        frames = self._frames_now().of(items, background.moves, background.bank.owners)
        keys, versions = contents.catalogue.keys(items), self._versions_for(background)[items].tolist()
        drawn = drawn_boxes(contents)
        drawn = {frame.id: drawn[frame.id] for frame in frames if frame.id in drawn}

        extractor = features.extraction(request.whole()).extractor
        detector = SubjectDetector(background, extractor, features.cache)
        for prepare in (extractor.prepare, partial(detector.prepare, frames)):
            yield from in_steps("Loading the backbone", prepare)
        # A patch map that is in the cache must stay that of the crop.
        if features.cached(request._replace(patches=True))[items].any():
            request = request._replace(patches=True)

        work, done = CloseLook(detector, extractor, request.patches, drawn), 0
        total = max(len(outdated), int(np.count_nonzero(contents.shown_and([]))))
        with closing(in_order(work, frames, extractor.placement)) as batches:
            for batch in batches:
                made = {}
                for close_up in (close_up for run in batch for close_up in run):
                    if close_up:
                        made[keys[done]] = versions[done], close_up
                    else:
                        features.note_unreadable(int(items[done]))
                    done += 1
                features.add_close_ups(request, made)
                yield Progress("Looking closely", total - len(outdated) + done, total)
                if contents.decisions.revision != revision:
                    break
        return True

    def _most_urgent(self, items: Ints, request: FeatureRequest) -> Ints:
        """Corrected boxes, then examples, then what has no crop yet; an event's frames together."""
        contents, grouping = self._contents, self._contents.grouping
        items = contents.catalogue.distinct(items)
        keys = (
            grouping.place[items],
            grouping.event[items],
            self._features.cached(request)[items],
            contents.labels()[items] == UNLABELLED,
            ~np.isin(items, list(contents.subject_boxes)),
        )
        return items[np.lexsort(keys)[:_RUN]]

    def _frames_now(self) -> SessionFrames:
        return self._frames.get(
            self._contents.grouping, lambda: SessionFrames(self._contents.catalogue, self._contents.grouping)
        )

    def _versions_for(self, background: BackgroundModel) -> Ints:
        frames, drawn = self._frames_now(), drawn_boxes(self._contents)
        return self._versions.get((frames, background, drawn), lambda: frames.versions(background, drawn))
