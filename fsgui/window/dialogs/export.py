"""One dialog for every export format, with the counts before anything is written."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QMenu,
    QPushButton,
    QSpinBox,
    QWidget,
    QWidgetAction,
)

from fsgui.window.background import in_background
from fsgui.window.dialogs.description import DescriptionDialog
from fsgui.window.dialogs.dialog import Choices, Dialog
from fsgui.window.dialogs.places import choose_folder, free_path
from fsgui.window.dialogs.stations import StationsDialog
from fsgui.window.state.link import EngineTask
from fsgui.window.state.preferences import preferences
from fsgui.window.state.state import State
from fsgui.window.widgets.basic import STRETCH, button, column, holding, label, named, row
from fsgui.window.widgets.independence import Independence
from fsgui.window.widgets.theme import icon
from fsosr.arrays import Ints
from fsosr.exchange.registry import FORMATS, VALIDATION_SHARE, FormatEntry, formats_for
from fsosr.jobs import JOBS
from fsosr.session.operations.exchange import Exchange, ExportOptions
from fsosr.session.snapshot import NO_CLASS

if TYPE_CHECKING:
    from fsosr.exchange.export.manifest import ExportReport
_CHECKED, _UNCHECKED = Qt.CheckState.Checked, Qt.CheckState.Unchecked


class ExportDialog(Dialog):
    def __init__(self, state: State, parent: QWidget, beside: Path, listed: Ints, format: str = "") -> None:
        """`listed` are the ids of the images in the current view. The `format` is by default the last one."""
        super().__init__(parent, "Export", "Export", width=640)
        self._state, self._parent_folder = state, beside
        self._counting: EngineTask | None = None
        self._is_refused, self._is_behind = False, bool(state.snapshot.behind)
        job = state.snapshot.job
        summaries = {
            name: FORMATS[name].summary for name in formats_for(job) if not _lacks(FORMATS[name], state)
        }
        self._last_format = f"export format for {job}"
        self.formats = Choices(self, summaries, format or str(preferences().value(self._last_format, "")))
        self._unavailable = label(_unavailable(state), "muted", wrap=True)
        self._more = button("Other formats", self._unfold, "down", look="quiet")
        first = max(len(summaries.keys() & JOBS[job].exports), self.formats.checkedId() + 1)
        self.formats.show_others(False, first)
        self._unavailable.hide()
        self.scope = ExportScope(state, listed)
        self.suggestions = QCheckBox("Include the suggestions that you have not confirmed or accepted")
        self.validation = QSpinBox(
            minimum=5, maximum=50, value=round(100 * VALIDATION_SHARE), singleStep=5, suffix="%"
        )
        self.validation.setAccessibleName("Share for validation")
        self._split = holding(row(label("Set aside for validation"), self.validation, STRETCH))
        self.independence, self.people = (
            Independence(),
            QCheckBox("Include the pictures that may show people"),
        )
        describe = button("Describe the survey…", lambda: self._prepare(DescriptionDialog(state, self)))
        stations = button("Stations…", lambda: self._prepare(StationsDialog(state, self)))
        self._package = holding(row(describe, stations, self.people, STRETCH))
        self.people.setVisible(bool(state.snapshot.people))
        self.destination = named(QLineEdit(), "Destination")
        self.counts = label(wrap=True)
        self.counts.setMinimumHeight(2 * self.fontMetrics().lineSpacing())
        self.counts.setAlignment(Qt.AlignmentFlag.AlignVCenter)
        place = row(label("To"), self.destination, button("Choose…", self._choose))
        self.lay_out(
            self.formats.grid,
            row(self._more, STRETCH),
            self._unavailable,
            4,
            self.scope,
            self.suggestions,
            self._split,
            self.independence,
            self._package,
            place,
            holding(column(self.counts, margin=10), "card"),
        )
        self.formats.buttonToggled.connect(self._format_chosen)
        self.scope.changed.connect(self._preview)
        self.suggestions.toggled.connect(self._preview)
        self.people.toggled.connect(self._preview)
        self.destination.textChanged.connect(self._enable)
        state.changed.connect(self._follow_background_work)
        self.accepted.connect(self._export)
        self.go.setEnabled(False)
        self._format_chosen()

    @property
    def _options(self) -> ExportOptions:
        include = "all" if self.suggestions.isChecked() else "confirmed"
        entry = FORMATS[self.formats.chosen]
        options = ExportOptions(
            include,
            self.validation.value() / 100,
            independence=self.independence.value * entry.of_records,
            people=self.people.isChecked() and entry.is_public,
        )
        return self.scope.narrowed(options) if self.scope.isEnabled() else options

    def _enable(self) -> None:
        self.go.setEnabled(bool(self.destination.text().strip()) and not self._is_refused)

    def _prepare(self, dialog: Dialog) -> None:
        """Open a dialog that supplies what a package may lack, and count again when it closes."""
        dialog.finished.connect(self._preview)
        dialog.open()

    def _unfold(self) -> None:
        self.formats.show_others(True)
        self._unavailable.setVisible(bool(self._unavailable.text()))
        self._more.hide()

    def _format_chosen(self) -> None:
        entry = FORMATS[self.formats.chosen]
        self._split.setVisible(entry.splits)
        self.independence.setVisible(entry.of_records)
        self._package.setVisible(entry.is_public)
        self.scope.setEnabled(not entry.of_recogniser)
        self.suggestions.setVisible(not (entry.lists_all or entry.of_recogniser))
        self._propose()
        self._preview()

    def _propose(self) -> None:
        def fill(path: Path) -> None:
            if format == self.formats.chosen and not self.destination.isModified():
                self.destination.setText(str(path))

        format, folder = self.formats.chosen, self._parent_folder
        stem = f"{self._state.path.stem}-{format}"
        if not self.destination.isModified():
            self.destination.setText("")
        in_background(
            self, lambda: free_path(folder, stem, FORMATS[format].suffix), fill, self.counts.setText
        )

    def _choose(self) -> None:
        if folder := choose_folder(self, "Choose where to export", self._parent_folder):
            self._parent_folder = folder
            self.destination.setModified(False)
            if FORMATS[self.formats.chosen].beside_images:
                self.destination.setText(str(folder))
            else:
                self._propose()

    def _preview(self) -> None:
        self._say("Counting…")
        if self._counting:
            self._counting.cancel()
        call = Exchange.preview(self.formats.chosen, self._options)
        self._counting = self._state.send(call, self._show_counts, failed=self._refuse)

    def _follow_background_work(self) -> None:
        """Count again when a search or a close look ends, because it changes what there is to export."""
        was_behind, self._is_behind = self._is_behind, bool(self._state.snapshot.behind)
        if was_behind and not self._is_behind:
            self._preview()

    def _say(self, text: str, is_refused: bool = False) -> None:
        self.counts.setText(text)
        self._is_refused = is_refused
        self._enable()

    def _refuse(self, cause: str) -> None:
        self._say(cause, is_refused=FORMATS[self.formats.chosen].is_public)

    def _show_counts(self, report: "ExportReport") -> None:
        self.counts.setText(f"This will write {report.counts}.")

    def _export(self) -> None:
        state = self._state
        preferences().setValue(self._last_format, self.formats.chosen)
        destination = self._parent_folder / Path(self.destination.text().strip()).expanduser()
        exported = state.snapshot

        def note(report: "ExportReport") -> None:
            state.exported = destination, exported
            state.notice.emit(str(report))
            state.changed.emit()

        task = state.send(
            Exchange.export(destination, self.formats.chosen, self._options, as_shown=True),
            title="Exporting",
            done=note,
        )
        task.steady = task.awaited = True


def _lacks(entry: FormatEntry, state: State) -> str:
    """What the session would need for this format, or ""."""
    looks_closely, has_objects = state.snapshot.look.close, bool(state.files.is_object.any())
    if entry.of_objects and not has_objects:
        return "boxes"
    if entry.of_cameras and not (looks_closely or has_objects or state.files.grouping.cameras):
        return "cameras"
    if entry.of_good_parts and state.snapshot.background == NO_CLASS:
        return "a class of good parts"
    return "the close look" if entry.of_heat and not looks_closely else ""


def _unavailable(state: State) -> str:
    names = defaultdict(list)
    for name, entry in FORMATS.items():
        names[_lacks(entry, state)].append(name)
    return " ".join(f"Only with {need}: {', '.join(each)}." for need, each in names.items() if need)


class ExportScope(QWidget):
    """The row that chooses which images and classes go out."""

    changed = Signal()

    def __init__(self, state: State, listed: Ints) -> None:
        super().__init__()
        parts = {"The selection": state.selection.ids, "The current view": listed}
        parts = {f"{name} ({len(ids):,})": ids for name, ids in parts.items() if len(ids)}
        self._scopes = [None, *parts.values()]
        self.images = named(QComboBox(), "Images to export")
        self.images.addItems(["All images", *parts])
        self.classes = named(QListWidget(), "Classes to export")
        for name in sorted((info.name for info in state.snapshot.classes), key=str.casefold):
            QListWidgetItem(name, self.classes).setCheckState(_CHECKED)
        self._opener = self._class_button()
        self.unique = QCheckBox("Leave out duplicates")
        self.setLayout(row(self.images, self._opener, self.unique, STRETCH))
        self.images.currentIndexChanged.connect(self.changed)
        self.unique.toggled.connect(self.changed)
        self.classes.itemChanged.connect(self._classes_changed)

    def narrowed(self, options: ExportOptions) -> ExportOptions:
        images = self._scopes[self.images.currentIndex()]
        return replace(options, images=images, skip_classes=self._skipped(), unique=self.unique.isChecked())

    def _skipped(self) -> list[str]:
        return [item.text() for item in self._items() if item.checkState() != _CHECKED]

    def _items(self) -> list[QListWidgetItem]:
        return [self.classes.item(line) for line in range(self.classes.count())]

    def _class_button(self) -> QPushButton:
        """The list drops down, since the dialog has no room for it on a small screen."""
        opener, menu = QPushButton("All classes", autoDefault=False), QMenu(self)
        every = row(
            button("All", lambda: self._tick(_CHECKED)), button("None", lambda: self._tick(_UNCHECKED))
        )
        holder = QWidgetAction(menu)
        holder.setDefaultWidget(holding(column(self.classes, every, margin=6)))
        menu.addAction(holder)
        opener.setMenu(menu)
        opener.setIcon(icon("down"))
        return opener

    def _tick(self, state: Qt.CheckState) -> None:
        with QSignalBlocker(self.classes):
            for item in self._items():
                item.setCheckState(state)
        self._classes_changed()

    def _classes_changed(self) -> None:
        total, skipped = self.classes.count(), len(self._skipped())
        self._opener.setText(f"{total - skipped:,} of {total:,} classes" if skipped else "All classes")
        self.changed.emit()
