"""Listing folders and reading files into the cache and the catalogue, a step at a time."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path

from fsosr.errors import UserError
from fsosr.features.reading import Reading
from fsosr.images.find import Found, find_images
from fsosr.images.region import Region
from fsosr.progress import OnProgress, Progress, Steps, in_steps
from fsosr.session.intake.matching import Matcher
from fsosr.session.recognising.recognition import Recognition
from fsosr.session.recognising.supply import Supply
from fsosr.session.snapshot import FolderInfo
from fsosr.session.storage.catalogue import Catalogue

MAX_IMAGES = 2_000_000


class Reader:
    def __init__(self, catalogue: Catalogue, supply: Supply, recognition: Recognition) -> None:
        self._catalogue, self._supply, self._recognition = catalogue, supply, recognition

    def listing(self, folder: Path) -> Steps[Found]:
        def search(on_progress: OnProgress) -> Found:
            def check(progress: Progress) -> None:
                refuse_too_many(progress.done)
                on_progress(progress)

            return find_images(folder, check)

        return in_steps("Finding images", search)

    def read(
        self,
        paths: Sequence[Path],
        folder: FolderInfo,
        matcher: Matcher,
        stage: str,
        ready: Callable[[Reading], bool] = bool,
        patches: bool = False,
    ) -> Steps[dict[Path, str]]:
        """Read files into the cache and the catalogue, and return the unreadable ones with their causes."""
        if not paths:
            return {}
        yield from in_steps("Loading the backbone", self._supply.extractor.prepare)
        by_region: dict[Region | None, list[Path]] = defaultdict(list)
        for path in paths:
            by_region[(self._catalogue.home(path.as_posix()) or folder).region].append(path)
        unreadable: dict[Path, str] = {}
        done = 0
        yield Progress(stage, done, len(paths))
        patches = patches or self._recognition.needs_patches
        for region, group in by_region.items():
            with closing(self._supply.read(group, region, patches)) as batches:
                for batch in batches:
                    done += len(batch)
                    readings = list(filter(ready, batch))
                    unreadable |= {reading.path: reading.error for reading in readings if reading.error}
                    self._catalogue.put_images(matcher.rows(readings, folder))
                    yield Progress(stage, done, len(paths))
        return unreadable


def refuse_too_many(count: int) -> None:
    if count > MAX_IMAGES:
        raise UserError(
            f"A session holds at most {MAX_IMAGES:,} images; scan a part of the folder at a time."
        )
