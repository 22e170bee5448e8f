"""Small questions and reports. None of them blocks, and all show users' text as text."""

from collections.abc import Callable, Mapping
from functools import partial

from PySide6.QtWidgets import QLineEdit, QPlainTextEdit, QWidget

from fsgui.window.dialogs.dialog import Dialog, Role
from fsgui.window.widgets.basic import button, label, named


def ask_text(
    parent: QWidget, title: str, text: str, answered: Callable[[str], object], optional: str = ""
) -> None:
    """It asks for a name, unless `optional` says what else to type, which may then be left empty."""
    dialog = Dialog(parent, title, "OK", width=360)
    field = named(QLineEdit(text, placeholderText=optional or "Name"), optional or "Name")
    field.selectAll()
    field.textChanged.connect(lambda typed: dialog.go.setEnabled(bool(typed.strip() or optional)))
    dialog.go.setEnabled(bool(text or optional))
    dialog.lay_out(field)
    dialog.accepted.connect(lambda: answered(field.text()))
    dialog.open()
    field.setFocus()


def choose(parent: QWidget, question: str, detail: str, answers: Mapping[str, Callable[[], object]]) -> None:
    """The first answer is the default."""

    def give(answer: Callable[[], object]) -> None:
        dialog.reject()
        answer()

    (verb, default), *others = answers.items()
    dialog = Dialog(parent, question, verb)
    dialog.accepted.connect(default)
    for text, answer in others:
        dialog.buttons.addButton(button(text, partial(give, answer)), Role.ActionRole)
    dialog.lay_out(label(detail, wrap=True))
    dialog.open()


def show_details(parent: QWidget, title: str, summary: str, lines: list[str]) -> None:
    dialog = Dialog(parent, title, width=620)
    details = named(QPlainTextEdit(readOnly=True, plainText="\n".join(lines)), "Details")
    dialog.lay_out(label(summary, wrap=True), details)
    dialog.open()
