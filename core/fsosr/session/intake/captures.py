"""Filling in capture times, devices and sketches for files that an earlier release scanned."""

from functools import partial
from pathlib import Path

from fsosr.images.decode import UnreadableImage, open_source
from fsosr.images.thumbnail import THUMBNAIL_SIDE
from fsosr.progress import OnProgress, Progress, Steps, in_steps
from fsosr.session.storage.catalogue import Catalogue
from fsosr.session.storage.tables import File

_STAGE = "Reading capture times"
_FILES_PER_SAVE = 1000


def fill_captures(catalogue: Catalogue, files: list[File]) -> Steps[None]:
    """It needs no backbone, and leaves the features as they are."""
    for start in range(0, len(files), _FILES_PER_SAVE):
        some = files[start : start + _FILES_PER_SAVE]
        places = {file: Path(catalogue.place(file)) for file in some}
        filled = yield from in_steps(_STAGE, partial(_read_all, places, start, len(files)))
        # A scan may have changed a row meanwhile.
        catalogue.put_files(
            [new for old, new in zip(some, filled, strict=True) if catalogue.files[old.id] == old]
        )


def _read_all(places: dict[File, Path], before: int, total: int, on_progress: OnProgress) -> list[File]:
    filled = []
    for done, (file, path) in enumerate(places.items(), before):
        on_progress(Progress(_STAGE, done, total))
        try:
            with open_source(path) as source:
                _, facts = source.decode(THUMBNAIL_SIDE)
            filled.append(
                file._replace(
                    taken=facts.taken, device=facts.device, sketch=facts.sketch, orientation=facts.orientation
                )
            )
        except UnreadableImage:
            filled.append(file._replace(sketch=b""))
    return filled
