"""Listing folders and reading files into the cache and the catalogue, a step at a time."""

from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

from fsosr.errors import UserError
from fsosr.features.reading import FileParts, Reading
from fsosr.images.find import Found, find_images
from fsosr.progress import OnProgress, Progress, Steps, in_steps
from fsosr.session.intake.matching import FileMatcher, has_vanished
from fsosr.session.snapshot import FolderInfo
from fsosr.session.storage.catalogue import Catalogue
from fsosr.session.storage.feature_store import FeatureRequest, FeatureStore

MAX_IMAGES = 2_000_000


class Reader:
    """It is told which feature spaces to fill, and knows nothing of what they are for."""

    def __init__(self, catalogue: Catalogue, features: FeatureStore) -> None:
        self._catalogue, self._features = catalogue, features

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
        """The part of a file that its folder looks at, and the boxes of its objects."""
        catalogue, place = self._catalogue, path.as_posix()
        objects = catalogue.items_of(catalogue.at[place])[1:] if place in catalogue.at else []
        return FileParts(path, ((catalogue.home(place) or folder).region, *map(catalogue.region, objects)))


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
