"""Time each feature through Python and the commands on sessions of several sizes.

    python -m benchmarks.scale WORK [IMAGES ...]

The sessions are made in WORK, once, and have 50 classes and made-up features (see `synthetic`).
"""

import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from benchmarks.synthetic import make_session
from fsosr import Session
from fsosr.progress import silent

CLASSES = 50
SIZES = (100, 10_000, 20_000, 100_000)


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def command(*arguments: object) -> tuple[float, float]:
    """The seconds that a whole command takes, and its peak memory in GB."""
    start, peak = time.perf_counter(), 0
    line = [sys.executable, "-m", "fsgui", *map(str, arguments)]
    process = psutil.Popen(line, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, process.memory_info().rss)
        time.sleep(0.01)
    if process.returncode:
        raise SystemExit(f"{' '.join(line)} failed")
    return time.perf_counter() - start, peak / 1e9


def through_python(path: Path, scratch: Path) -> dict[str, float]:
    figures = {}
    start = time.perf_counter()
    with Session.open(path) as session:
        ids = session.snapshot().ids
        session.files()
        figures["Python: open, first results (s)"] = time.perf_counter() - start
        session.settle()
        session.review.order(100)

        def label(row: int) -> None:
            session.confirm(ids[row : row + 1], "class 0")
            session.snapshot()
            session.review.order(100)

        figures["Python: label to suggestions and order (s)"] = statistics.median(
            seconds(partial(label, row)) for row in range(50, 57)
        )
        calls: dict[str, Callable[[], object]] = {
            "accept half": lambda: (session.accept(ids[::2]), session.snapshot()),
            "undo that": lambda: (session.undo(), session.snapshot()),
            "results()": session.results,
            "CSV export": lambda: session.export(scratch / "python.csv", "csv"),
            "groups of unknowns": session.unknown_groups,
            "doubtful labels": session.doubtful,
            "duplicates": session.duplicates,
        }
        figures |= {f"Python: {name} (s)": seconds(call) for name, call in calls.items()}
        for _ in range(7):
            session.undo()
        session.settings.use_method("prototype")
        session.settle()
        session.undo()
        fit = session.recognition.pending_fit()
        assert fit is not None
        figures["Python: folder geometry (s)"] = seconds(lambda: session.recognition.adopt(fit(silent)))
    return figures


def through_commands(path: Path, scratch: Path) -> dict[str, float]:
    table = scratch / "scan.csv"
    rescan, memory = command("scan", path.parent / "images", "--session", path, "--out", table)
    return {
        "command: rescan, unchanged (s)": rescan,
        "command: rescan, peak memory (GB)": memory,
        "command: CSV export (s)": command("export", path, scratch / "export.csv", "--format", "csv")[0],
        "command: import that table (s)": command("import", path, table)[0],
    }


def measure(folder: Path, images: int) -> dict[str, float]:
    path = folder / "s.fsgui"
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        make_session(path, images, min(CLASSES, images // 20))
    with TemporaryDirectory() as scratch:
        figures = through_python(path, Path(scratch)) | through_commands(path, Path(scratch))
    files = [path, *Path(f"{path}-cache").iterdir()]
    return figures | {"disk per image (kB)": sum(file.stat().st_size for file in files) / images / 1e3}


def start_up(folder: Path) -> dict[str, float]:
    with TemporaryDirectory() as scratch:
        for picture in sorted((folder / "drawn" / "synthetic images").iterdir())[:10]:
            shutil.copy(picture, scratch)
        scan = "scan", scratch, "--support", folder / "drawn" / "examples"
        calls = {"fsgui --help": ("--help",), "scan of 10 images with 20 examples": scan}
        return {name: statistics.median(command(*line)[0] for _ in range(3)) for name, line in calls.items()}


def main(work: Path, sizes: list[int]) -> None:
    columns = [measure(work / str(images), images) for images in sizes]
    print("| images |", " | ".join(f"{images:,}" for images in sizes), "|")
    print("|---" * (len(sizes) + 1) + "|")
    for name in columns[0]:
        print(f"| {name} |", " | ".join(f"{column[name]:.2f}" for column in columns), "|")
    for name, taken in start_up(work / str(sizes[0])).items():
        print(f"{name}: {taken:.2f} s")


if __name__ == "__main__":
    main(Path(sys.argv[1]), list(map(int, sys.argv[2:])) or list(SIZES))
