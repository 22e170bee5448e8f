"""A second line above the grid, for subjects, events, cameras and dates, as far as they apply."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QDate, Qt, Signal
from PySide6.QtWidgets import QComboBox, QDateEdit, QMenu, QWidget, QWidgetAction

from fsgui.window.dialogs.subjects import SubjectsDialog
from fsgui.window.state.lister import Lister
from fsgui.window.state.query import SELF_ORDERED
from fsgui.window.state.state import State
from fsgui.window.widgets.basic import STRETCH, button, column, holding, label, named, row, tick
from fsgui.window.wording import tooltip
from fsosr.scenes.grouping import NO_CAMERA
from fsosr.scenes.partitions import members
from fsosr.scenes.stations import NO_DEPLOYMENT
from fsosr.session.snapshot import NO_CLASS

Days = tuple[date, date]


class Place(NamedTuple):
    station: str | None = None
    camera: str | None = None

    def __str__(self) -> str:
        return f"    {self.camera}" if self.station and self.camera else self.station or self.camera or ""


class FieldBar(QWidget):
    finished = Signal()
    """The keyboard should go back to the images."""

    def __init__(self, state: State, lister: Lister) -> None:
        super().__init__()
        self._state, self._lister = state, lister
        self.stack = tick("Stack events", "Show each event as one tile, and label it with one key (Ctrl+T)")
        self.stack.clicked.connect(lister.stack)
        self.subjects = tick(
            "Show subjects", "Show each image's subject in place of its whole frame (Ctrl+B)"
        )
        self.subjects.setChecked(state.shows_subjects)
        self.subjects.toggled.connect(state.show_subjects)
        self.look = button("", self.open_settings, "sliders", look="quiet")
        self.look.setAccessibleName("Subjects and events")
        self._was_close = state.snapshot.look.close
        self.people = tick("Show people", "Do not blur the pictures that may show people")
        self.people.clicked.connect(state.show_people)
        self.camera = CameraFilter(state, lister)
        self.camera.activated.connect(self.finished)
        self.days = DayFilter(state)
        self.days.chosen.connect(lambda days: lister.change(days=days))
        self.days.chosen.connect(self.finished)
        self.setLayout(
            row(
                self.look,
                self.subjects,
                6,
                self.stack,
                6,
                self.people,
                STRETCH,
                self.camera,
                self.days,
                margin=(14, 0, 12, 6),
                spacing=6,
            )
        )
        for signal in (state.changed, lister.query_changed):
            signal.connect(self._follow)

    def open_settings(self) -> None:
        SubjectsDialog(self._state, self.window()).open()

    def toggle_stack(self) -> None:
        if not self._state.files.grouping.has_events:
            self._state.notice.emit(
                "There are no events to stack: no camera took frames in quick succession."
            )
        elif self._lister.query.view in SELF_ORDERED:
            self._state.notice.emit("This view always lists single frames.")
        else:
            self._lister.stack(not self._lister.stacked)

    def toggle_subjects(self) -> None:
        if (look := self._state.snapshot.look).close:
            self.subjects.toggle()
        else:
            self._state.notice.emit(f"There are no subjects to show. {look.reason}")

    def _show_look(self) -> None:
        look = self._state.snapshot.look
        whole = "Rough until the close look ends" if look.coming else "Whole images"
        self.look.setText("Close look" if look.close else whole)
        self.look.setToolTip(tooltip(look.reason))
        if look.close != self._was_close:
            self._was_close = look.close
            self._state.notice.emit(look.reason)

    def _follow(self) -> None:
        files, snapshot, query = self._state.files, self._state.snapshot, self._lister.query
        self._show_look()
        self.camera.follow()
        self.people.setChecked(self._state.shows_people)
        self.days.show_days(query.days)
        self.stack.setChecked(self._lister.stacked)
        filters = query.view not in SELF_ORDERED
        is_field_work = files.grouping.has_events or snapshot.background != NO_CLASS
        shown = {
            self.look: is_field_work or snapshot.look.close or snapshot.look.choice != "auto",
            self.subjects: snapshot.look.close,
            self.stack: filters and files.grouping.has_events,
            self.people: bool(snapshot.people),
            self.camera: filters and (self.camera.count() > 2 or self.camera.currentIndex() > 0),
            self.days: filters and (query.days is not None or not np.isnat(files.taken).all()),
        }
        for control, applies in shown.items():
            control.setVisible(applies)
        self.setVisible(any(shown.values()))


class CameraFilter(QComboBox):
    """In a survey it lists the stations, and under each its cameras, if it has several."""

    def __init__(self, state: State, lister: Lister) -> None:
        super().__init__(minimumContentsLength=12)
        self.setAccessibleName("Camera")
        self._state, self._lister = state, lister
        self._places: list[Place] = []
        self._listed_from: object = None
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.view().setMinimumWidth(260)
        self.activated.connect(lambda index: lister.change(**self._places[index]._asdict()))

    def follow(self) -> None:
        state, query = self._state, self._lister.query
        if (version := (state.files.grouping, state.is_survey)) != self._listed_from:
            self._listed_from = version
            if (places := [Place(), *self._find_places()]) != self._places:
                self._places, any_ = places, "Any station" if state.is_survey else "Any camera"
                self.clear()
                self.addItems([any_, *map(str, places[1:])])
        chosen = Place(query.station, query.camera)
        self.setCurrentIndex(self._places.index(chosen) if chosen in self._places else 0)

    def _find_places(self) -> Iterator[Place]:
        grouping = self._state.files.grouping
        if not self._state.is_survey:
            yield from (Place(camera=name) for name in grouping.cameras)
            return
        cameras: dict[str, set[str]] = defaultdict(set)
        for rows in members(grouping.deployment):
            if len(rows) and (index := grouping.deployment[rows[0]]) != NO_DEPLOYMENT:
                own = np.setdiff1d(grouping.camera[rows], NO_CAMERA)
                cameras[grouping.deployments[index].station].update(grouping.cameras[each] for each in own)
        for station, names in sorted(cameras.items()):
            yield Place(station)
            yield from (Place(station, name) for name in sorted(names) if len(names) > 1)


class DayFilter(QWidget):
    """A button that narrows the grid to a range of days."""

    chosen = Signal(object)
    """With the first and last day, or None for any."""

    def __init__(self, state: State) -> None:
        super().__init__()
        self._state = state
        self._days: Days | None = None
        self.first, self.last = _day_field("From"), _day_field("To")
        self.first.dateChanged.connect(lambda day: self.last.setDate(max(day, self.last.date())))
        self.popup = QMenu(self)
        self.popup.aboutToShow.connect(self._fill)
        fields = row(label("From"), self.first, label("to"), self.last)
        answers = row(
            button("Any date", lambda: self._choose(None)), button("Show", self._show, look="primary")
        )
        action = QWidgetAction(self.popup)
        action.setDefaultWidget(holding(column(fields, answers, margin=6)))
        self.popup.addAction(action)
        self.button = button("Any date", lambda: None, "down", tip="Filter by the date taken")
        self.button.setMenu(self.popup)
        self.setLayout(row(self.button))

    def show_days(self, days: Days | None) -> None:
        self._days = days
        self.button.setText(" to ".join(map(str, dict.fromkeys(days))) if days else "Any date")

    def _fill(self) -> None:
        taken = self._state.files.taken
        days = self._days or (np.nanmin(taken), np.nanmax(taken))
        for field, day in zip((self.first, self.last), days, strict=True):
            field.setDate(QDate.fromString(str(day)[:10], Qt.DateFormat.ISODate))

    def _show(self) -> None:
        days = sorted(date(*field.date().getDate()) for field in (self.first, self.last))
        self._choose((days[0], days[1]))

    def _choose(self, days: Days | None) -> None:
        self.popup.close()
        self.chosen.emit(days)


def _day_field(name: str) -> QDateEdit:
    field = named(QDateEdit(), name)
    field.setCalendarPopup(True)
    field.setDisplayFormat("yyyy-MM-dd")
    return field
