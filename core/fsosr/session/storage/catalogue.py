"""Which files and items a session knows, and where they are."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import numpy as np
from sqlalchemy import Connection, select

from fsosr.arrays import Floats, Ints, Mask, one_for_each
from fsosr.bulk import without_collecting
from fsosr.errors import UserError
from fsosr.features.cache import feature_key
from fsosr.images.boxes import stored_box, upright_box
from fsosr.images.find import as_listed
from fsosr.images.ranges import Ranges, Scale
from fsosr.images.region import Region
from fsosr.scenes.frames import Frames, Root
from fsosr.session.snapshot import FolderInfo
from fsosr.session.storage import tables
from fsosr.session.storage.database import Database
from fsosr.session.storage.item_columns import ItemColumns, ObjectRow
from fsosr.session.storage.places import PathName, find_folder, prefix, seen_from
from fsosr.session.storage.tables import File, all_rows, put_rows

_FOLDER_SAMPLE = 8
_INDEX_BLOCK = 20_000
_SCALES = "scales"

_NewItem = tuple[int, Sequence[float] | None]
"""A file's id, and a box in its stored pixels or None for its whole image."""


class Catalogue:
    """The tables of folders, files and items, mirrored in memory.

    An item is what gets a label: a file's whole image, or a box in it. Rows are never removed, because the
    undo history may refer to them. So an id is also an index, and every array here has a row per item.
    The copies of a picture have items for the same boxes. A session that is open for reading only keeps its
    changes in memory.
    """

    def __init__(self, database: Database, connection: Connection) -> None:
        self._database = database
        self.folders: list[FolderInfo] = []
        self._nearby: list[str | None] = []
        columns = "id", "path", "nearby", "scanned", "unfinished", "region"
        for id_, path, nearby, scanned, unfinished, region in all_rows(connection, tables.folders, columns):
            self.folders.append(FolderInfo(id_, Path(path), scanned, unfinished, region and Region(*region)))
            self._nearby.append(nearby)
        self._prefixes = [prefix(folder.path) for folder in self.folders]
        with without_collecting():
            self.files = list(map(File._make, all_rows(connection, tables.files, File._fields)))
            items = list(all_rows(connection, tables.items, ("id", "file", "box")))
        for rows in (self.folders, self.files, items):
            if rows and (rows[0][0], rows[-1][0]) != (0, len(rows) - 1):
                raise UserError(f"{database.path.name} is damaged (rows are lost); restore it from a copy.")
        self.boxes: dict[int, Region] = {}
        """Where each item with a box lies in the upright picture."""
        self._stored_boxes: dict[int, Region] = {}
        self._file_ids: list[int] = []
        self._whole_items: dict[int, int] = {}
        self._objects: dict[int, list[int]] = defaultdict(list)
        self._boxed_files: dict[str, int] = {}
        """By picture hash, a file that has the items for that picture's boxes."""
        self._add_items((file, box) for _, file, box in items)
        setting = select(tables.settings.c.value).where(tables.settings.c.name == _SCALES)
        [stored] = connection.execute(setting).first() or [{}]
        self.scales: dict[str, Scale] | None = stored and {
            depth: Scale.parse(each) for depth, each in stored.items()
        }
        """By depth. None in a session from an earlier release, which scales each picture on its own."""
        self._columns = ItemColumns()
        self.sources = self._columns.sources
        self.revision = 0
        self._index(range(len(self)))

    def __len__(self) -> int:
        return len(self._file_ids)

    # Items

    @property
    def content_ids(self) -> Ints:
        """Each item's feature key as a number: equal where the features are, and 0 if it is unreadable."""
        return self._columns["content"]

    @property
    def picture_ids(self) -> Ints:
        """Equal for items with the same stored pixels and box, whatever the metadata; 0 if unreadable."""
        return self._columns["picture"]

    @property
    def folder_ids(self) -> Ints:
        return self._columns["folder"]

    @property
    def scanned(self) -> Mask:
        """The items that are in a scanned folder, and not in one that only examples came from."""
        return np.array([folder.scanned for folder in self.folders], bool)[self.folder_ids]

    @property
    def image_ids(self) -> Ints:
        """The whole image of each item: the item itself, unless that is an object."""
        return self._columns["image"]

    @property
    def has_box(self) -> Mask:
        """The items that are boxes, whether they count or not."""
        return np.not_equal(self.image_ids, np.arange(len(self)))

    @property
    def sizes(self) -> Floats:
        """The logarithm of each object's mean side in pixels; NaN for a whole image."""
        return self._columns["size"]

    @property
    def missing(self) -> Mask:
        return self._columns["missing"]

    @property
    def unsketched(self) -> Mask:
        """The items whose files are there, but have yet to be read for what groups them into events."""
        return ~self._columns["sketched"] & ~self.missing

    @property
    def frames(self) -> Frames:
        """Where and when each item's file was taken. An object has the row of its whole image."""
        return self._columns.frames

    def file_of(self, item: int) -> File:
        return self.files[self._file_ids[item]]

    def files_of(self, items: Ints) -> list[File]:
        """Each file once."""
        return [self.files[id_] for id_ in dict.fromkeys(map(self._file_ids.__getitem__, items.tolist()))]

    def distinct(self, items: Ints) -> Ints:
        """Without exact copies, in an order that depends on their content alone."""
        return one_for_each(items, self.content_ids[items])

    def items_of(self, file: int) -> list[int]:
        """A file's whole image, and then its boxes."""
        return [self._whole_items[file], *self._objects.get(file, ())]

    def item_at(self, place: str) -> int | None:
        """The whole image that is at a place."""
        return self._whole_items[self.at[place]] if place in self.at else None

    def region(self, item: int) -> Region | None:
        """The part of its picture that an item's features are made of."""
        return self.boxes.get(item) or self.folders[self.file_of(item).folder].region

    def picture_key(self, item: int) -> str:
        return self.file_of(item).key(self.ranges)

    def keys(self, items: Ints) -> list[str]:
        return [feature_key(self.picture_key(item), self.region(item)) for item in items.tolist()]

    def thumbnail_key(self, item: int) -> str:
        return feature_key(self.picture_key(item), self.boxes.get(item))

    def stored_box(self, item: int) -> Region | None:
        """Where a box lies in the stored pixels, which is the same in every copy however it is turned."""
        return self._stored_boxes.get(item)

    def provide_boxes(self, boxes: Sequence[tuple[int, Region]]) -> list[int]:
        """The item for each whole image and upright box, saving those that are new."""
        wanted = [
            (self._file_ids[image], stored_box(box, self.file_of(image).orientation)) for image, box in boxes
        ]
        pictures = self.picture_ids
        copies = defaultdict(list)
        for file in self.files_of(np.flatnonzero(np.isin(pictures, pictures[[each[0] for each in boxes]]))):
            copies[file.picture_hash].append(file.id)
        files = [file for each in copies.values() for file in each]
        ids = {
            (file, self._stored_boxes[item]): item for file in files for item in self._objects.get(file, ())
        }
        in_copies = [(copy, box) for file, box in wanted for copy in copies[self.files[file].picture_hash]]
        new = [each for each in dict.fromkeys(wanted + in_copies) if each not in ids]
        ids |= {each: id_ for id_, each in enumerate(new, len(self))}
        if new:
            self._save([], new)
            self._add_items(new)
            self._index([ids[each] for each in new])
        return [ids[each] for each in wanted]

    def paths(self, items: Iterable[int]) -> list[Path]:
        return [Path(self.place(self.file_of(item))) for item in items]

    # Files

    def place(self, file: File) -> str:
        """The file's absolute path with forward slashes: much cheaper than a `Path`, for bulk work."""
        return self._prefixes[file.folder] + file.relative

    @cached_property
    def at(self) -> dict[str, int]:
        """The id of the file that is at each place."""
        return {self.place(file): file.id for file in self.files if not file.missing}

    def below(self, folder: Path) -> list[File]:
        """The files that are in that folder, at any depth."""
        start = prefix(folder)
        return [self.files[id_] for place, id_ in self.at.items() if place.startswith(start)]

    def locate(self, path: PathName) -> str:
        """The place of a path as the user gave it, which may be relative or lead through a link."""
        given = Path(os.path.abspath(path))  # noqa: PTH100 - resolve() would also follow a link in the folder
        if given.as_posix() in self.at:
            return given.as_posix()
        return as_listed(given.parent.resolve() / given.name).as_posix()

    def put_files(self, files: Sequence[File]) -> None:
        """Save changed and new rows. New ones have the next free ids, in order, and each gets its items."""
        files = [file for file in files if self.files[file.id : file.id + 1] != [file]]
        if not files:
            return
        new: list[_NewItem] = [(file.id, None) for file in files if file.id >= len(self.files)]
        for file in files:
            if (copy := self._boxed_files.get(file.picture_hash, file.id)) != file.id:
                own = {self._stored_boxes[item] for item in self._objects.get(file.id, ())}
                boxes = (self._stored_boxes[item] for item in self._objects[copy])
                new += [(file.id, box) for box in boxes if box not in own]
        self._save(files, new)
        for file in files:
            if file.id < len(self.files) and not self.files[file.id].missing:
                del self.at[self.place(self.files[file.id])]
        self.at.update({self.place(file): file.id for file in files if not file.missing})
        for file in files:
            self.files[file.id : file.id + 1] = [file]
        self._add_items(new)
        self._index([item for file in files for item in self.items_of(file.id)])

    @cached_property
    def ranges(self) -> dict[str, Ranges]:
        """Those in which the deep pictures are shown, by depth."""
        return {depth: scale.ranges for depth, scale in (self.scales or {}).items()}

    def put_scales(self, scales: dict[str, Scale] | None) -> None:
        """The pictures whose ranges change get new keys, so their features are made again."""
        if not self._database.read_only:
            with self._database.writing() as connection:
                put_rows(connection, tables.settings, [{"name": _SCALES, "value": scales}])
        before, self.scales = self.ranges, scales
        del self.ranges
        if changed := {depth for depth, ranges in self.ranges.items() if ranges != before.get(depth)}:
            self._index(
                [item for file in self.files if file.depth in changed for item in self.items_of(file.id)]
            )

    # Folders

    def resolve(self, folder: PathName) -> Path:
        """A folder's absolute path, spelt as the session knows it: macOS takes `photos` for `Photos`."""
        path = as_listed(Path(folder).resolve())
        for known in self.folders:
            with suppress(OSError):
                if str(known.path).casefold() == str(path).casefold() and known.path.samefile(path):
                    return known.path
        return path

    @property
    def outermost(self) -> list[FolderInfo]:
        """The scanned folders that lie in no other."""
        scanned = {folder.path: folder for folder in self.folders if folder.scanned}
        return [folder for path, folder in scanned.items() if scanned.keys().isdisjoint(path.parents)]

    def folder_at(self, path: Path) -> FolderInfo:
        """The folder with that path, or a new one that is not saved yet."""
        known = (folder for folder in self.folders if folder.path == path)
        return next(known, FolderInfo(len(self.folders), path, False, False, None))

    def home(self, place: str) -> FolderInfo | None:
        """The deepest scanned folder around a place."""
        around = (each for each in self.folders if each.scanned and place.startswith(self._prefixes[each.id]))
        return max(around, key=lambda folder: len(self._prefixes[folder.id]), default=None)

    @property
    def roots(self) -> list[Root]:
        """The folders, by id, as the grouping of frames takes them."""
        scanned = sorted(folder.path for folder in self.folders if folder.scanned)
        roots = []
        for folder in self.folders:
            outermost = next(filter(folder.path.is_relative_to, scanned), folder.path)
            path = "/".join([outermost.name, *folder.path.relative_to(outermost).parts])
            roots.append(Root(path, folder.scanned))
        return roots

    def put_folder(self, folder: FolderInfo) -> FolderInfo:
        old = self.folders[folder.id : folder.id + 1]
        if old != [folder]:
            self._save_folder(folder)
            self._mirror_folder(folder)
            redrawn = bool(old) and old[0].region != folder.region
            self._index(np.flatnonzero(self.folder_ids == folder.id).tolist() if redrawn else [])
        return folder

    def follow_session_file(self) -> None:
        """Find the folders that were moved or copied along with the session file. Call it on opening."""
        home = self._database.path.parent
        for folder, nearby in zip(list(self.folders), self._nearby, strict=True):
            path = find_folder(home, folder.path, nearby, self._sample(folder))
            if path != folder.path and self.folder_at(path).id < len(self.folders):
                continue
            found = folder._replace(path=path)
            self._mirror_folder(found)
            if (path, seen_from(home, path)) != (folder.path, nearby) and os.path.isdir(path):  # noqa: PTH112
                # A session on a full disk must still open; its folders are found again next time.
                with suppress(UserError):
                    self._save_folder(found)

    def _sample(self, folder: FolderInfo) -> Iterator[tuple[str, str]]:
        items = np.flatnonzero((self.folder_ids == folder.id) & (self.content_ids != 0))
        for file in self.files_of(items[:: len(items) // _FOLDER_SAMPLE + 1]):
            yield file.relative, file.digest

    def _save_folder(self, folder: FolderInfo) -> None:
        if not self._database.read_only:
            nearby = seen_from(self._database.path.parent, folder.path)
            row = folder._asdict() | {"path": str(folder.path), "nearby": nearby}
            with self._database.writing() as connection:
                put_rows(connection, tables.folders, [row])

    def _mirror_folder(self, folder: FolderInfo) -> None:
        self.folders[folder.id : folder.id + 1] = [folder]
        self._prefixes[folder.id : folder.id + 1] = [prefix(folder.path)]

    def _save(self, files: Sequence[File], new_items: Sequence[_NewItem]) -> None:
        if not self._database.read_only:
            items = [
                {"id": id_, "file": file, "box": box} for id_, (file, box) in enumerate(new_items, len(self))
            ]
            with self._database.writing() as connection:
                put_rows(connection, tables.files, [file._asdict() for file in files])
                put_rows(connection, tables.items, items)

    def _add_items(self, items: Iterable[_NewItem]) -> None:
        for item, (file, box) in enumerate(items, len(self)):
            self._file_ids.append(file)
            if box is None:
                self._whole_items[file] = item
            else:
                self._stored_boxes[item] = Region(*box)
                self._objects[file].append(item)
                self._boxed_files.setdefault(self.files[file].picture_hash, file)

    def _index(self, items: Sequence[int]) -> None:
        """Work out the columns of these items again."""
        self._columns.grow(len(self))
        regions, boxed = [folder.region for folder in self.folders], self._stored_boxes
        images = np.array([item for item in items if item not in boxed], int)
        with without_collecting():
            for start in range(0, len(images), _INDEX_BLOCK):
                block = images[start : start + _INDEX_BLOCK]
                self._columns.put_images(block, list(map(self.file_of, block.tolist())), regions, self.ranges)
            objects = []
            for item in filter(boxed.__contains__, items):
                file, stored = self.file_of(item), boxed[item]
                box = stored if file.orientation == 1 else upright_box(stored, file.orientation)
                self.boxes[item] = box
                objects.append(ObjectRow(item, self._whole_items[file.id], file, stored, box))
            self._columns.put_objects(objects, self.ranges)
        self.revision += 1
