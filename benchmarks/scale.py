"""Time each feature through Python and the commands on sessions of several sizes.

    python -m benchmarks.scale WORK [IMAGES ...]

The sessions are made in WORK (see `synthetic`).
"""

import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from pathlib import Path
from threading import Timer

import numpy as np

from benchmarks.measuring import PATIENCE_SECONDS, Figures, apart, cost, fsgui, print_table, seconds
from benchmarks.synthetic import MadeUp
from benchmarks.synthetic_objects import MadeUpObjects
from fsosr import Session
from fsosr.exchange.registry import FORMATS, FormatEntry
from fsosr.progress import silent
from fsosr.results import Status
from fsosr.session.operations.review import Review
from fsosr.session.snapshot import CODE

SIZES = (100, 10_000, 100_000)
FEW = 10
LABELS_TIMED = 7

Calls = dict[str, Callable[[], object]]


def through_python(path: Path) -> Figures:
    figures: Figures = {}
    with _opened(path, figures) as session:
        ids, insight, shared = session.snapshot().ids, session.insight, path.with_name("shared")
        image, class_id = int(ids[-1]), session.snapshot().classes[0].id

        def switch(method: str) -> None:
            session.settings.use_method(method)
            session.settle()
            session.snapshot()

        calls: Calls = {
            "accept half": lambda: (session.accept(ids[::2]), session.snapshot()),
            **_exports(session, [name for name, entry in FORMATS.items() if _suits_images(entry)]),
            "share a tenth": lambda: session.share(ids[::10], shared),
            "undo the accepting": lambda: (session.undo(), session.snapshot()),
            "merge that tenth": lambda: session.import_labels(next(shared.glob("*.fsgui"))),
            "import the csv": lambda: session.import_labels(path.with_name("csv.csv")),
            "`results()`": session.results,
            "search by name": lambda: session.search("img_0000012"),
            "groups of unknowns": session.unknown_groups,
            "doubtful labels": session.doubtful,
            "duplicates": session.duplicates,
            "spot check, drawn and reported": lambda: (
                session.spot_check.draw(),
                session.spot_check.report(),
            ),
            "quality report": lambda: session.report(out=path.with_name("report.html")),
            "reasons for a label": lambda: insight.explain(image),
            "heat overlay": lambda: insight.heat(image, class_id)(silent),
            "switch to prototype": lambda: switch("prototype"),
            "switch back to auto: the folder's geometry": lambda: switch("auto"),
            "import torch, which the rest needs": lambda: import_module("torch"),
            "class portraits": lambda: insight.portraits()(silent),
            "graph, first": lambda: insight.graph(ids[-10:])(silent),
            "graph of other images": lambda: insight.graph(ids[-20:-10])(silent),
            "switch to icor": lambda: switch("icor"),
        }
        return figures | _timed(calls)


def with_objects(path: Path) -> Figures:
    figures: Figures = {}
    with _opened(path, figures) as session:
        ids = session.snapshot().ids
        calls: Calls = {
            # A detector's set takes an image only once all its objects have labels.
            "accept half": lambda: (session.accept(ids[: len(ids) // 2]), session.snapshot()),
            **_exports(session, [name for name, entry in FORMATS.items() if entry.of_objects]),
            **_exports(session, ["megadetector"]),
            "`results()`": session.results,
        }
        return figures | _timed(calls)


@contextmanager
def _opened(path: Path, figures: Figures) -> Iterator[Session]:
    """The settled session. The times to open it and to label in it are added to the figures."""
    start = time.perf_counter()
    with Session.open(path) as session:
        ids = session.snapshot().ids
        session.files()
        figures["open, to the first results (s)"] = time.perf_counter() - start
        session.settle()
        session.run(Review.order(100))

        def label(row: int) -> None:
            session.confirm(ids[row : row + 1], "class 0")
            session.snapshot()
            session.run(Review.order(100))

        rows = np.flatnonzero(session.snapshot().status != CODE[Status.CONFIRMED])[:LABELS_TIMED]
        figures["label to suggestions and review order (s)"] = statistics.median(
            seconds(partial(label, row)) for row in rows
        )
        for _ in rows:
            session.undo()
        yield session


def _suits_images(entry: FormatEntry) -> bool:
    """The made-up sessions have had no close look, and have neither good parts nor stations."""
    return not (entry.of_objects or entry.of_subjects or entry.of_good_parts or entry.is_public)


def _exports(session: Session, formats: list[str]) -> Calls:
    calls: Calls = {}
    for name in formats:
        entry = FORMATS[name]
        title = f"export{'' if entry.lists_all or entry.of_recogniser else ' of half'}, {name}"
        calls[title] = partial(session.export, session.path.with_name(name + entry.suffix), name)
    return calls


def _timed(calls: Calls) -> Figures:
    return {f"{name} (s)": seconds(call) for name, call in calls.items()}


def through_commands(made_up: MadeUp, path: Path) -> Figures:
    on_disk = sum(file.stat().st_size for file in [path, *Path(f"{path}-cache").iterdir()])
    table, few = path.with_name("scan.csv"), _few_images(made_up, path.with_name("few"))
    commands = {
        "`scan`, folder unchanged": ("scan", made_up.images, "--session", path, "--out", table),
        f"`scan --frozen` of {FEW} new images": ("scan", few, "--session", path, "--frozen"),
        "`export`, csv": ("export", path, path.with_name("export.csv"), "--format", "csv"),
        "`import` of that table": ("import", path, table),
        "`search` by name": ("search", path, "img_0000012"),
        "`report`": ("report", path),
        "`share` of one class": ("share", path, path.with_name("shared"), "--class", "class 0"),
    }
    figures = {f"{name} (s)": cost(fsgui(*line)).seconds for name, line in commands.items()}
    figures["`scan --watch`, from a file's arrival to its row (s)"] = _arrival(made_up, path)
    with Session.open(path) as session:
        session.accept(session.snapshot().ids[::2])
    export = fsgui("export", path, path.with_name("set"), "--format", "folders")
    figures["`export` of half, folders (s)"] = cost(export).seconds
    with made_up.moved() as folder:
        figures["`relink`, the whole folder moved (s)"] = cost(fsgui("relink", path, folder)).seconds
    return figures | {"disk, session and cache (kB an image)": on_disk / made_up.count / 1e3}


def _arrival(made_up: MadeUp, path: Path) -> float:
    line = fsgui("scan", made_up.images, "--session", path, "--watch")
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as watcher:
        assert watcher.stdout is not None
        limit = Timer(PATIENCE_SECONDS, watcher.kill)
        limit.start()
        try:
            for _ in range(1 + made_up.count):
                watcher.stdout.readline()
            start = time.perf_counter()
            with made_up.newcomer() as file:
                if not watcher.stdout.readline().startswith(file.name.encode()):
                    raise RuntimeError(f"{' '.join(line)} did not list {file.name}.")
                return time.perf_counter() - start
        finally:
            limit.cancel()
            watcher.kill()


def _few_images(made_up: MadeUp, folder: Path) -> Path:
    folder.mkdir()
    for picture in sorted(made_up.drawn.images.iterdir())[:FEW]:
        shutil.copy(picture, folder)
    return folder


def start_up(made_up: MadeUp) -> None:
    with made_up.session_copy() as path:
        scan = "scan", _few_images(made_up, path.with_name("few")), "--support", made_up.drawn.support
        for name, line in {
            "fsgui --help": ("--help",),
            f"scan of {FEW} images with 20 examples": scan,
        }.items():
            print(f"{name}: {statistics.median(cost(fsgui(*line)).seconds for _ in range(3)):.2f} s")


def main(work: Path, sizes: list[int]) -> None:
    sets, python, commands = [MadeUp(work, size) for size in sizes], {}, {}
    for made_up in sets:
        with made_up.session_copy() as path:
            python[made_up.count] = apart(through_python, path)
    print_table(python)
    for made_up in sets:
        with made_up.session_copy() as path:
            commands[made_up.count] = through_commands(made_up, path)
    print_table(commands)
    objects = {}
    for size in sizes:
        made_up = MadeUpObjects(work, size)
        with made_up.session_copy() as path:
            objects[size] = {"import the boxes (s)": made_up.import_seconds} | apart(with_objects, path)
    print_table(objects, "objects")
    start_up(sets[0])


if __name__ == "__main__":
    main(Path(sys.argv[1]), list(map(int, sys.argv[2:] or SIZES)))
