"""The pass that teaches the object detector, and has it search the images that are not finished."""

from collections.abc import Sequence
from contextlib import closing, suppress
from functools import partial

import numpy as np
from xxhash import xxh3_64_hexdigest

from fsosr.arrays import Floats, Ints, Mask
from fsosr.detectors.boxes import overlaps
from fsosr.detectors.detector import Detection, Frame
from fsosr.detectors.objects.counts import STAGE, Tallies, count_error, doubt_of, search_held_out
from fsosr.detectors.objects.detector import ObjectDetector, search
from fsosr.detectors.objects.examples import Example
from fsosr.detectors.objects.network import VERSION, Weights
from fsosr.detectors.objects.training import train
from fsosr.errors import UserError
from fsosr.features.workers import Placement, core_count, in_order
from fsosr.images.boxes import upright_box
from fsosr.images.region import WHOLE
from fsosr.progress import Progress, Steps, in_steps, until_changed
from fsosr.session.intake.reader import refuse_too_many
from fsosr.session.recognising.recognition import Recognition
from fsosr.session.recognising.state import Mode
from fsosr.session.snapshot import FindingState
from fsosr.session.storage.bundles import Bundles
from fsosr.session.storage.contents import Contents
from fsosr.session.storage.detections import DetectionStore
from fsosr.session.storage.feature_store import FeatureStore
from fsosr.session.storage.memo import Memo

_BUNDLE = "object detector"
_MOST_EXAMPLES = 48
"""Images to learn from. They are all held in memory, and training has time for only a little of each."""
_IMAGES_PER_CORE = 8
"""In one run. The recogniser names the run's proposals before the next run starts."""
_SAME_PROPOSAL = 0.75
"""A detection that overlaps an earlier box this much takes that box, and so keeps its id and features."""


class FindingPass:
    """The session file keeps the detector, and the cache its findings. `contents.proposals` lists them."""

    def __init__(
        self, bundles: Bundles, contents: Contents, features: FeatureStore, recognition: Recognition
    ) -> None:
        self._bundles, self._contents, self._catalogue = bundles, contents, contents.catalogue
        self._features, self._recognition, self._proposals = features, recognition, contents.proposals
        self._store = DetectionStore(features.cache, contents.catalogue, "objects")
        self._maps = features.maps
        self._saved: dict[str, tuple[str, Weights | None]] = {}
        self._lessons, self._wanted = Memo[str](), Memo[Mask]()
        self._tried = ""
        self._held_out: tuple[str, dict[int, Sequence[Detection]]] = "", {}
        self.open_image: int | None = None
        """The one that the user is looking at, which is searched first."""

    @property
    def weights(self) -> Weights | None:
        return self._detector()[1]

    @property
    def request(self) -> tuple[object, ...]:
        """All that the user can change of what is to be done. Work under way stops when it changes."""
        if not self._proposals.is_on:
            return ()
        return self._fingerprint(), self._proposals.least_score, self.open_image

    def behind(self) -> int:
        """How many images have yet to be searched, or searched again."""
        if not self._proposals.is_on:
            return 0
        if self._is_due():
            return max(int(self._to_search().sum()), 1)
        return int(np.count_nonzero(self._outdated() | self._unlisted()))

    def state(self) -> FindingState:
        proposals, next_image = self._proposals, None
        if proposals.is_on and len(images := np.flatnonzero(self._to_search() & proposals.searched)):
            next_image = int(images[self._tallies(images).most_useful()])
        return FindingState(proposals.is_on, proposals.least_score, self.behind(), next_image)

    def restore(self) -> None:
        """List the findings that the cache has kept. Call it on opening."""
        # A session on a full disk must still open. They are listed later, where the fault can be told.
        with suppress(UserError):
            if self._proposals.is_on:
                self._list(np.flatnonzero(self._unlisted()))

    def learn(self) -> Steps[None]:
        """Train the detector, if there is anything new to learn from."""
        while self._proposals.is_on and self._is_due():
            yield from until_changed(self._fingerprint, self._train())

    def freeze(self, name: str) -> None:
        """Keep the detector with the frozen recogniser of this name, and for as long."""
        taught_on, weights = self._detector()
        if self._proposals.is_on and weights:
            self._save(name, taught_on, weights)

    def do_some(self) -> Steps[bool]:
        """Learn, then search or list the most urgent images. Says whether there was anything to do."""
        if not self.behind():
            return False
        yield from self.learn()
        if self._unlisted().any():
            self._store.recheck()
            self._list(self._most_urgent(self._unlisted(), 100 * _IMAGES_PER_CORE))
        elif len(images := self._most_urgent(self._outdated(), _IMAGES_PER_CORE * core_count())):
            yield from until_changed(lambda: self.request, self._search(images))
        return True

    def test_counts(self) -> Steps[tuple[dict[int, int], float | None]]:
        """The count of each finished image by a detector that has not learnt from its scene.

        With them comes the error of the other images' counts, if it can be estimated.
        """
        if not self._proposals.is_on:
            return {}, None
        examples, taught_on = self._examples(), self._fingerprint()
        if self._held_out[0] != taught_on:
            scenes = self._contents.scenes[list(examples)]
            found = yield from in_steps(
                STAGE, partial(search_held_out, [*examples.values()], scenes, self._maps)
            )
            self._held_out = taught_on, {list(examples)[row]: each for row, each in found.items()}
        images = [image for image in self._held_out[1] if image in examples]
        held_out = Tallies.of([self._held_out[1][image] for image in images], self._proposals.least_score)
        true = np.array([len(examples[image].objects) for image in images])
        unfinished = np.flatnonzero(self._to_search() & self._proposals.searched)
        judged = self._tallies(unfinished) if len(unfinished) else held_out
        counts = dict(zip(images, held_out.counts.tolist(), strict=True))
        return counts, count_error(held_out, true, judged) if true.any() else None

    # Learning

    def _detector(self) -> tuple[str, Weights | None]:
        """The one in use, with the fingerprint of what it was taught."""
        is_frozen = self._recognition.mode is Mode.FROZEN
        name = self._contents.decisions.setting("frozen") if is_frozen else ""
        if name not in self._saved:
            about, arrays = self._bundles.load(name + _BUNDLE).get(name + _BUNDLE, ({}, None))
            self._saved[name] = about.get("taught_on", ""), Weights(**arrays) if arrays else None
        return self._saved[name]

    def _save(self, name: str, taught_on: str, weights: Weights) -> None:
        if not self._bundles.read_only:
            about = {"taught_on": taught_on, "version": VERSION}
            self._bundles.save({name + _BUNDLE: (about, weights._asdict())})
        self._saved[name] = taught_on, weights

    def _fingerprint(self) -> str:
        """Of all that there is to learn from, whether its files are at hand or not; "" without an object."""

        def make() -> str:
            lessons, pictures = self._proposals.lessons(self._contents.copies), self._catalogue.picture_ids
            regions = sorted({folder.region for folder in self._catalogue.folders if folder.region})
            parts = [np.unique(pictures[each]).tobytes() for each in lessons]
            parts.append(repr((VERSION, regions)).encode())
            return xxh3_64_hexdigest(b"/".join(parts)) if lessons.objects.any() else ""

        return self._lessons.get(self._catalogue.revision + self._contents.decisions.revision, make)

    def _is_due(self) -> bool:
        taught_on, weights = self._detector()
        if self._recognition.mode is not Mode.LIVE or self._fingerprint() in ("", taught_on, self._tried):
            return False
        # With its examples on a drive that is unplugged, it would forget most of what it knows.
        at_hand = self._features.at_hand[self._proposals.lessons(self._contents.copies).objects]
        return bool(at_hand.mean() > 0.5 if weights else at_hand.any())

    def _train(self) -> Steps[None]:
        taught_on, job = self._fingerprint(), partial(train, list(self._examples().values()), self._maps)
        if weights := (yield from in_steps("Teaching the detector", job)):
            self._save("", taught_on, weights)
        else:
            self._tried = taught_on
        self._proposals.revision += 1

    def _examples(self) -> dict[int, Example]:
        """By image. If there are too many, those that the user has corrected come first."""
        catalogue, images = self._catalogue, self._catalogue.image_ids
        lessons = self._proposals.lessons(self._contents.copies)
        ids = np.unique(images[np.logical_or.reduce(lessons) & self._features.at_hand])
        ids = ids[np.unique(catalogue.picture_ids[ids], return_index=True)[1]]
        ids = ids[catalogue.frames["length"][ids] == 0]
        is_corrected = np.isin(ids, images[lessons.mistakes | self._contents.stored.is_drawn])
        is_empty = ~np.isin(ids, images[lessons.objects])
        # However many images are empty, they take only their share.
        turn = np.where(is_empty, 4 * is_empty.cumsum(), (~is_empty).cumsum())

        def boxes(image: int, among: Mask) -> Floats:
            items = catalogue.items_of(catalogue.file_of(image).id)
            return np.array(sorted(catalogue.boxes[item] for item in items if among[item])).reshape(-1, 4)

        return {
            image: Example(
                self._frame(image),
                boxes(image, lessons.objects),
                boxes(image, lessons.mistakes),
                bool(lessons.complete[image]),
            )
            for image in ids[np.sort(np.lexsort((turn, ~is_corrected))[:_MOST_EXAMPLES])].tolist()
        }

    # Searching

    def _to_search(self) -> Mask:
        contents = self._contents
        wanted = self._wanted.get(contents.revision, lambda: self._proposals.to_search(contents.copies))
        wanted = wanted & ~np.isin(self._catalogue.folder_ids, list(contents.folders_out_of_focus))
        return wanted & self._features.at_hand

    def _tallies(self, images: Ints) -> Tallies:
        proposals, image_ids = self._proposals, self._catalogue.image_ids
        counts = np.bincount(image_ids[proposals.scores >= proposals.least_score], minlength=len(image_ids))
        return Tallies(counts[images], proposals.doubts[images])

    def _outdated(self) -> Mask:
        if (weights := self.weights) is None:
            return np.zeros(len(self._catalogue), bool)
        return self._to_search() & (self._store.versions != weights.fingerprint)

    def _unlisted(self) -> Mask:
        versions = self._store.versions
        return self._to_search() & (versions != 0) & ~self._proposals.are_listed(versions)

    def _most_urgent(self, wanted: Mask, most: int) -> Ints:
        """The open image alone, so that it is named at once. Else first those that were never searched."""
        if self.open_image is not None and wanted[self.open_image]:
            return np.array([self.open_image])
        images = np.flatnonzero(wanted)
        return images[np.argsort(self._proposals.searched[images], kind="stable")[:most]]

    def _search(self, images: Ints) -> Steps[None]:
        weights, total = self.weights, int(self._to_search().sum())
        assert weights is not None
        # A single image has all the cores for its tiles.
        detector = ObjectDetector(weights, self._maps, threads=core_count() if len(images) == 1 else 1)
        frames, keys = list(map(self._frame, images.tolist())), self._catalogue.keys(images)
        done, first = 0, total - int(self._outdated().sum())
        yield from in_steps("Loading the detector", partial(detector.prepare, frames))
        with closing(in_order(partial(search, detector), frames, Placement(None, False))) as batches:
            for batch in batches:
                found = dict(enumerate((each for run in batch for each in run), done))
                for row in [row for row, each in found.items() if each is None]:
                    self._features.note_unreadable(int(images[row]))
                done += len(found)
                if made := {row: (weights.fingerprint, each) for row, each in found.items() if each}:
                    self._store.add({keys[row]: each for row, each in made.items()})
                    self._list(images[list(made)], [list(each.detections) for _, each in made.values()])
                yield Progress("Finding objects", first + done, total)

    def _list(self, images: Ints, found: list[list[Detection]] | None = None) -> None:
        """Give an item to each detection that is strong enough. They are read from the cache if not given."""
        catalogue, least = self._catalogue, self._proposals.least_score
        detections = dict(zip(images.tolist(), found or self._store.of(images), strict=True))
        scores: dict[int, dict[int, float]] = {image: {} for image in detections}
        new: list[tuple[int, Detection]] = []
        for image, all_found in detections.items():
            strong = [each for each in all_found if each.appearance >= least]
            earlier = catalogue.items_of(catalogue.file_of(image).id)[1:]
            boxes = np.array([catalogue.boxes[item] for item in earlier]).reshape(-1, 4)
            for each in strong:
                overlap = overlaps(np.array([each.box]), boxes)[0]
                if overlap.max(initial=0) >= _SAME_PROPOSAL:
                    scores[image].setdefault(earlier[overlap.argmax()], each.appearance)
                else:
                    new.append((image, each))
        refuse_too_many(len(catalogue.at) + int(np.count_nonzero(self._proposals.scores)) + len(new))
        items = catalogue.provide_boxes([(image, upright_box(each.box, 1)) for image, each in new])
        for item, (image, each) in zip(items, new, strict=True):
            scores[image][item] = each.appearance
        versions = self._store.versions
        for image, all_found in detections.items():
            self._proposals.put(image, int(versions[image]), scores[image], doubt_of(all_found))

    def _frame(self, image: int) -> Frame:
        catalogue, file = self._catalogue, self._catalogue.file_of(image)
        id_, [path] = int(catalogue.content_ids[image]), catalogue.paths([image])
        return Frame(
            id_,
            path,
            catalogue.picture_key(image),
            catalogue.region(image) or WHOLE,
            size=(file.width, file.height),
        )
