"""Does a survey in the real window, from its cards to its records, and tallies the actions.

    python -m benchmarks.survey CARDS WORK

CARDS is what `benchmarks.survey_cards` wrote. A scripted user follows the guide. They know what the tiles in
sight show and nothing else, and wait for the recogniser after each answer. A click, a key and a typed name
are one action each, as is labelling an event by hand. Bringing in the cards and exporting are not counted,
because they are the same by hand. Screenshots go in WORK.
"""

import csv
import shutil
import sys
import time
from collections import Counter
from collections.abc import Callable
from itertools import takewhile
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from fsgui.window.shell.launch import Application, open_window
from fsgui.window.state.query import Sort
from fsgui.window.tabs.review.canvas import DEFAULT_SIDE
from fsgui.window.widgets.marks import Mark, mark_of
from fsosr import Session
from fsosr.results import Status
from fsosr.session.operations.exchange import Exchange
from fsosr.session.operations.library import Library
from fsosr.session.operations.stations import Stations

Modifier = Qt.KeyboardModifier
LOOK_SECONDS = 0.5
"""Longer than the window waits before it shows a new order."""


class Surveying:
    def __init__(self, session: Path, truth: dict[str, dict[str, str]]) -> None:
        self.window, self.truth, self.actions = open_window(session), truth, Counter[str]()
        self.window.showNormal()
        self.window.resize(1366, 740)
        self.until(lambda: self.window.sessions.state and self.window.sessions.state.is_open)
        self.review, self.lister = self.window.workspace.review, self.window.workspace.lister
        self.state, self.grid, self.pages = self.window.workspace.state, self.review.grid, 0
        self.misnamed = 0
        """How many of the tiles that were answered had another class as their likeliest, or none."""
        self.review.size_slider.setValue(DEFAULT_SIDE)

    def until(self, condition: Callable[[], object]) -> None:
        while not condition():
            QApplication.processEvents()
            time.sleep(0.03)

    def settle(self) -> None:
        state = self.state
        self.until(lambda: not (state.link.tasks or state.snapshot.behind or state.snapshot.outdated))

    def look(self, seconds: float = LOOK_SECONDS) -> None:
        self.settle()
        end = time.monotonic() + seconds
        self.until(lambda: time.monotonic() > end)
        self.settle()

    def mark(self, image: int) -> Mark:
        return mark_of(self.state, self.state.rows([image])[0])

    def species(self, image: int) -> str:
        return self.truth[self.state.image_path(self.state.rows([image])[0]).name]["species"]

    def open_tiles(self) -> list[int]:
        page = self.grid.listing.ids[self.grid.page()].tolist()
        return [image for image in page if self.mark(image).status in (Status.SUGGESTED, Status.UNKNOWN)]

    def press(self, keys: str, purpose: str) -> None:
        self.window.activateWindow()
        self.until(self.window.isActiveWindow)
        self.grid.setFocus()
        QTest.keySequence(self.grid, QKeySequence(keys))
        self.actions[purpose] += 1
        self.settle()

    def click(self, image: int, modifier: Modifier, purpose: str) -> None:
        tile = self.grid.places.tile(self.grid.listing.ids.tolist().index(image))
        point = tile.center() - self.grid.in_sight().topLeft()
        QTest.mouseClick(self.grid.viewport(), Qt.MouseButton.LeftButton, modifier, point)
        self.actions[purpose] += 1

    def name(self, species: str, purpose: str) -> None:
        """By its digit, if it has one."""
        digits = dict(zip((info.name for info in self.state.snapshot.classes), "1234567890", strict=False))
        if species in digits:
            self.press(digits[species], purpose)
            return
        self.press(species[0], purpose)
        picker = QApplication.activePopupWidget()
        assert picker is not None
        QTest.keyClicks(picker.focusWidget(), f"{species[1:]}\r")
        self.settle()

    def answer(self, tiles: list[int], purpose: str) -> None:
        """Name the first of these tiles, with those after it that show the same, if that saves actions."""
        first, species, page = tiles[0], self.species(tiles[0]), self.grid.listing.ids.tolist()
        if self.state.selection.ids.tolist() != [first]:
            self.click(first, Modifier.NoModifier, purpose)
        alike = [image for image in tiles if self.species(image) == species]
        run = list(takewhile(alike.__contains__, page[page.index(first) :]))
        if len(run) > 2 and (purpose == "amber tiles" or run == alike):
            self.click(run[-1], Modifier.ShiftModifier, purpose)
        elif purpose != "amber tiles":
            for image in alike[1:]:
                self.click(image, Modifier.ControlModifier, purpose)
        best = self.state.snapshot.best[self.state.rows(self.state.selection.ids)].tolist()
        self.misnamed += sum(
            id_ not in self.state.classes or self.state.classes[id_].name != species for id_ in best
        )
        self.name(species, purpose)

    def take_step(self) -> None:
        """Press the button in the top line."""
        QTest.mouseClick(self.window.workspace.job_bar.go, Qt.MouseButton.LeftButton)
        self.actions["setting up"] += 1
        self.look()

    def show_empty_frames(self, work: Path) -> None:
        self.take_step()
        self.window.grab().save(str(work / "sample.png"))
        self.answer([image for image in self.open_tiles() if self.species(image) == "empty"], "first empties")
        self.take_step()

    def do_page(self, work: Path) -> None:
        """Correct what is wrong, confirm the page, and answer the amber tiles that it then leads to."""
        self.pages += 1
        self.window.grab().save(str(work / f"page-{self.pages:02}.png"))
        while wrong := [
            image
            for image in self.open_tiles()
            if not self.mark(image).is_amber and self.mark(image).name != self.species(image)
        ]:
            self.answer(wrong, "corrections")
        self.press("Ctrl+Return", "pages")
        while (image := self.state.selection.current) in (tiles := self.open_tiles()):
            if image not in self.review.page.left:
                break
            self.answer(tiles[tiles.index(image) :], "amber tiles")

    def do_queue(self, work: Path) -> None:
        self.look()
        while len(self.grid.listing.ids):
            self.do_page(work)
            if self.lister.query.sort is not Sort.MOST_SURE:
                self.lister.change(sort=Sort.MOST_SURE)
                self.actions["setting up"] += 1
            self.look()


def survey(cards: Path, work: Path) -> None:
    with (cards / "truth.csv").open(newline="") as file:
        truth = {row["file"]: row for row in csv.DictReader(file)}
    shutil.copytree(cards / "survey", work / "survey")
    with Session.open(work / "survey.fsgui", create=True) as session:
        session.settings.set_job("cameras")
    user = Surveying(work / "survey.fsgui", truth)
    user.state.send(Library.scan(work / "survey"))
    user.look()
    user.press("Ctrl+-", "setting up")
    user.press("Ctrl+-", "setting up")
    user.show_empty_frames(work)
    user.do_queue(work)
    first_month = user.actions.total()
    for card in sorted((cards / "cards").iterdir()):
        user.state.send(Stations.add_card(card, card.name))
        user.settle()
    user.do_queue(work)
    user.state.send(Exchange.export(work / "records.csv", "events"), print)
    user.settle()
    user.window.close()
    user.window.sessions.finish()

    with (work / "records.csv").open(encoding="utf-8-sig") as file:
        made = Counter(
            (row["Station"], truth[row["FileName"]]["event"], row["Species"]) for row in csv.DictReader(file)
        )
    visits = {(row["station"], row["event"], row["species"]) for row in truth.values()}
    true = Counter(visit for visit in visits if visit[2] != "empty")
    print(f"{user.actions.total()} actions ({dict(user.actions)}), {first_month} of them in the first month")
    print(f"{len({event for _, event, _ in visits})} events, and {true.total()} true records")
    print(f"{user.misnamed} tiles were not recognised when their turn came")
    print(f"{made.total()} records; false: {list(made - true)}; lacking: {list(true - made)}")


if __name__ == "__main__":
    application = Application([])
    survey(*map(Path, sys.argv[1:]))
