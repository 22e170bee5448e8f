"""Guessing a session's job from its pictures, when the user has not said it.

The guess depends only on which pictures the session holds, and not on the order in which they came. It
follows them as they arrive, and stays once the user has begun to answer.
"""

import re
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from fsosr.arrays import Ints, Mask
from fsosr.detectors.motion import MotionDetector
from fsosr.errors import UserError
from fsosr.features.cache import Cache
from fsosr.jobs import CAMERAS, IMAGES, NO_DEFECT, OBJECTS, PARTS, JobKind
from fsosr.methods.method import UNLABELLED
from fsosr.scenes.frames import sketches_of
from fsosr.scenes.grouping import Grouping, group_frames
from fsosr.scenes.likeness import Likeness, likeness_of
from fsosr.session.extracting.frames import SessionFrames
from fsosr.session.storage.contents import Contents
from fsosr.session.storage.job import SavedGuess, save_guess, saved_guess
from fsosr.session.storage.memo import Memo

_SAMPLE = 100
_LEAST_PICTURES = 3
_LEAST_FRAMES = 6
"""Fewer are likelier to be versions of one picture than a camera's card."""
_LEAST_MAIN_EXAMPLES = 10
_LEAST_DRAWN = 3
_ANSWERS_TO_STAY = 20
_TRAIL_CAMERAS = re.compile(
    r"reconyx|bushnell|browning|moultrie|cuddeback|stealth ?cam|spypoint|ltl|uovision|boly|scout ?guard"
    r"|wildgame|tactacam|campark|gardepro|covert|primos|spartan|keepguard|swift ?enduro|d.rr\b|seissiger"
    r"|trail|hunting|wild ?[ck]am|game ?cam",
    re.IGNORECASE,
)
LIMITS = Likeness(colour=0.018, texture=0.57, alignment=0.50, recurrence=0.75)
"""`python -m benchmarks.jobs guess` fits these."""


class Evidence(NamedTuple):
    """What the pictures show. `likeness` is None if there are too few to compare."""

    from_trail_cameras: bool
    moves: bool
    likeness: Likeness | None


def guess_job(evidence: Evidence, has_objects: bool = False, main_class: str = "") -> tuple[JobKind, str]:
    """The job and the reason for it. `main_class` is one that has far more examples than any other."""
    if evidence.from_trail_cameras:
        return CAMERAS, "the pictures are from trail cameras"
    if evidence.moves:
        return CAMERAS, "something moves through fixed views, in bursts"
    if has_objects:
        return OBJECTS, "the pictures have boxes"
    if (likeness := evidence.likeness) is None:
        return IMAGES, "there are too few pictures to tell"
    one_setup = likeness.colour <= LIMITS.colour or likeness.alignment >= LIMITS.alignment
    views_recur, name = likeness.recurrence >= LIMITS.recurrence, main_class.casefold()
    otherwise = "; if they are not parts to inspect, set the job to “images”"
    if one_setup and likeness.texture <= LIMITS.texture:
        return PARTS, f"all the pictures look much alike{otherwise}"
    if (one_setup or views_recur) and name in NO_DEFECT:
        return PARTS, f"the pictures are rather alike and most examples are “{main_class}”{otherwise}"
    if views_recur:
        return CAMERAS, "the same views come up again and again"
    if name in CAMERAS.background_names:
        return CAMERAS, f"most examples are “{main_class}”"
    if one_setup:
        return (
            IMAGES,
            "the pictures are only partly alike; if they are parts to inspect, set the job to “parts”",
        )
    return IMAGES, "the pictures show many different things"


class JobGuesser:
    def __init__(self, contents: Contents, cache: Cache) -> None:
        self._contents, self._cache = contents, cache
        self._revision = -1
        self._evidence = Memo[Evidence]()

    def update(self, may_change: bool) -> None:
        """Make a guess if there is none. If it `may_change`, make it again when its grounds have changed."""
        contents, decisions = self._contents, self._contents.decisions
        saved = saved_guess(decisions)
        if decisions.setting("job") or (saved and not may_change) or contents.revision == self._revision:
            return
        if self._is_open(saved):
            sample = self._sample()
            # If the cache was deleted, there is nothing to guess from until the files have been read again.
            is_read = not (contents.catalogue.unsketched[sample].any() or None in self._thumbnails(sample))
            if saved and not is_read:
                return
            # A session on a full disk must still open. It is guessed again next time.
            with suppress(UserError):
                save_guess(decisions, self._guess(saved, is_read))
        self._revision = contents.revision

    def evidence(self) -> Evidence:
        version = self._contents.catalogue.revision, self._pictures.tobytes()
        return self._evidence.get(version, self._gather)

    def _is_open(self, saved: SavedGuess | None) -> bool:
        if saved is None:
            return bool(self._pictures.any())
        if saved.stays:
            # Boxes often come after the first answers, and counting starts with them.
            return saved.job == IMAGES.name and self._has_objects
        return self._pictures.sum() >= (2 * saved.pictures if self._is_scanning else 1)

    def _guess(self, saved: SavedGuess | None, is_read: bool) -> SavedGuess:
        pictures, labels = self._pictures, self._contents.labels()
        has_objects, main_class = self._has_objects, self._main_class(labels)
        grounds = (
            f"{self._contents.catalogue.content_ids[pictures].sum()} {has_objects} {main_class} {is_read}"
        )
        if saved is None or saved.grounds != grounds:
            job, reason = guess_job(self.evidence() if is_read else self._gather(), has_objects, main_class)
            saved = SavedGuess(job.name, reason, grounds, int(pictures.sum()), stays=False)
        answers = int(np.count_nonzero(self._contents.catalogue.scanned & (labels != UNLABELLED)))
        return saved._replace(stays=is_read and not self._is_scanning and answers >= _ANSWERS_TO_STAY)

    def _gather(self) -> Evidence:
        catalogue, sample = self._contents.catalogue, self._sample()
        # The session's own events depend on the job and on the user's gap, so the guess makes its own.
        grouping = group_frames(catalogue.frames, self._pictures, catalogue.sources.listed(), catalogue.roots)
        from_trail = [bool(_TRAIL_CAMERAS.search(file.device)) for file in catalogue.files_of(sample)]
        in_bursts = sample[(grouping.fixed & (grouping.sizes > 1))[sample]]
        has_bursts = len(in_bursts) >= _LEAST_FRAMES and 2 * len(in_bursts) > len(sample)
        thumbnails = {item: jpeg for item, jpeg in zip(sample, self._thumbnails(sample), strict=True) if jpeg}
        seen = np.fromiter(thumbnails, int)
        compared = list(thumbnails.values()), sketches_of(catalogue.frames[seen]), grouping.event[seen]
        return Evidence(
            from_trail_cameras=2 * sum(from_trail) > len(sample),
            moves=has_bursts and self._moves(in_bursts, grouping),
            likeness=likeness_of(*compared) if len(seen) >= _LEAST_PICTURES else None,
        )

    def _moves(self, items: Ints, grouping: Grouping) -> bool:
        frames = SessionFrames(self._contents.catalogue, grouping).of(items, True, np.empty(0, np.uint64))
        return MotionDetector(self._cache).subjects_move([], [], frames)

    @property
    def _is_scanning(self) -> bool:
        return any(folder.unfinished for folder in self._contents.catalogue.folders)

    @property
    def _has_objects(self) -> bool:
        """Somebody who draws several boxes in one picture, and labels no whole one, has begun to count."""
        contents, catalogue = self._contents, self._contents.catalogue
        if not catalogue.boxes:
            return False
        drawn = np.bincount(catalogue.image_ids[contents.stored.is_drawn & contents.answers.is_object])
        has_begun = drawn.max(initial=0) >= _LEAST_DRAWN and (contents.labels()[~catalogue.has_box] < 0).all()
        return bool(has_begun) or contents.is_mostly_objects

    @property
    def _pictures(self) -> Mask:
        """Missing files count too, or an unplugged drive would change the job."""
        catalogue = self._contents.catalogue
        pictures = self._contents.images | (catalogue.scanned & ~catalogue.has_box)
        return pictures & (catalogue.content_ids != 0)

    def _sample(self) -> Ints:
        """The pictures with the lowest content hashes, which no name and no order of scanning changes."""
        catalogue, items = self._contents.catalogue, np.flatnonzero(self._pictures)
        hashes, last = catalogue.content_ids[items], min(_SAMPLE, len(items)) - 1
        return catalogue.distinct(items[hashes <= np.partition(hashes, last)[last]])

    def _thumbnails(self, items: Ints) -> list[bytes | None]:
        catalogue = self._contents.catalogue
        return [self._cache.thumbnail(file.key(catalogue.ranges)) for file in catalogue.files_of(items)]

    def _main_class(self, labels: Ints) -> str:
        """The name of the class that has more than twice the examples of any other, or ""."""
        counts = np.bincount(labels[labels >= 0], minlength=2)
        second, most = np.sort(counts)[-2:]
        is_main = most >= _LEAST_MAIN_EXAMPLES and most > 2 * second
        return self._contents.decisions.classes[int(counts.argmax())].name if is_main else ""
