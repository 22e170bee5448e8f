"""A line above the grid, for the views that need a word of guidance or a control of their own."""

from PySide6.QtWidgets import QWidget

from fsgui.window.actions.labelling import LabelActions
from fsgui.window.actions.library import LibraryActions
from fsgui.window.state.lister import Lister
from fsgui.window.state.query import ViewName
from fsgui.window.state.state import State
from fsgui.window.tabs.review.spot_check import SpotCheckPanel
from fsgui.window.widgets.basic import button, hint_line, holding, label, row

GUIDANCE = {
    ViewName.GROUPS: "Images that look alike and fit no class well; groups are rough until a scan ends. "
    "Type a name to select the next group and confirm it, or press Ctrl+Down to choose another. "
    "Then answer a page of To review.",
    ViewName.DOUBTFUL: "Images that you confirmed, but that look more like another class. Relabel the wrong "
    "ones. Press Enter on a right one, and it is not listed again.",
    ViewName.DUPLICATES: "Copies and bursts. An export that sets images aside for validation "
    "never splits them.",
    ViewName.PROBLEMS: "Missing images keep their labels. If the folder has moved, relink it; "
    "if its drive is back, check again.",
}


class Guide(QWidget):
    def __init__(
        self, state: State, lister: Lister, labelling: LabelActions, library: LibraryActions
    ) -> None:
        super().__init__()
        self._lister = lister
        self.text = label(wrap=True)
        self.text.setMinimumHeight(2 * self.fontMetrics().lineSpacing())
        self.spot_check = SpotCheckPanel(state, lister, labelling)
        self._controls = {
            ViewName.SPOT_CHECK: self.spot_check,
            ViewName.PROBLEMS: holding(
                row(button("Check again", library.check_files), button("Relink…", library.relink))
            ),
        }
        self.setLayout(hint_line(self.text, *self._controls.values()))
        lister.query_changed.connect(self._show_view)

    def _show_view(self) -> None:
        view = self._lister.query.view
        self.setVisible(view in GUIDANCE or view in self._controls)
        self.text.setVisible(view in GUIDANCE)
        self.text.setText(GUIDANCE.get(view, ""))
        for owner, controls in self._controls.items():
            controls.setVisible(owner is view)
