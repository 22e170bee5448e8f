from pathlib import Path

import pytest

from fsosr.exchange.importing.matching import KnownImages
from fsosr.exchange.importing.planning import plan_import
from fsosr.exchange.importing.table import ColumnChoice
from fsosr.images.identity import file_digest
from fsosr.labels import Rank
from fsosr.results import Status


class Survey:
    """A session's images, of which most exist only by name, and the tables that are imported into it."""

    def __init__(self, folder):
        self.folder = folder
        self.known = KnownImages([], [], [], [], [], [], [], [], ["fox", "deer"])

    def add(self, *names, root="/data/photos", status=None, label="", picture=None):
        for name in names:
            file, size, digest = Path(root, name), 0, f"{root}/{name}"
            if file.is_relative_to(self.folder) and file.is_file():
                with file.open("rb") as stream:
                    size, digest = file.stat().st_size, file_digest(stream)
            shown = digest if picture is None else picture
            rank = status and Rank(2 if status == "accepted" else 1)
            values = len(self.known.ids), Path(root).as_posix(), name, size, digest, shown, rank, label
            for column, value in zip(vars(self.known).values(), values, strict=False):
                column.append(value)
        return self

    def plan(self, content, name="labels.csv", **choice):
        table = self.folder / name
        table.write_bytes(content if isinstance(content, bytes) else content.encode())
        return self.plan_of(table, **choice)

    def plan_of(self, source, **choice):
        return plan_import(source, self.known, ColumnChoice(**choice))

    def labels(self, plan, status=Status.CONFIRMED):
        """What each image gets, by its relative path."""
        changes = [(answer, ids) for answer, ids in plan.changes.items() if answer.status is status]
        return {self.known.relative[id_]: answer.label for answer, ids in changes for id_ in ids}

    def imported(self, content, **options):
        return self.labels(self.plan(content, **options))


@pytest.fixture
def empty(tmp_path):
    return Survey(tmp_path)


@pytest.fixture
def survey(empty):
    return empty.add("north/1.jpg", "south/1.jpg", "north/2.jpg", "south/été.jpg", "my photo.jpg")
