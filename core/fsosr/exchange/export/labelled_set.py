"""What the formats with images share: safe names, the copies, a split, and the way back to the originals."""

import random
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from scipy.cluster.hierarchy import DisjointSet

from fsosr.exchange.export.manifest import Manifest
from fsosr.exchange.export.pictures import COPIED_FORMATS, Redraw, copy_pictures
from fsosr.exchange.export.staging import move
from fsosr.exchange.mapping import Record, write_mapping
from fsosr.exchange.names import distinct
from fsosr.images.find import MAPPING_FILE
from fsosr.wording import counted


class LabelledSet:
    """Copies of the manifest's pictures, each with a stem that no other has."""

    def __init__(
        self,
        manifest: Manifest,
        draft: Path,
        formats: Collection[str] = COPIED_FORMATS,
        redraw: Redraw | None = None,
        crops: bool = True,
    ) -> None:
        """`formats` are the kinds of file that the set's readers open.

        Each object is cut out, or without `crops` its image is copied once, for the first of its objects.
        """
        found = copy_pictures(manifest, draft.with_name("copies"), formats, redraw, crops)
        manifest.require_some()
        stems = distinct([picture.stem for picture in found])
        self.pictures = [replace(picture, stem=stem) for picture, stem in zip(found, stems, strict=True)]
        self.classes = manifest.classes
        self._manifest = manifest
        contents = [(each.result.digest, each.result.box) for each in found if each.result.digest]
        if repeats := len(contents) - len(set(contents)):
            manifest.notes.append(
                f"The set repeats {counted(repeats)} byte for byte; leave out duplicates to have each once."
            )

    def class_folders(self, *reserved: str) -> dict[str, str]:
        """A folder name for each class."""
        folders = distinct(self.classes, reserved=[MAPPING_FILE, *reserved])
        return dict(zip(self.classes, folders, strict=True))

    def write(
        self,
        folder: Path,
        paths: Sequence[str],
        class_names: Mapping[str, str] | None = None,
        records: Sequence[Record] = (),
    ) -> None:
        """Move each copy to its path in `folder`, and write the mapping file.

        `class_names` gives each class's name in the export, for a format that cannot hold them as typed.
        `records` are for pictures that show more than their own result.
        """
        copies = list(zip(self.pictures, paths, strict=True))
        for parent in {path.rpartition("/")[0] for path in paths}:
            (folder / parent).mkdir(parents=True, exist_ok=True)
        for picture, path in self._manifest.track("Sorting images", copies, every=100):
            move(picture.copy, folder / path)
        names = class_names or {name: name for name in self.classes}
        if records:
            kept = dict(zip(paths, records, strict=True))
        else:
            own = ((path, Record.of([picture.result])) for picture, path in copies)
            kept = {path: record for path, record in own if record.is_needed}
        write_mapping(
            folder,
            {exported: name for name, exported in names.items()},
            {path: picture.source for picture, path in copies},
            kept,
        )


def validation_set(
    labels: Mapping[int, str], alike: Iterable[Sequence[int]], share: float, seed: int
) -> set[int]:
    """The keys of `labels` to set aside: `share` of each class, as nearly as whole groups allow.

    Every class keeps an image for training, and gives one for validation if it can.
    """
    groups = _groups(labels, alike)
    random.Random(seed).shuffle(groups)
    totals = Counter(labels.values())
    quotas = {name: min(max(round(total * share), 1), total - 1) for name, total in totals.items()}
    chosen: set[int] = set()
    taken: Counter[str] = Counter()

    def take_within(limits: Mapping[str, int], group: list[int]) -> None:
        counts = Counter(labels[key] for key in group)
        if all(taken[name] + count <= limits[name] for name, count in counts.items()):
            chosen.update(group)
            taken.update(counts)

    for group in groups:
        take_within(quotas, group)
    # A class whose every group is larger than its quota gives its smallest.
    all_but_one = {name: total - 1 for name, total in totals.items()}
    for group in sorted(groups, key=len):
        if any(taken[labels[key]] == 0 for key in group):
            take_within(all_but_one, group)
    return chosen


def _groups(labels: Mapping[int, str], alike: Iterable[Sequence[int]]) -> list[list[int]]:
    linked = DisjointSet(labels)
    for group in alike:
        for first, second in pairwise(key for key in group if key in labels):
            linked.merge(first, second)
    return [sorted(group) for group in linked.subsets()]
