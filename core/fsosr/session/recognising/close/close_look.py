"""Keeping a session's finder and sightings current."""

from contextlib import closing

import numpy as np

from fsosr.arrays import Ints, Mask, grown
from fsosr.features.space import FeatureSpace
from fsosr.features.workers import in_order
from fsosr.images.region import Region
from fsosr.methods.method import UNLABELLED, classes_in
from fsosr.progress import Progress, Steps, in_steps
from fsosr.session.recognising.close.choice import LookChoice, choose_look
from fsosr.session.recognising.close.finder_planning import FinderPlanner
from fsosr.session.recognising.close.plan import LookPlan, SessionFrames
from fsosr.session.storage.contents import Contents
from fsosr.session.storage.feature_store import FeatureRequest, FeatureStore
from fsosr.session.storage.memo import Memo
from fsosr.subjects.finder import STAGE, Finder
from fsosr.subjects.judging import Observations
from fsosr.subjects.looking import Look

_RUN = 2000
"""How many items are planned at once."""


class CloseLook:
    """`finder` is the live one. Each `request` is for a space of crops."""

    def __init__(self, contents: Contents, features: FeatureStore, finder: Finder | None) -> None:
        self._contents, self._features, self.finder = contents, features, finder
        self._choice, self._frames = Memo[LookChoice](), Memo[SessionFrames]()
        self._plan: LookPlan | None = None
        self._failed: set[tuple[int, int]] = set()
        self.revision = 0

    @property
    def choice(self) -> LookChoice:
        version = self._contents.revision, self.finder
        return self._choice.get(version, lambda: choose_look(self._contents, self.finder))

    @property
    def at_hand(self) -> Mask:
        """The items whose files are there, less those that a look has found changed or unreadable."""
        catalogue = self._contents.catalogue
        at_hand = (catalogue.content_ids != 0) & ~catalogue.missing
        for item, mtime_ns in self._failed:
            at_hand[item] &= catalogue.file_of(item).mtime_ns != mtime_ns
        return at_hand

    def is_ready(self, request: FeatureRequest, answering: bool) -> bool:
        """Whether crops should answer: once every item has one, and then while most have."""
        seen, to_see = self._features.cached(request), self.at_hand & self._contents.shown
        labels, wholes = self._contents.labels(), self._features.cached(request.whole())
        if not seen.any() or not np.isin(classes_in(labels[wholes]), labels[seen | to_see]).all():
            return False
        return bool((to_see & ~seen).sum() <= answering * to_see.sum() / 2)

    def finder_is_due(self, backbone: str) -> bool:
        if not (self.choice.close or self.choice.undecided) or self._features.space_of(backbone) is None:
            return False
        # A test hides labels only for a moment, and no image is compared with its own scene anyway.
        if self._contents.is_withholding and self.finder and self.finder.bank:
            return False
        return self._finder_planner(backbone).is_due(self.finder)

    def renew_finder(self, backbone: str) -> Steps[None]:
        job = self._finder_planner(backbone).job(self.finder, self._frames_now(), self._features.cache)
        self.finder = yield from in_steps(STAGE, job)
        self.revision += 1

    def stale(self, wanted: Mask, request: FeatureRequest, finder: Finder | None) -> Mask:
        """The wanted items that this finder has yet to look at, or to look at again."""
        if finder is None or finder.bank is None:
            return np.zeros_like(wanted)
        inputs = self._features.sightings(request.space).records["inputs"]
        is_current = self._features.cached(request) & (inputs == self._plan_for(finder).inputs)
        return grown(wanted, len(is_current))[: len(is_current)] & self.at_hand & ~is_current

    def look(self, items: Ints, request: FeatureRequest, finder: Finder) -> Steps[None]:
        """Look at the most urgent of the items, and stop early if the user decides something meanwhile."""
        plan, features, decisions = self._plan_for(finder), self._features, self._contents.decisions
        extractor, total, revision = (
            features.extraction(request.whole()).extractor,
            len(items),
            decisions.revision,
        )
        items = self._most_urgent(items, request)
        questions, keys = plan.questions(items), self._contents.catalogue.keys(items)
        for needed in [extractor, extractor.fine][: 1 + plan.by_distance[items].any()]:
            yield from in_steps("Loading the backbone", needed.prepare)
        # A patch map that is in the cache must stay that of the crop.
        if features.cached(request._replace(patches=True))[items].any():
            request = request._replace(patches=True)
        look, done = Look(finder, extractor.fine, extractor, features.cache, request.patches), 0
        everything = max(total, int(np.count_nonzero(self._contents.shown_and([]))))
        with closing(in_order(look, questions, extractor.placement)) as batches:
            for batch in batches:
                made = {}
                for sighting in (sighting for run in batch for sighting in run):
                    item, done = int(items[done]), done + 1
                    if sighting:
                        made[keys[done - 1]] = int(plan.inputs[item]), sighting
                    else:
                        self._failed.add((item, self._contents.catalogue.file_of(item).mtime_ns))
                        self.revision += 1
                features.add_sightings(request, made)
                yield Progress("Looking closely", everything - total + done, everything)
                if decisions.revision != revision:
                    return

    def observations(self, space: FeatureSpace) -> Observations:
        """A row for each item."""
        peaks = self._features.sightings(space).records["peaks"].copy()
        drawn = np.isin(self._contents.catalogue.content_ids, np.array(list(self.drawn()), np.uint64))
        # A drawn box proves a subject, which would give a test its answer.
        drawn[self._contents.withheld] = False
        events = self._contents.grouping.event.copy()
        objects = list(self._contents.catalogue.boxes)
        events[objects] = -1 - np.arange(len(objects))
        return Observations(peaks, drawn, events)

    def drawn(self) -> dict[int, Region]:
        """The boxes that the user has corrected, and objects' own, by content id, to hold for copies."""
        catalogue = self._contents.catalogue
        boxes = self._contents.subject_boxes | catalogue.boxes
        return dict(zip(catalogue.content_ids[list(boxes)].tolist(), boxes.values(), strict=True))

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

    def _finder_planner(self, backbone: str) -> FinderPlanner:
        fine = self._features.extractor(backbone).fine
        needs_bank = self.choice.close or not (self.finder is None or self.finder.small)
        return FinderPlanner(self._contents, self.at_hand, fine, needs_bank)

    def _frames_now(self) -> SessionFrames:
        return self._frames.get(self._contents.grouping, lambda: SessionFrames(self._contents))

    def _plan_for(self, finder: Finder) -> LookPlan:
        plan, frames, drawn = self._plan, self._frames_now(), self.drawn()
        if plan is None or (plan.frames, plan.finder, plan.drawn) != (frames, finder, drawn):
            plan = self._plan = LookPlan(frames, finder, drawn)
        return plan
