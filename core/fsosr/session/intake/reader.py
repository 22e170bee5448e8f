"""Listing folders and reading files into the cache and the catalogue, a step at a time."""

import random
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path

import numpy as np

from fsosr.errors import UserError
from fsosr.features.reading import FileParts, Reading
from fsosr.images.decode import UnreadableImage, open_source
from fsosr.images.find import Found, find_images
from fsosr.images.ranges import Ranges, Scale
from fsosr.images.region import Region
from fsosr.progress import OnProgress, Progress, Steps, in_steps
from fsosr.session.intake.matching import FileMatcher, has_vanished
from fsosr.session.snapshot import FolderInfo
from fsosr.session.storage.contents import Contents
from fsosr.session.storage.feature_store import FeatureRequest, FeatureStore

MAX_IMAGES = 2_000_000
_MEASURING, _MOST_MEASURED = "Measuring the brightness", 64


class Reader:
    """Reads files into the feature spaces that it is given. It knows nothing of what those are for.

    `learns` says whether the recogniser may still change. If not, deep pictures keep their ranges too.
    """

    def __init__(self, contents: Contents, features: FeatureStore, learns: Callable[[], bool]) -> None:
        self._learns = learns
        self._contents, self._catalogue, self._features = contents, contents.catalogue, features
        self._expected: Mapping[str, Sequence[Region]] = {}

    @contextmanager
    def expecting(self, boxes: Mapping[str, Sequence[Region]]) -> Iterator[None]:
        """Within this block, a file at one of these places is read for the boxes that it is about to get."""
        self._expected = boxes
        try:
            yield
        finally:
            self._expected = {}

    def read(
        self,
        paths: Sequence[Path],
        requests: Sequence[FeatureRequest],
        folder: FolderInfo,
        matcher: FileMatcher,
        stage: str,
        ready: Callable[[Reading], bool] = bool,
    ) -> Steps[dict[Path, str]]:
        """Read files into the cache and the catalogue, and return the unreadable ones with their causes."""
        if not paths:
            return {}
        yield from in_steps("Loading the backbone", partial(self._features.prepare, requests))
        yield from self._extend_scales(paths)
        unreadable: dict[Path, str] = {}
        done = 0
        yield Progress(stage, done, len(paths))
        with closing(self._features.read([self._parts(path, folder) for path in paths], requests)) as batches:
            for batch in batches:
                done += len(batch)
                readings = list(filter(ready, batch))
                unreadable |= {
                    each.path: each.error for each in readings if each.error and not has_vanished(each)
                }
                self._catalogue.put_files(matcher.rows(readings, folder))
                yield Progress(stage, done, len(paths))
        return unreadable

    def _extend_scales(self, paths: Sequence[Path]) -> Steps[None]:
        """Measure some of the new files, so that their ranges are known before their features are made."""
        catalogue = self._catalogue
        if catalogue.scales is None or not self._learns():
            return
        new = [path for path in paths if path.as_posix() not in catalogue.at]
        if not new or not (found := (yield from in_steps(_MEASURING, partial(_extents_by_depth, new)))):
            return
        # A labelled picture whose file has gone could not be read again, so its features must stay valid.
        fixed = {file.depth for file in catalogue.files_of(np.flatnonzero(self._contents.lost))}
        scales = dict(catalogue.scales)
        for depth in found.keys() - (fixed & scales.keys()):
            scales[depth] = scales.get(depth, Scale()).extended(found[depth])
        catalogue.put_scales(scales)

    def _parts(self, path: Path, folder: FolderInfo) -> FileParts:
        """The boxes of a file's objects or, if it has none, the part that its folder looks at."""
        catalogue, place = self._catalogue, path.as_posix()
        image = catalogue.item_at(place)
        objects = {} if image is None else self._contents.objects_in(image)
        if boxes := (*map(catalogue.region, objects), *self._expected.get(place, ())):
            return FileParts(path, tuple(dict.fromkeys(boxes)), are_objects=True)
        return FileParts(path, ((catalogue.home(place) or folder).region,))


def _extents_by_depth(paths: Sequence[Path], on_progress: OnProgress) -> dict[str, list[Ranges]]:
    found = defaultdict(list)
    sample = random.Random(0).sample(paths, min(len(paths), _MOST_MEASURED))
    for done, path in enumerate(sample):
        with suppress(UnreadableImage), open_source(path) as source:
            if extents := source.extents():
                found[source.depth].append(extents)
        if found:
            on_progress(Progress(_MEASURING, done, len(sample)))
    return found


def list_folder(folder: Path) -> Steps[Found]:
    def search(on_progress: OnProgress) -> Found:
        def check(progress: Progress) -> None:
            refuse_too_many(progress.done)
            on_progress(progress)

        return find_images(folder, check)

    return in_steps("Finding images", search)


def refuse_too_many(count: int) -> None:
    if count > MAX_IMAGES:
        raise UserError(
            f"A session holds at most {MAX_IMAGES:,} images; scan a part of the folder at a time."
        )
