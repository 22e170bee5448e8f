"""Finding a session's images again after their folder has moved."""

from collections import Counter
from contextlib import closing
from pathlib import Path

from fsosr.features.reading import Reading
from fsosr.progress import Progress, Steps, in_steps
from fsosr.session.intake.checks import Checks
from fsosr.session.intake.matching import Matcher, described
from fsosr.session.intake.reader import Reader
from fsosr.session.recognising.supply import Supply
from fsosr.session.reports import RelinkReport
from fsosr.session.storage.catalogue import Image, PathName, prefix
from fsosr.session.storage.contents import Contents
from fsosr.session.storage.ledger import UNDECIDED


class Relinker:
    def __init__(self, contents: Contents, supply: Supply, reader: Reader, checks: Checks) -> None:
        self._contents, self._supply, self._reader, self._checks = contents, supply, reader, checks
        self._catalogue = contents.catalogue

    def search(self, folder: PathName) -> Steps[RelinkReport]:
        """Look in a folder for the missing images, by content. Its other images are not added."""
        catalogue, root = self._catalogue, self._catalogue.resolve(folder)
        found = yield from self._reader.listing(root)
        yield from self._checks.check_files()
        lost = [image for image in catalogue.images if image.missing and image.digest]
        sizes, names = {image.size for image in lost}, {_name(image.relative) for image in lost}
        matcher = Matcher(catalogue, [])
        # A moved file has kept its size or, if its metadata was edited too, its name.
        likely = [
            file.relative for file in found.files if file.size in sizes or _name(file.relative) in names
        ]
        likely.sort(key=lambda relative: not matcher.expects(relative))
        paths = [root / relative for relative in likely if self._is_free(prefix(root) + relative)]
        done = relinked = 0
        if paths:
            yield from in_steps("Loading the backbone", self._supply.extractor.prepare)
            # With the region that most of them had, their features are cached and nothing is decoded.
            region = Counter(map(catalogue.region, lost)).most_common(1)[0][0]
            with closing(self._supply.read(paths, region, patches=False)) as batches:
                for batch in batches:
                    rows = [row for reading in batch for row in self._rows(matcher, root, reading)]
                    catalogue.put_images(rows)
                    done, relinked = done + len(batch), relinked + sum(not row.missing for row in rows)
                    yield Progress("Relinking", done, len(paths))
        return RelinkReport(relinked, int((catalogue.missing & self._contents.decided).sum()))

    def _is_free(self, place: str) -> bool:
        """Whether no label is at the place, even if a scan of a copy of the folder left a row there."""
        id_ = self._catalogue.at.get(place)
        return id_ is None or self._contents.ledger.labels(id_ + 1)[0][id_] == UNDECIDED

    def _rows(self, matcher: Matcher, root: Path, reading: Reading) -> list[Image]:
        """The missing image that the file holds, at its new place. Its folder's settings go with it."""
        catalogue, place = self._catalogue, reading.path.as_posix()
        image = matcher.former_row(reading, place.removeprefix(prefix(root)))
        if image is None or not self._is_free(place):
            return []
        matcher.claim(image)
        displaced = (
            [catalogue.images[catalogue.at[place]]._replace(missing=True)] if place in catalogue.at else []
        )
        if place.endswith(f"/{image.relative}"):
            root = Path(place.removesuffix(image.relative))
        old, new = catalogue.folders[image.folder], catalogue.folder_at(root)
        new = catalogue.put_folder(
            new._replace(scanned=new.scanned or old.scanned, region=new.region or old.region)
        )
        return [*displaced, described(image.id, new, place.removeprefix(prefix(root)), reading)]


def _name(relative: str) -> str:
    return relative.rpartition("/")[2]
