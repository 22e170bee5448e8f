"""Listing folders and reading files into the cache and the catalogue, a step at a time."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

from fsosr.errors import UserError
from fsosr.features.reading import FileParts, Reading
from fsosr.images.find import Found, find_images
from fsosr.images.region import Region
from fsosr.progress import OnProgress, Progress, Steps, in_steps
from fsosr.session.intake.matching import FileMatcher, has_vanished
from fsosr.session.snapshot import FolderInfo
from fsosr.session.storage.contents import Contents
from fsosr.session.storage.feature_store import FeatureRequest, FeatureStore

MAX_IMAGES = 2_000_000


class Reader:
    """Reads files into the feature spaces that it is given. It knows nothing of what those are for."""

    def __init__(self, contents: Contents, features: FeatureStore) -> None:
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

    def _parts(self, path: Path, folder: FolderInfo) -> FileParts:
        """The boxes of a file's objects or, if it has none, the part that its folder looks at."""
        catalogue, place = self._catalogue, path.as_posix()
        image = catalogue.item_at(place)
        objects = {} if image is None else self._contents.objects_in(image)
        if boxes := (*map(catalogue.region, objects), *self._expected.get(place, ())):
            return FileParts(path, tuple(dict.fromkeys(boxes)), are_objects=True)
        return FileParts(path, ((catalogue.home(place) or folder).region,))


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
