"""Typing or pasting a list of classes."""

from PySide6.QtWidgets import QPlainTextEdit, QWidget

from fsgui.window.dialogs.dialog import Dialog
from fsgui.window.state.state import State
from fsgui.window.widgets.basic import label, named
from fsgui.window.wording import counted, language_model_cost
from fsosr.errors import UserError
from fsosr.exchange.name_list import parse_names
from fsosr.session.operations.words import Words
from fsosr.wording import without_words

_HELP = (
    "Give one class on each line, with a few words in English after a colon if the name alone says too "
    "little. Images get suggestions from the names, and the examples that you confirm then take over."
)
_SAMPLE = "red fox\nroe deer\nsp_12: a small brown bird"


class NamesDialog(Dialog):
    def __init__(self, state: State, parent: QWidget) -> None:
        super().__init__(parent, "Classes from names", "Add", width=520)
        self._state = state
        self._names: dict[str, str] = {}
        self.text = named(QPlainTextEdit(placeholderText=_SAMPLE, tabChangesFocus=True), "Class names")
        self._count = label(role="muted", wrap=True)
        parts = [label(_HELP, wrap=True), self.text, self._count]
        if not state.snapshot.second.chosen:
            cost = language_model_cost(len(state.snapshot.ids))
            parts.append(
                label(f"Names need a vision-language model, which runs on this computer. {cost}", wrap=True)
            )
        self.lay_out(*parts)
        self.text.textChanged.connect(self._read)
        self.accepted.connect(self._add)
        self._read()
        self.text.setFocus()

    def _read(self) -> None:
        try:
            self._names = parse_names(self.text.toPlainText())
            self._count.setText(counted(len(self._names), "name") if self._names else "")
        except UserError as error:
            self._names = {}
            self._count.setText(str(error))
        self.go.setEnabled(bool(self._names))

    def _add(self) -> None:
        state = self._state

        def added(wordless: list[str]) -> None:
            if wordless:
                state.notice.emit(without_words(wordless))

        state.send(Words.add_names(self._names), added, title="Adding the names")
