"""Times the import of a large table, how often it reports progress, and how soon it can be cancelled.

    python -m benchmarks.import_table [--rows 500000]

The session is made of rows alone, since an import reads no image. Its cameras all use the same file names,
and the table is Timelapse's, from another computer. The yardstick reads the same table with `csv` and puts
its rows into SQLite.
"""

import csv
import sqlite3
import time
from contextlib import closing, suppress
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from fsosr import Cancelled, Session
from fsosr.progress import Progress
from fsosr.session.project import Project
from fsosr.session.storage.tables import File

_PER_CAMERA, _CLASSES = 2000, 50


def _place(number: int) -> tuple[str, str]:
    return f"camera {number // _PER_CAMERA}", f"IMG_{number % _PER_CAMERA:04}.JPG"


def _make_session(path: Path, count: int) -> None:
    with closing(Project(path, create=True)) as project:
        catalogue = project.catalogue
        folder = catalogue.put_folder(catalogue.folder_at(path.parent / "photos")._replace(scanned=True))
        blank = File._make("" for _ in File._fields)._replace(
            folder=folder.id,
            size=1,
            mtime_ns=0,
            width=1,
            height=1,
            taken=None,
            sketch=None,
            orientation=1,
            seconds=0,
            missing=False,
        )
        catalogue.put_files(
            [
                blank._replace(id=n, relative="/".join(_place(n)), digest=f"{n:032x}", pixel_hash=f"{n:032x}")
                for n in range(count)
            ]
        )


def _make_table(path: Path, count: int) -> None:
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["RootFolder", "RelativePath", "File", "DateTime", "Species"])
        for n in range(count):
            writer.writerow(["survey", *_place(n), "2024-05-13 10:20:30", f"species {n % _CLASSES}"])


def _yardstick(table: Path) -> float:
    start = time.process_time()
    with table.open(newline="") as file, closing(sqlite3.connect(table.with_suffix(".db"))) as database:
        database.execute("CREATE TABLE rows (a, b, c, d, e)")
        database.executemany("INSERT INTO rows VALUES (?, ?, ?, ?, ?)", csv.reader(file))
        database.commit()
    return time.process_time() - start


def _cancel_midway(session: Session, table: Path) -> float:
    asked = 0.0

    def cancel(progress: Progress) -> None:
        nonlocal asked
        if progress.stage == "Finding the images" and 2 * progress.done > progress.total:
            asked = time.process_time()
            raise Cancelled

    with suppress(Cancelled):
        session.import_labels(table, on_progress=cancel)
    if session.classes.names():
        raise SystemExit("The cancelled import changed the session.")
    return time.process_time() - asked


@click.command()
@click.option("--rows", default=500_000)
def main(rows: int) -> None:
    with TemporaryDirectory() as scratch:
        path, table = Path(scratch, "s.fsgui"), Path(scratch, "labels.csv")
        _make_session(path, rows)
        _make_table(table, rows)
        with Session.open(path) as session:
            stop = _cancel_midway(session, table)
            reports, wall = [time.process_time()], time.perf_counter()
            plan = session.import_labels(table, on_progress=lambda _: reports.append(time.process_time()))
            end, wall = time.process_time(), time.perf_counter() - wall
        print(plan)
        print(f"import: {end - reports[0]:.1f} s of CPU, {wall:.1f} s on the clock")
        print(f"  against the yardstick: {(end - reports[0]) / _yardstick(table):.1f} times")
        print(f"  of which saving, which cannot be cancelled: {end - reports[-1]:.1f} s")
        print(f"longest wait for progress before that: {max(b - a for a, b in pairwise(reports)):.2f} s")
        print(f"from Cancel to the end of the call: {stop:.2f} s")


if __name__ == "__main__":
    main()
