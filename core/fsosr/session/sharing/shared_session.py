"""Writes some of a session's images, with copies of their files, as a session of their own."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from fsosr.exchange.export.manifest import Manifest
from fsosr.exchange.export.pictures import read_each
from fsosr.exchange.export.pipeline import Format
from fsosr.exchange.mapping import write_mapping
from fsosr.exchange.names import distinct
from fsosr.images.decode import Source
from fsosr.images.find import MAPPING_FILE
from fsosr.images.ranges import Scale
from fsosr.images.region import Region
from fsosr.labels import Fields
from fsosr.results import Status
from fsosr.session.editing.edit import Edit
from fsosr.session.sharing.hand_over import HANDED_OVER, record
from fsosr.session.snapshot import ClassInfo, FolderInfo
from fsosr.session.storage import tables
from fsosr.session.storage.catalogue import Catalogue
from fsosr.session.storage.contents import Contents
from fsosr.session.storage.database import Database
from fsosr.session.storage.decisions import Decisions
from fsosr.session.storage.rows import Box, Label
from fsosr.session.storage.tables import File


class Item(NamedTuple):
    """An object, or a picture, which may have a subject's `box`. `region` is where the box lies."""

    file: File
    label: Label | None
    fields: Fields
    finished: bool
    region: Region | None
    box: Box | None


@dataclass
class SharedSession(Format):
    """`items` are row for row with the request's results. Features are made on opening."""

    origin: str
    origin_id: str
    """The name and the id of the session that it is taken from."""
    folders: Sequence[FolderInfo]
    classes: Mapping[int, ClassInfo]
    settings: Mapping[str, object]
    items: Sequence[Item]
    scales: dict[str, Scale] | None

    def select(self, manifest: Manifest) -> None:
        for index, result in list(manifest.results.items()):
            if result.missing or result.status is Status.UNREADABLE:
                manifest.leave_out(index, "missing" if result.missing else "unreadable")
        manifest.leave_out_people()

    def write(self, manifest: Manifest, draft: Path) -> None:
        draft.mkdir()
        session_name = f"{manifest.destination.name}.fsgui"
        folders = self._new_folders(manifest, draft, session_name)
        copies: dict[int, File] = {}
        for index, result, (digest, content) in read_each(manifest, "Copying images", _read):
            file = self.items[index].file
            if digest != result.digest:
                manifest.leave_out(index, "changed during the export")
            elif file.id not in copies:
                copy = folders[file.folder].path / file.relative
                copy.parent.mkdir(parents=True, exist_ok=True)
                copy.write_bytes(content)
                copies[file.id] = file._replace(
                    id=len(copies), folder=folders[file.folder].id, mtime_ns=copy.stat().st_mtime_ns
                )
        manifest.require_some()
        items = [self.items[index] for index in manifest.results]
        items = [item._replace(file=copies[item.file.id]) for item in items]
        self._save(draft / session_name, list(folders.values()), list(copies.values()), items)
        # No name has changed, but the mapping keeps a scan of the folder above from taking the copies.
        write_mapping(draft, {}, {})
        manifest.notes.append(f"Send the whole folder; your colleague opens {session_name} in it.")

    def _new_folders(self, manifest: Manifest, draft: Path, session_name: str) -> dict[int, FolderInfo]:
        """The new folders, by the old ones' ids. Names and subfolders stay, as they tell cameras apart."""
        used = [
            self.folders[id_] for id_ in sorted({self.items[index].file.folder for index in manifest.results})
        ]
        names = distinct([folder.path.name for folder in used], reserved=[session_name, MAPPING_FILE])
        return {
            folder.id: folder._replace(id=id_, path=draft / name, unfinished=False)
            for id_, (folder, name) in enumerate(zip(used, names, strict=True))
        }

    def _save(self, path: Path, folders: list[FolderInfo], files: list[File], items: list[Item]) -> None:
        with closing(Database(path, create=True, read_only=False)) as database:
            with database.reading() as connection:
                catalogue, decisions = Catalogue(database, connection), Decisions(database, connection)
            for folder in folders:
                catalogue.put_folder(folder)
            catalogue.put_scales(self.scales)
            catalogue.put_files(files)
            contents = Contents(catalogue, decisions)
            self._edit(contents, items).commit("take the labels that were handed over")
            decisions.remember(HANDED_OVER, record(self.origin, self.origin_id, contents))
            # The history is cleared, or one undo too many would take away every class.
            with database.writing() as connection:
                connection.execute(tables.history.delete())
        Path(f"{path}.lock").unlink(missing_ok=True)

    def _edit(self, contents: Contents, items: list[Item]) -> Edit:
        # In a new session, a whole image has the id of its file.
        boxed = iter(
            contents.catalogue.provide_boxes([(item.file.id, item.region) for item in items if item.region])
        )
        edit, labels = Edit(contents, self.origin), {}
        for info in self.classes.values():
            edit.classes.put(info)
        edit.settings |= self.settings
        for item in items:
            id_ = item.file.id
            if item.box:
                edit.put_box(box_id := next(boxed), item.box)
                id_ = box_id if item.box.is_object else id_
            labels[id_] = item.label
            edit.change_fields(id_, item.fields)
            edit.finish([item.file.id], item.finished)
        edit.give_labels(labels)
        return edit


def _read(source: Source) -> tuple[str, bytes]:
    return source.digest(), source.content()
