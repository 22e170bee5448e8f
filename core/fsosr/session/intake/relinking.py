"""Finding a session's images again after their folder has moved."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from functools import cache, partial
from pathlib import Path

from fsosr.features.reading import FileParts, Reading
from fsosr.images.find import ImageFile
from fsosr.images.identity import digest_at
from fsosr.progress import OnProgress, Progress, Steps, in_steps
from fsosr.session.intake.matching import FileMatcher, as_read, described
from fsosr.session.intake.reader import list_folder
from fsosr.session.reports import RelinkReport
from fsosr.session.snapshot import FolderInfo
from fsosr.session.storage.contents import Contents
from fsosr.session.storage.feature_store import FeatureRequest, FeatureStore
from fsosr.session.storage.places import prefix
from fsosr.session.storage.tables import File

_STAGE = "Relinking"
_FILES_PER_SAVE = 2000


class Relinker:
    """Searches one folder for the images that were missing when the search began."""

    def __init__(self, contents: Contents, features: FeatureStore, root: Path) -> None:
        self._contents, self._catalogue, self._features = contents, contents.catalogue, features
        self._root, self._start = root, prefix(root)
        self._lost = [file for file in self._catalogue.files if file.missing and file.digest]
        self._matcher = FileMatcher(self._catalogue, [])
        self._done = self._total = self._relinked = 0

    def search(self, request: FeatureRequest) -> Steps[RelinkReport]:
        """Images are matched by content. The folder's other images are not added to the session."""
        found = yield from list_folder(self._root)
        sizes, names = {file.size for file in self._lost}, {_name(file.relative) for file in self._lost}
        # A moved file has kept its size or, if its metadata was edited too, its name.
        likely = [
            file
            for file in found.files
            if (file.size in sizes or _name(file.relative) in names)
            and self._is_free(self._start + file.relative)
        ]
        self._total, by_digest = len(likely), {file.digest: file for file in self._lost}
        for is_expected in (True, False):
            files = [file for file in likely if self._matcher.expects(file.relative) == is_expected]
            if others := (yield from self._by_bytes(files, by_digest)):
                yield from self._by_picture(others, request)
        return RelinkReport(self._relinked, int(self._contents.lost.sum()))

    def _by_bytes(self, files: Sequence[ImageFile], lost: Mapping[str, File]) -> Steps[list[Path]]:
        """Relink the files that have a lost one's bytes, which needs no decoder, and return the others."""
        others = []
        for start in range(0, len(files), _FILES_PER_SAVE):
            some, readings = files[start : start + _FILES_PER_SAVE], []
            digests = yield from in_steps(_STAGE, partial(self._digests, some))
            for (relative, size, mtime_ns), digest in zip(some, digests, strict=True):
                if digest in lost:
                    readings.append(as_read(lost[digest], self._root / relative, size, mtime_ns))
                else:
                    others.append(self._root / relative)
            yield self._save(readings)
        return others

    def _digests(self, files: Sequence[ImageFile], on_progress: OnProgress) -> list[str]:
        digests = []
        for file in files:
            on_progress(Progress(_STAGE, self._done, self._total))
            digests.append(digest_at(self._start + file.relative))
        return digests

    def _by_picture(self, paths: Sequence[Path], request: FeatureRequest) -> Steps[None]:
        yield from in_steps("Loading the backbone", partial(self._features.prepare, [request]))
        # They are read with the region that most lost files had, so that their features are made only once.
        regions = Counter(self._catalogue.folders[file.folder].region for file in self._lost)
        parts = [FileParts(path, (regions.most_common(1)[0][0],)) for path in paths]
        with closing(self._features.read(parts, [request])) as batches:
            yield from map(self._save, batches)

    def _save(self, readings: Sequence[Reading]) -> Progress:
        new_home = cache(self._new_home)
        rows = [row for reading in readings for row in self._rows(reading, new_home)]
        self._catalogue.put_files(rows)
        self._done += len(readings)
        self._relinked += sum(not row.missing for row in rows)
        return Progress(_STAGE, self._done, self._total)

    def _is_free(self, place: str) -> bool:
        """Whether a lost file may move to this place. An unlabelled row from a scan does not block it."""
        id_ = self._catalogue.at.get(place)
        return id_ is None or not any(map(self._contents.decisions.label, self._catalogue.items_of(id_)))

    def _rows(self, reading: Reading, new_home: Callable[[int, str], FolderInfo]) -> list[File]:
        """The rows to save if this file is a missing one: the row that it displaces, if any, and its own."""
        catalogue, place = self._catalogue, reading.path.as_posix()
        file = self._matcher.former_row(reading, place.removeprefix(self._start))
        if file is None or not self._is_free(place):
            return []
        self._matcher.claim(file)
        displaced = (
            [catalogue.files[catalogue.at[place]]._replace(missing=True)] if place in catalogue.at else []
        )
        start = place.removesuffix(file.relative) if place.endswith(f"/{file.relative}") else self._start
        folder = new_home(file.folder, start)
        return [*displaced, described(file.id, folder, place.removeprefix(start), reading)]

    def _new_home(self, former: int, start: str) -> FolderInfo:
        """The folder whose path is `start`. It takes over the settings of the `former` folder."""
        old, new = self._catalogue.folders[former], self._catalogue.folder_at(Path(start))
        return self._catalogue.put_folder(
            new._replace(scanned=new.scanned or old.scanned, region=new.region or old.region)
        )


def _name(relative: str) -> str:
    return relative.rpartition("/")[2]
