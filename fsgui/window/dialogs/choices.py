"""One of a few named things, each with a line on what it is for."""

from collections.abc import Mapping

from PySide6.QtWidgets import QButtonGroup, QRadioButton, QWidget

from fsgui.window.widgets.basic import label, table

NAME_WIDTH = 110


class Choices(QButtonGroup):
    def __init__(self, parent: QWidget, summaries: Mapping[str, str], chosen: str) -> None:
        super().__init__(parent)
        self.grid = table()
        self.grid.setColumnMinimumWidth(0, NAME_WIDTH)
        self._names = list(summaries)
        for line, (name, summary) in enumerate(summaries.items()):
            choice = QRadioButton(name)
            choice.setAccessibleDescription(summary)
            self.addButton(choice, line)
            choice.setChecked(line == 0 or name == chosen)
            self.grid.addWidget(choice, line, 0)
            if summary:
                self.grid.addWidget(label(summary, "muted"), line, 1)

    def show_others(self, shown: bool) -> None:
        """Show or hide all but the first."""
        for line in range(1, self.grid.rowCount()):
            for place in range(self.grid.columnCount()):
                if (cell := self.grid.itemAtPosition(line, place)) and (widget := cell.widget()):
                    widget.setVisible(shown)

    @property
    def chosen(self) -> str:
        return self._names[self.checkedId()]
