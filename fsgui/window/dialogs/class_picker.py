"""Finding or creating a class by typing."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame, QLineEdit, QListWidget, QListWidgetItem, QWidget

from fsgui.window.state.state import State
from fsgui.window.widgets.basic import column, holding, label, named
from fsgui.window.widgets.theme import icon, swatch
from fsgui.window.widgets.tiles import ClassExamples
from fsosr.arrays import Ints
from fsosr.session.snapshot import NO_CLASS, ClassInfo

NAME = Qt.ItemDataRole.UserRole
_EXAMPLES = 5


class ClassPicker(QFrame):
    picked = Signal(str)

    def __init__(
        self,
        parent: QWidget,
        title: str,
        classes: Sequence[ClassInfo],
        creates: bool = True,
        aside: QWidget | None = None,
    ) -> None:
        """`aside` is shown under the title."""
        super().__init__(parent, Qt.WindowType.Popup)
        self.setObjectName("picker")
        self.setAccessibleName(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._classes, self._creates, self._over = classes, creates, parent
        self._preselect = True
        self._fitting: Sequence[ClassInfo] = ()
        hint = "Find a class, or name a new one" if creates else "Find a class"
        self.field = named(QLineEdit(placeholderText=hint), hint)
        self.choices = named(QListWidget(), "Classes")
        self.choices.setUniformItemSizes(True)
        self.choices.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.choices.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        heading = [label(title, "strong", wrap=True), *([aside] if aside else [])]
        self.setLayout(column(*heading, self.field, self.choices, margin=12))
        self.resize(300, 440 if aside else 340)
        self.field.textChanged.connect(self._list)
        self.choices.itemClicked.connect(self._pick)

    def pop_up(
        self,
        typed: str = "",
        likeliest: ClassInfo | None = None,
        *,
        preselect: bool = True,
        at_edge: bool = False,
    ) -> None:
        """Without `preselect`, Enter picks nothing until the user has typed or moved to a class.

        at_edge: open over the inspector, and leave the tiles in sight.
        """
        self._preselect = preselect
        self._classes = sorted(self._classes, key=lambda info: (info != likeliest, info.name.casefold()))
        self.field.setText(typed)
        self._list()
        room = self._over.width() - self.width()
        self.move(self._over.mapToGlobal(QPoint(room - 4 if at_edge else room // 2, 70)))
        self.show()
        self.field.setFocus()

    def offer(self, fitting: Sequence[ClassInfo]) -> None:
        """Put first the classes whose names fit the images, unless the user has begun to choose."""
        if self.choices.currentRow() < 0:
            self._fitting = fitting
            self._classes = [*fitting, *(info for info in self._classes if info not in fitting)]
            self._list()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            # Enter opens the picker for an unknown image, and must not also answer it by being held down.
            if not event.isAutoRepeat() and (item := self.choices.currentItem()):
                self._pick(item)
        elif event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_PageUp, Qt.Key.Key_PageDown):
            self.choices.keyPressEvent(event)
        else:
            super().keyPressEvent(event)

    def _list(self) -> None:
        typed = self.field.text().strip()
        wanted = typed.casefold()

        def distance(info: ClassInfo) -> tuple[bool, ...]:
            name = info.name.casefold()
            return info.name != typed, name != wanted, not name.startswith(wanted)

        self.choices.clear()
        for info in sorted((info for info in self._classes if wanted in info.name.casefold()), key=distance):
            text = f"{info.name}  (a likely name)" if info in self._fitting else info.name
            QListWidgetItem(swatch(info.colour), text, self.choices).setData(NAME, info.name)
        if self._creates and typed and all(info.name != typed for info in self._classes):
            QListWidgetItem(icon("plus"), f"Create “{typed}”", self.choices).setData(NAME, typed)
        self.choices.setCurrentRow(0 if typed or self._preselect else -1)

    def _pick(self, item: QListWidgetItem) -> None:
        self.close()
        self.picked.emit(item.data(NAME))


def nearest_class(state: State, ids: Ints) -> tuple[ClassInfo | None, int]:
    """The class that is nearest to the most of these images, and to how many."""
    best = state.snapshot.best[state.rows(ids)]
    votes = np.bincount(best[best != NO_CLASS])
    return (state.classes[int(votes.argmax())], int(votes.max())) if len(votes) else (None, 0)


def resemblance(state: State, info: ClassInfo, votes: int, count: int) -> QWidget:
    """Says which class some images are most like, with examples by which the user can judge that."""
    tiles = ClassExamples(state, _EXAMPLES, _EXAMPLES)
    tiles.show_class(info)
    share = "All" if votes == count else f"{votes:,} of {count:,}"
    sentence = f"{share} {'is' if votes == 1 else 'are'} nearest to {info.name}:"
    return holding(column(label(sentence, "muted", wrap=True), tiles, spacing=6))
