"""Time each feature through Python and the commands on sessions of several sizes.

    python -m benchmarks.scale WORK [IMAGES ...]

The sessions are made in WORK (see `synthetic`).
"""

import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from threading import Timer

from benchmarks.measuring import PATIENCE_SECONDS, Figures, apart, cost, fsgui, print_table, seconds
from benchmarks.synthetic import MadeUp
from fsosr import Session
from fsosr.exchange.registry import FORMATS
from fsosr.progress import silent
from fsosr.session.operations.review import Review

SIZES = (100, 10_000, 100_000)
FEW = 10


def through_python(path: Path) -> Figures:
    start = time.perf_counter()
    with Session.open(path) as session:
        ids, insight = session.snapshot().ids, session.insight
        session.files()
        figures = {"open, to the first results": time.perf_counter() - start}
        session.settle()
        session.run(Review.order(100))

        def label(row: int) -> None:
            session.confirm(ids[row : row + 1], "class 0")
            session.snapshot()
            session.run(Review.order(100))

        def switch(method: str) -> None:
            session.settings.use_method(method)
            session.settle()
            session.snapshot()

        figures["label to suggestions and review order"] = statistics.median(
            seconds(partial(label, row)) for row in range(50, 57)
        )
        for _ in range(7):
            session.undo()
        image, class_id = int(ids[-1]), session.snapshot().classes[0].id
        exports = {
            f"export{'' if entry.lists_all else ' of half'}, {name}": partial(
                session.export, path.with_name(name + entry.suffix), name
            )
            for name, entry in FORMATS.items()
        }
        calls: dict[str, Callable[[], object]] = {
            "accept half": lambda: (session.accept(ids[::2]), session.snapshot()),
            **exports,
            "undo the accepting": lambda: (session.undo(), session.snapshot()),
            "`results()`": session.results,
            "groups of unknowns": session.unknown_groups,
            "doubtful labels": session.doubtful,
            "duplicates": session.duplicates,
            "spot check, drawn and reported": lambda: (
                session.spot_check.draw(),
                session.spot_check.report(),
            ),
            "reasons for a label": lambda: insight.explain(image),
            "heat overlay": lambda: insight.heat(image, class_id)(silent),
            "switch to prototype": lambda: switch("prototype"),
            "switch back to auto: the folder's geometry": lambda: switch("auto"),
            "import torch, which the rest needs": lambda: import_module("torch"),
            "class portraits": lambda: insight.portraits()(silent),
            "graph, first": lambda: insight.graph(ids[-10:])(silent),
            "graph of other images": lambda: insight.graph(ids[-20:-10])(silent),
            "adaptive retraining": session.retraining.retrain,
            "switch to icor": lambda: switch("icor"),
        }
        figures |= {name: seconds(call) for name, call in calls.items()}
    return {f"{name} (s)": taken for name, taken in figures.items()}


def through_commands(made_up: MadeUp, path: Path) -> Figures:
    on_disk = sum(file.stat().st_size for file in [path, *Path(f"{path}-cache").iterdir()])
    table, few = path.with_name("scan.csv"), _few_images(made_up, path.with_name("few"))
    commands = {
        "`scan`, folder unchanged": ("scan", made_up.images, "--session", path, "--out", table),
        f"`scan --frozen` of {FEW} new images": ("scan", few, "--session", path, "--frozen"),
        "`export`, csv": ("export", path, path.with_name("export.csv"), "--format", "csv"),
        "`import` of that table": ("import", path, table),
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
    start_up(sets[0])


if __name__ == "__main__":
    main(Path(sys.argv[1]), list(map(int, sys.argv[2:] or SIZES)))
