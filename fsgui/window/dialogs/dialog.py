"""What the dialogs have in common."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QWidget

from fsgui.window.widgets.basic import Part, button, column, label

Role = QDialogButtonBox.ButtonRole


class Dialog(QDialog):
    """A heading, some parts, and buttons: `verb` and Cancel, or just Close. It deletes itself on closing."""

    def __init__(self, parent: QWidget, title: str, verb: str = "", width: int = 440) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setMinimumWidth(width)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.buttons = QDialogButtonBox()
        self.go = button(verb or "Close", self.accept, look="primary" if verb else "")
        self.buttons.addButton(self.go, Role.AcceptRole)
        if verb:
            self.buttons.addButton(button("Cancel", self.reject), Role.RejectRole)

    def lay_out(self, *parts: Part) -> None:
        heading = label(self.windowTitle(), "heading", wrap=True)
        self.setLayout(column(heading, *parts, 4, self.buttons, margin=20, spacing=10))
        self.go.setDefault(True)
        self.resize(self.sizeHint().expandedTo(self.minimumSize()))
