"""The features of a session's items: which backbones make them, and which are in the cache."""

from collections import defaultdict
from collections.abc import Generator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fsosr.arrays import Ints, Mask
from fsosr.errors import UserError
from fsosr.features.cache import Cache, CachedFeatures, feature_key
from fsosr.features.extractor import Extractor
from fsosr.features.feature_maps import FeatureMaps
from fsosr.features.reading import Extraction, FileParts, Reading, read_images
from fsosr.features.space import FeatureSpace
from fsosr.images.identity import picture_key
from fsosr.progress import OnProgress
from fsosr.session.storage.catalogue import Catalogue
from fsosr.session.storage.detections import DetectionStore
from fsosr.session.storage.item_columns import content_id
from fsosr.session.storage.memo import Memo
from fsosr.session.storage.places import namesakes
from fsosr.session.storage.tunings import Tunings
from fsosr.subjects.close_look import CloseUp


class FeatureRequest(NamedTuple):
    """Features of this space, which this backbone should make, with or without patch maps."""

    backbone: str
    space: FeatureSpace
    patches: bool = False

    def close(self) -> "FeatureRequest":
        """The same request, for the crop around each item's subject."""
        return self._replace(space=self.space.cropped())

    def whole(self) -> "FeatureRequest":
        return self._replace(space=self.space.whole())


class FeatureStore:
    """Reads files into any number of feature spaces, and keeps track of the items that need no reading."""

    def __init__(
        self,
        cache: Cache,
        catalogue: Catalogue,
        tunings: Tunings,
        home: Path,
        device: str,
        cluster: str | None,
    ) -> None:
        self.cache, self._catalogue, self._home = cache, catalogue, home
        self.tunings, self._device, self._cluster = tunings, device, cluster
        self.maps = FeatureMaps("cpu" if cluster else device)
        """For the object detector, which runs on this computer even if there is a cluster."""
        self._extractors: dict[tuple[str, str], Extractor] = {}
        self._contents: dict[tuple[FeatureSpace, bool], set[int]] = {}
        self._masks: dict[tuple[FeatureSpace, bool], Memo[Mask]] = defaultdict(Memo)
        self._detections: dict[FeatureSpace, DetectionStore] = {}
        self._unreadable: set[tuple[int, int]] = set()
        self._files = self._files_now()
        self.revision = 0

    def locate(self, backbone: str) -> str:
        """A backbone's name, or where its weights are now, as they may have moved with the session file."""
        return backbone if Path(backbone).exists() else str(next(namesakes(self._home, backbone), backbone))

    def extractor(self, backbone: str, tuning: str = "") -> Extractor:
        if (backbone, tuning) not in self._extractors:
            tuned = self.tunings.load(tuning) if tuning else None
            extractor = Extractor(self.locate(backbone), self._device, self._cluster, tuning=tuned)
            self._extractors[backbone, tuning] = extractor
        return self._extractors[backbone, tuning]

    def space_of(self, backbone: str) -> FeatureSpace | None:
        """The space that a backbone fills here. None if its weights are gone."""
        try:
            return self.extractor(backbone).space
        except UserError:
            return None

    def held(self, request: FeatureRequest) -> set[int]:
        """The content ids of all that the cache has, of items or of any other parts of their files."""
        if (key := (request.space, request.patches)) not in self._contents:
            self._contents[key] = set(map(content_id, self.cache.keys(*key)))
            self._files |= self._files_now()
        return self._contents[key]

    def cached(self, request: FeatureRequest) -> Mask:
        """Whether the cache has each item's features."""
        memo = self._masks[request.space, request.patches]
        return memo.get(self.revision + self._catalogue.revision, lambda: self._find_cached(request))

    def versions(self, space: FeatureSpace) -> Ints:
        """A number for each item that changes when its features do. A crop's change with each new look."""
        contents = self._catalogue.content_ids
        return contents ^ self.detections(space).versions if space.of_crops else contents.copy()

    def detections(self, space: FeatureSpace) -> DetectionStore:
        """The detections that the crops in this space were made around."""
        if space not in self._detections:
            self._detections[space] = DetectionStore(self.cache, self._catalogue, space.key)
        return self._detections[space]

    def add_close_ups(self, request: FeatureRequest, made: Mapping[str, tuple[int, CloseUp]]) -> None:
        """Save crops' features and findings. They are given by feature key, with the findings' version."""
        if made:
            self.cache.add_features(request.space, {key: each.features for key, (_, each) in made.items()})
            found = {key: (version, each.findings) for key, (version, each) in made.items()}
            self.detections(request.space).add(found)
            self._note_made([request], set(map(content_id, made)))

    @property
    def at_hand(self) -> Mask:
        """The items whose files are there, less those that were noted as unreadable."""
        catalogue = self._catalogue
        at_hand = (catalogue.content_ids != 0) & ~catalogue.missing
        for item, mtime_ns in self._unreadable:
            at_hand[item] &= catalogue.file_of(item).mtime_ns != mtime_ns
        return at_hand

    def note_unreadable(self, item: int) -> None:
        """Leave the item alone until the catalogue has another version of its file."""
        self._unreadable.add((item, self._catalogue.file_of(item).mtime_ns))
        self.revision += 1

    def of(self, items: Ints, request: FeatureRequest) -> CachedFeatures:
        return CachedFeatures(self.cache, request.space, self._catalogue.keys(items), request.patches)

    def extraction(self, request: FeatureRequest) -> Extraction:
        """What makes the features that are asked for, or a `UserError` that says why nothing can."""
        extractor = self.extractor(request.backbone, request.space.tuning)
        if extractor.space != request.space:
            raise UserError(
                f"The weights in {request.backbone} are no longer those that the recogniser was made with; "
                "put those back, or unfreeze the session to let it learn from the new ones."
            )
        return Extraction(extractor, request.patches)

    def prepare(self, requests: Sequence[FeatureRequest], on_progress: OnProgress) -> None:
        for request in requests:
            self.extraction(request).extractor.prepare(on_progress)

    def read(
        self, files: Sequence[FileParts], requests: Sequence[FeatureRequest]
    ) -> Generator[list[Reading], None, None]:
        """Read files into the cache, a batch at a time."""
        parts, ranges = iter(files), self._catalogue.ranges
        for batch in read_images(files, list(map(self.extraction, requests)), self.cache, ranges):
            made = {
                content_id(feature_key(picture_key(reading.digest, ranges.get(reading.depth, ())), region))
                for reading, file in zip(batch, parts, strict=False)
                if reading.digest
                for region in file.regions
            }
            self._note_made(requests, made)
            yield batch

    def recheck(self) -> bool:
        """Ask the cache again what it has, since the user may delete it; say whether that has changed."""
        before = self.revision
        for key, contents in self._contents.items():
            self._contents[key] = set(map(content_id, self.cache.keys(*key)))
            self.revision += self._contents[key] != contents
        self.revision += sum(store.recheck() for store in self._detections.values())
        return self.revision != before

    def notice_loss(self) -> None:
        """Recheck if one of the cache's files has gone, which is cheap to see."""
        known, self._files = self._files, self._files_now()
        if known - self._files:
            self.recheck()

    def _note_made(self, requests: Sequence[FeatureRequest], contents: set[int]) -> None:
        keys = {(each.space, patches) for each in requests for patches in (False, each.patches)}
        for key in keys & self._contents.keys():
            self._contents[key] |= contents
        if contents:
            self._files |= self._files_now()
            self.revision += 1

    def _find_cached(self, request: FeatureRequest) -> Mask:
        mask = np.fromiter(map(self.held(request).__contains__, self._catalogue.content_ids.tolist()), bool)
        if request.space.of_crops:
            mask &= self.detections(request.space).versions != 0
        return mask

    def _files_now(self) -> set[Path]:
        return set(self.cache.folder.glob("*.sqlite"))
