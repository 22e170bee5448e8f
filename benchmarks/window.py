"""How the window feels at each size, and how long its features take, under a real event loop.

    python -m benchmarks.window WORK [IMAGES ...]

Times to open count from the launch of the process. Memory is the peak of the proportional set sizes of all
processes together. The sessions are made in WORK (see `synthetic`).
"""

import json
import os
import statistics
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import psutil

from benchmarks.measuring import Figures, Rehearsal, Script, pause, print_table

if TYPE_CHECKING:
    from benchmarks.synthetic import MadeUp
    from fsgui.window.shell.main_window import MainWindow

SIZES = (100, 10_000, 100_000)
LABELS_TIMED = 9
BUSY_SECONDS = 15
MAP_TAB, GRAPH_TAB, REPORT_TAB = 1, 2, 4


class User(Rehearsal):
    """Its scripts are `review`, `busy` and `tour`. Files that they read or write lie beside the session."""

    def __init__(self, window: "MainWindow", launched: float) -> None:
        super().__init__()
        self.window, self.launched = window, launched
        self._failures: list[str] = []

    def review(self) -> Script:
        yield from self._open()
        for phase, scene in {
            "after opening": self._settle,
            "scrolling": self._scroll,
            "filtering and sorting": self._filter,
            "labelling": self._label,
            "selecting all, accepting half": self._accept,
        }.items():
            self.phase = phase
            yield from scene()

    def busy(self) -> Script:
        """A review, and then three jobs at once."""
        yield from self.review()
        print(flush=True)
        self.phase = "scanning, retraining and mapping at once"
        yield from self._all_at_once()

    def tour(self) -> Script:
        """Each feature from the user's action until the window has its answer."""
        from fsgui.window.dialogs.import_preview import ImportDialog
        from fsgui.window.state.query import ViewName
        from fsosr.session.operations.exchange import Exchange
        from fsosr.session.operations.settings import Settings
        from fsosr.session.operations.sharing import Sharing
        from fsosr.session.operations.spot_check import SpotCheck

        yield from self._open()
        yield from self._settle()
        self.figures.clear()
        space, state, here = self.space, self.state, self.state.path.parent
        heat = space.inspector.heat.switch
        half = state.snapshot.ids[::2]
        for name, view in {
            "groups of unknowns": ViewName.GROUPS,
            "doubtful labels": ViewName.DOUBTFUL,
        }.items():
            yield from self._time(name, space.lister.go_to, view)
        yield from self._time("duplicates", space.lister.go_to, ViewName.DUPLICATES)
        space.lister.go_to(ViewName.SPOT_CHECK)
        yield from self._time("spot check, drawn", state.send, SpotCheck.draw(20))
        space.lister.go_to(ViewName.ALL)
        yield from self._time("reasons for a label", state.selection.set, half[-1:], int(half[-1]))
        yield from self._time("heat overlay", heat.setChecked, True)
        heat.setChecked(False)
        state.selection.set([], None)
        yield from self._time("class portrait", space.lister.go_to, ViewName.CLASS, min(state.classes))
        space.lister.go_to(ViewName.ALL)
        yield from self._time("graph, first", space.show_tab, GRAPH_TAB)
        yield from self._time("graph of other images", state.selection.set, half[-10:])
        yield from self._time("", space.show_tab, REPORT_TAB)
        yield from self._time("quality report", space.tabs.currentWidget().content.start.click)
        space.show_tab(0)
        yield from self._time("search by name", partial(space.lister.change, text="img_0000012"))
        space.lister.change(text="")
        state.selection.set(half)
        yield from self._time("", space.labelling.accept)
        state.selection.clear()
        for name, call in {
            "export, counts in the dialog": Exchange.preview("folders"),
            "export, csv": Exchange.export(here / "table.csv", "csv", as_shown=True),
            "export of half, folders": Exchange.export(here / "set", "folders", as_shown=True),
            "export of half, events": Exchange.export(here / "events.csv", "events", as_shown=True),
            "export, megadetector": Exchange.export(here / "boxes.json", "megadetector", as_shown=True),
            "export, onnx": Exchange.export(here / "recogniser.onnx", "onnx", as_shown=True),
            "share a tenth": Sharing.share(half[::5], here / "shared"),
            "switch to prototype": Settings.use_method("prototype"),
            "switch back to auto": Settings.use_method("auto"),
        }.items():
            yield from self._time(name, state.send, call)
        for name, source in {
            "the csv": here / "table.csv",
            "that tenth": next(here.glob("shared/*.fsgui")),
        }.items():
            yield from self._time(f"import {name}, preview", ImportDialog, state, self.window, source)
        stalls = {name: self.figures.pop(name) for name in list(self.figures) if name.startswith("stall")}
        worst = max(stalls, key=stalls.__getitem__)
        print(f"At {len(state.snapshot.ids):,} images the tour's longest is the {worst}.", file=sys.stderr)
        self.figures["longest stall in any of these (ms)"] = stalls[worst]

    def _open(self) -> Script:
        window = self.window
        yield window.windowHandle().isExposed
        self.figures["window up (s)"] = time.time() - self.launched
        yield lambda: window.sessions.state and window.sessions.state.is_open
        self.space, self.state = window.workspace, window.workspace.state
        grid = self.space.review.grid
        yield lambda: len(grid.listing.ids) and grid.isVisible()
        grid.viewport().repaint()
        self.figures["grid shown (s)"] = time.time() - self.launched
        self.state.link.tasks_changed.connect(self._note_failures)

    def _note_failures(self) -> None:
        """A call that fails ends early, which must not pass for speed."""
        for task in self.state.link.tasks.values():
            task.failed.connect(self._failures.append)

    def _is_idle(self) -> bool:
        assert not self._failures, self._failures[0]
        snapshot, page = self.state.snapshot, self.space.tabs.currentWidget()
        is_built = getattr(page, "content", page) is not None
        return (
            is_built
            and not (self.state.link.tasks or snapshot.behind or snapshot.outdated)
            and snapshot.answering == snapshot.method
        )

    def _settle(self) -> Script:
        yield self._is_idle
        yield pause(0.1)

    def _time(self, name: str, action: Callable[..., object], *arguments: object) -> Script:
        yield from self._settle()
        self.phase, started = name, time.perf_counter()
        action(*arguments)
        ended = None
        # One answer may lead to the next question a moment later.
        while ended is None or not self._is_idle():
            yield self._is_idle
            ended, rested = time.perf_counter(), pause(0.1)
            yield lambda rested=rested: rested() or not self._is_idle()
        self.phase = ""
        if name:
            self.figures[f"{name} (s)"] = ended - started

    def _scroll(self) -> Script:
        bar = self.space.review.grid.verticalScrollBar()
        for place in [*range(0, 6000, 60), *range(0, bar.maximum(), bar.maximum() // 60 + 1)]:
            bar.setValue(place)
            yield pause(0.016)

    def _filter(self) -> Script:
        from fsgui.window.state.query import Sort, ViewName
        from fsosr.results import Status

        lister = self.space.lister
        lister.go_to(ViewName.ALL)
        changes: list[dict[str, object]] = [
            {"sort": sort, "similar_to": lister.listing.ids[0]} for sort in Sort
        ]
        changes += [{"text": "1"}, {"text": "12"}, {"text": ""}, {"status": Status.SUGGESTED}]
        for change in changes:
            yield from self._settle()
            lister.change(**change)
        yield from self._settle()
        lister.go_to(ViewName.TO_REVIEW)
        lister.change(sort=Sort.USEFUL)
        yield from self._settle()

    def _label(self) -> Script:
        to_order = []
        for position in range(LABELS_TIMED):
            self.space.review.grid.go_to(0)
            yield from self._settle()
            started = time.perf_counter()
            self.space.labelling.assign_nth(position)
            self.space.lister.refresh()
            yield lambda: not self.space.lister.busy
            to_order.append(time.perf_counter() - started)
        self.figures["label to suggestions and review order, median (ms)"] = 1000 * statistics.median(
            to_order
        )

    def _accept(self) -> Script:
        grid = self.space.review.grid
        grid.select_all()
        yield from self._settle()
        suggested = self.state.snapshot.ids[self.state.snapshot.label >= 0]
        self.state.selection.set(suggested[: len(self.state.snapshot.ids) // 2])
        yield from self._settle()
        started = time.perf_counter()
        self.space.labelling.accept()
        yield lambda: self.state.saved
        self.figures["accepting half, until saved (ms)"] = 1000 * (time.perf_counter() - started)
        self.space.labelling.undo()
        yield from self._settle()

    def _all_at_once(self) -> Script:
        from fsosr.session.operations.explanations import Explanations
        from fsosr.session.operations.retraining import Retraining

        self.space.library.scan(self.state.path.with_name("photos"))
        self.state.send(Retraining.retrain(), title="Retraining")
        self.space.show_tab(MAP_TAB)
        yield pause(BUSY_SECONDS)
        page = self.space.tabs.currentWidget()
        yield lambda: page.content and page.content.view.isVisible()
        yield lambda: not self.state.calls_of(Explanations.map, Retraining.retrain)
        self.space.show_tab(0)
        yield from self._scroll()
        assert not self._failures, self._failures[0]


def rehearse(script: str, session: Path, launched: float) -> None:
    """The window's process."""
    from fsgui.window.app import run

    users = []

    def begin(window: "MainWindow") -> None:
        users.append(User(window, launched))
        users[0].begin(getattr(users[0], script)(), then=window.close)

    run(session, on_shown=begin)
    if users[0].error:
        sys.excepthook = sys.__excepthook__
        raise users[0].error
    print(json.dumps(users[0].figures))


def measure(made_up: "MadeUp", script: str) -> Figures:
    with made_up.session_copy() as session, session.with_name("output").open("w+") as output:
        _many_photos(made_up.drawn.images, session.with_name("photos"))
        command = [sys.executable, "-m", "benchmarks.window", "--play", script, session, str(time.time())]
        environment = {"QT_QPA_PLATFORM": "offscreen", **os.environ, "XDG_CONFIG_HOME": str(session.parent)}
        window = psutil.Popen(command, stdout=output, env=environment)
        names = "memory while reviewing (GB)", "memory with those three at once (GB)"
        peaks = dict.fromkeys({"review": names[:1], "busy": names}.get(script, ()), 0.0)
        while window.poll() is None:
            time.sleep(0.5)
            # The window prints a line when the last scene begins.
            name = names[Path(output.name).stat().st_size > 0]
            if name in peaks:
                peaks[name] = max(peaks[name], _memory(window))
        if window.returncode:
            raise RuntimeError(f"The window's {script} failed at {made_up.count:,} images.")
        return json.loads(Path(output.name).read_text()) | peaks


def _memory(window: psutil.Process) -> float:
    used = 0
    with suppress(psutil.Error):
        for process in [window, *window.children(recursive=True)]:
            with suppress(psutil.Error):
                used += process.memory_full_info().pss
    return used / 1e9


def _many_photos(sample: Path, folder: Path) -> None:
    """Enough distinct files to keep a scan going through the last scene."""
    folder.mkdir()
    for path in sample.iterdir():
        for number in range(11):
            (folder / f"{number}-{path.name}").write_bytes(path.read_bytes() + bytes([number]))


def main(work: Path, sizes: list[int]) -> None:
    from benchmarks.synthetic import MadeUp

    sets = [MadeUp(work, size) for size in sizes]
    # Retraining takes a minute at any size.
    print_table(
        {each.count: measure(each, "busy" if each.count == max(sizes) else "review") for each in sets}
    )
    print_table({each.count: measure(each, "tour") for each in sets})


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["--play", script, session, launched]:
            rehearse(script, Path(session), float(launched))
        case [work, *sizes] if not work.startswith("-"):
            main(Path(work), list(map(int, sizes or SIZES)))
        case _:
            sys.exit(__doc__)
