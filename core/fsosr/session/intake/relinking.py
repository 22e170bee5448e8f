"""Finding a session's images again after their folder has moved."""

from collections import Counter
from contextlib import closing
from functools import partial
from pathlib import Path

from fsosr.features.reading import FileParts, Reading
from fsosr.progress import Progress, Steps, in_steps
from fsosr.session.intake.matching import FileMatcher, described
from fsosr.session.intake.reader import list_folder
from fsosr.session.reports import RelinkReport
from fsosr.session.storage.catalogue import File
from fsosr.session.storage.contents import Contents
from fsosr.session.storage.feature_store import FeatureRequest, FeatureStore
from fsosr.session.storage.places import prefix


class Relinker:
    def __init__(self, contents: Contents, features: FeatureStore) -> None:
        self._contents, self._catalogue, self._features = contents, contents.catalogue, features

    def search(self, root: Path, request: FeatureRequest) -> Steps[RelinkReport]:
        """Look in a folder for the missing images, by content. Its other images are not added."""
        catalogue = self._catalogue
        found = yield from list_folder(root)
        lost = [file for file in catalogue.files if file.missing and file.digest]
        sizes, names = {file.size for file in lost}, {_name(file.relative) for file in lost}
        matcher = FileMatcher(catalogue, [])
        # A moved file has kept its size or, if its metadata was edited too, its name.
        likely = [
            file.relative for file in found.files if file.size in sizes or _name(file.relative) in names
        ]
        likely.sort(key=lambda relative: not matcher.expects(relative))
        paths = [root / relative for relative in likely if self._is_free(prefix(root) + relative)]
        done = relinked = 0
        if paths:
            yield from in_steps("Loading the backbone", partial(self._features.prepare, [request]))
            # With the region that most of them had, their features are cached and nothing is decoded.
            region = Counter(catalogue.folders[file.folder].region for file in lost).most_common(1)[0][0]
            with closing(
                self._features.read([FileParts(path, (region,)) for path in paths], [request])
            ) as batches:
                for batch in batches:
                    rows = [row for reading in batch for row in self._rows(matcher, root, reading)]
                    catalogue.put_files(rows)
                    done, relinked = done + len(batch), relinked + sum(not row.missing for row in rows)
                    yield Progress("Relinking", done, len(paths))
        return RelinkReport(relinked, int(self._contents.lost.sum()))

    def _is_free(self, place: str) -> bool:
        """Whether no label is at the place, even if a scan of a copy of the folder left a row there."""
        id_ = self._catalogue.at.get(place)
        return id_ is None or not any(map(self._contents.decisions.label, self._catalogue.items_of(id_)))

    def _rows(self, matcher: FileMatcher, root: Path, reading: Reading) -> list[File]:
        """The missing image that the file holds, at its new place. Its folder's settings go with it."""
        catalogue, place = self._catalogue, reading.path.as_posix()
        file = matcher.former_row(reading, place.removeprefix(prefix(root)))
        if file is None or not self._is_free(place):
            return []
        matcher.claim(file)
        displaced = (
            [catalogue.files[catalogue.at[place]]._replace(missing=True)] if place in catalogue.at else []
        )
        if place.endswith(f"/{file.relative}"):
            root = Path(place.removesuffix(file.relative))
        old, new = catalogue.folders[file.folder], catalogue.folder_at(root)
        new = catalogue.put_folder(
            new._replace(scanned=new.scanned or old.scanned, region=new.region or old.region)
        )
        return [*displaced, described(file.id, new, place.removeprefix(prefix(root)), reading)]


def _name(relative: str) -> str:
    return relative.rpartition("/")[2]
