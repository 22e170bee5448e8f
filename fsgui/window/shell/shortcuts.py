"""The shortcut sheet."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QLayout, QWidget

from fsgui.window.dialogs.dialog import Dialog
from fsgui.window.shell.commands import GESTURES, MENUS
from fsgui.window.widgets.basic import STRETCH, column, label, row, table


class ShortcutsDialog(Dialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, "Keyboard shortcuts")
        images = _sheet({"Images": GESTURES | _keys_of("&Label")})
        work = _sheet({"File": _keys_of("&File")})
        view = _sheet({"Edit": _keys_of("&Edit"), "View": _keys_of("&View") | _keys_of("&Help")})
        self.lay_out(row(images, work, view, spacing=28))


def _keys_of(menu: str) -> dict[str, str]:
    native = QKeySequence.SequenceFormat.NativeText
    return {
        QKeySequence(command.keys.split()[0]).toString(native): command.text.replace("&", "").rstrip("…")
        for command in MENUS[menu]
        if command and command.keys
    }


def _sheet(sections: dict[str, dict[str, str]]) -> QLayout:
    grid = table()
    for title, meanings in sections.items():
        line = grid.rowCount()
        grid.addWidget(label(title.upper(), "section"), line, 1, Qt.AlignmentFlag.AlignBottom)
        grid.setRowMinimumHeight(line, 24)
        for keys, meaning in meanings.items():
            line = grid.rowCount()
            grid.addWidget(label(keys, "key"), line, 0, Qt.AlignmentFlag.AlignRight)
            grid.addWidget(label(meaning), line, 1)
    return column(grid, STRETCH)
