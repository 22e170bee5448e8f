"""A line above the grid that offers the second network, once the first results are up."""

from PySide6.QtWidgets import QWidget

from fsgui.window.state.preferences import preferences
from fsgui.window.state.state import State
from fsgui.window.widgets.basic import button, hint_line, label
from fsgui.window.wording import second_network_cost
from fsosr.features.backbones import DEFAULT_BACKBONE
from fsosr.session.operations.words import Words

_ANSWER, _YES, _NO = "second network", "yes", "no"


class SecondOffer(QWidget):
    """It asks once. After a yes, later sessions get the network as soon as they would have been asked."""

    def __init__(self, state: State) -> None:
        super().__init__()
        self._state = state
        self._answer, self._is_settled = preferences().value(_ANSWER), False
        self.text = label(wrap=True)
        yes = button("Use it", self._accept, tip="Also for later sessions")
        no = button(
            "No, thanks", self._decline, look="quiet", tip="It stays under Edit ▸ Method and backbone"
        )
        self.setLayout(hint_line(self.text, yes, no))
        state.changed.connect(self._follow)
        self.hide()

    def _applies(self) -> bool:
        snapshot = self._state.snapshot
        has_results = any(folder.scanned for folder in snapshot.folders) and bool((snapshot.best >= 0).any())
        would_help = snapshot.second.of_use and snapshot.backbone == DEFAULT_BACKBONE
        # On the crops of small subjects it gains little, and flags fewer strangers.
        is_ordinary = not (snapshot.look.close or snapshot.look.coming or snapshot.frozen)
        return has_results and would_help and is_ordinary and snapshot.second.chosen is None

    def _follow(self) -> None:
        is_due = not self._is_settled and self._answer != _NO and self._applies()
        if is_due and self._answer == _YES:
            self._start()
            return
        if is_due:
            self.text.setText(
                "A second network makes fewer mistakes on everyday photos, and lets you search by a phrase. "
                + second_network_cost(len(self._state.snapshot.ids))
            )
        self.setVisible(is_due)

    def _accept(self) -> None:
        self._start()
        self._remember(_YES)

    def _decline(self) -> None:
        self._remember(_NO)
        self.hide()

    def _remember(self, answer: str) -> None:
        self._answer = answer
        preferences().setValue(_ANSWER, answer)

    def _start(self) -> None:
        self._is_settled = True
        self.hide()
        self._state.send(Words.add_second(), title="Adding the second network")
