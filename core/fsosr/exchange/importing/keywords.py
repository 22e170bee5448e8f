"""Reads the XMP keywords of a folder's images as a table, with a column for each parent keyword."""

from collections import Counter
from pathlib import Path

from fsosr.errors import UserError
from fsosr.exchange.importing import headings
from fsosr.exchange.importing.class_names import ClassNames
from fsosr.exchange.importing.known import KnownImages
from fsosr.exchange.importing.table import SEVERAL, Table
from fsosr.exchange.xmp import PARENT, DamagedXmp, Xmp, xmp_of
from fsosr.images.decode import UnreadableImage
from fsosr.progress import OnProgress, tracked
from fsosr.wording import counted

_PATH, _NO_PARENT = "path", "keywords"


def keyword_table(folder: Path, known: KnownImages, on_progress: OnProgress) -> Table:
    start = f"{folder.resolve().as_posix().rstrip('/')}/"
    files = (known.path(index) for index, digest in enumerate(known.digest) if digest)
    paths = [path for path in files if path.startswith(start)]
    if not paths:
        raise UserError(f"The session has no images in {folder}; scan it, or choose a file of labels.")
    names, records, damaged = ClassNames(known.classes), [], []
    for path in tracked("Reading keywords", paths, on_progress, len(paths)):
        try:
            records.append(_by_parent(xmp_of(Path(path)), names) | {_PATH: path})
        except (DamagedXmp, UnreadableImage):
            damaged.append(path)
    uses = Counter(heading for record in records for heading in record if heading != _PATH)
    if not uses:
        raise UserError(
            f"No image in {folder} has keywords; have your photo manager write them to the files."
        )
    table = Table.of_records([(0, record) for record in records])
    usual = (PARENT, *headings.LABEL)
    table.label_headings = sorted(
        uses, key=lambda each: (headings.plain(each) not in usual, each == _NO_PARENT, -uses[each], each)
    )
    if damaged:
        table.notes = [f"The keywords of {counted(len(damaged))} cannot be read, such as {damaged[0]!r}."]
    return table


def _by_parent(xmp: Xmp, names: ClassNames) -> dict[str, str]:
    """`Species|Canids|fox` is `fox` in the column `Species`. digiKam lists each parent by itself too."""
    keywords = [each for each in xmp.keywords if not (each[0] == PARENT and each[-1] in xmp.suggested)]
    parents = {keyword[:end] for keyword in keywords for end in range(1, len(keyword))}
    columns: dict[str, list[str]] = {}
    for keyword in dict.fromkeys(keywords):
        if keyword not in parents:
            columns.setdefault(keyword[0] if keyword[1:] else _NO_PARENT, []).append(keyword[-1])
    # Keywords without a parent are about anything: the place, the weather, the photographer.
    if classes := [word for word in columns.get(_NO_PARENT, []) if names.existing(word)]:
        columns[_NO_PARENT] = classes
    return {heading: SEVERAL.join(words) for heading, words in columns.items()}
