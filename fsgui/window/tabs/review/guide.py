"""A line above the grid, for the views that need a word of guidance or a control of their own."""

from PySide6.QtWidgets import QSpinBox, QWidget

from fsgui.window.actions.library import LibraryActions
from fsgui.window.dialogs.questions import show_details
from fsgui.window.state.lister import Lister
from fsgui.window.state.query import ViewName
from fsgui.window.state.state import State
from fsgui.window.widgets.basic import button, holding, label, row
from fsosr.session.operations.spot_check import SpotCheck
from fsosr.session.reports import SpotCheckReport

GUIDANCE = {
    ViewName.GROUPS: "Unknown images that look alike; groups are rough until a scan ends. Naming one "
    "confirms the images shown, or those that you select. Then answer a page of To review.",
    ViewName.DOUBTFUL: "Images that you confirmed, but that look more like another class. Relabel the wrong "
    "ones. Press Enter on a right one, and it is not listed again.",
    ViewName.DUPLICATES: "Copies and bursts. An export that sets images aside for validation "
    "never splits them.",
    ViewName.PROBLEMS: "Missing images keep their labels. If the folder has moved, relink it; "
    "if its drive is back, check again.",
    ViewName.SPOT_CHECK: "How right are the labels that you have not seen? Draw a random sample, "
    "then confirm, correct or reject every image in it.",
}
DEFAULT_SAMPLE = 50


class Guide(QWidget):
    def __init__(self, state: State, lister: Lister, library: LibraryActions) -> None:
        super().__init__()
        self._state, self._lister = state, lister
        self._report: SpotCheckReport | None = None
        self.text = label(wrap=True)
        self.text.setMinimumHeight(2 * self.fontMetrics().lineSpacing())
        self.sample = QSpinBox(minimum=10, maximum=1000, singleStep=10, value=DEFAULT_SAMPLE)
        self.sample.setAccessibleName("Images in the sample")
        self._by_class = button("By class…", self._show_classes)
        self.draw = button("Draw sample", self._draw)
        self._controls = {
            ViewName.SPOT_CHECK: holding(row(self._by_class, self.sample, self.draw)),
            ViewName.PROBLEMS: holding(
                row(button("Check again", library.check_files), button("Relink…", library.relink))
            ),
        }
        inside = row(self.text, *self._controls.values(), margin=(12, 6, 8, 6))
        inside.setStretch(0, 1)
        self.setLayout(row(holding(inside, "hint"), margin=(12, 0, 12, 6)))
        lister.query_changed.connect(self._show_view)
        state.changed.connect(self._ask_report)

    def _show_view(self) -> None:
        view = self._lister.query.view
        self.setVisible(view in GUIDANCE)
        self.text.setText(GUIDANCE.get(view, ""))
        self._by_class.hide()
        for owner, controls in self._controls.items():
            controls.setVisible(owner is view)
        self._ask_report()

    def _draw(self) -> None:
        self._state.send(SpotCheck.draw(self.sample.value()), done=lambda _: self._lister.refresh())

    def _ask_report(self) -> None:
        if self._lister.query.view is ViewName.SPOT_CHECK:
            self._state.send(SpotCheck.report(), done=self._show_report)

    def _show_report(self, report: SpotCheckReport | None) -> None:
        self._report = report
        if report is None or self._lister.query.view is not ViewName.SPOT_CHECK:
            return
        if report.pending:
            so_far = (
                f" So far {report.overall.right} of {report.overall.asked} were right when drawn."
                if report.overall
                else ""
            )
            self.text.setText(
                f"Confirm, correct or reject every image: {len(report.pending):,} to go.{so_far}"
            )
        elif report.overall:
            stale = f" Stale: {report.changed:.0%} have changed since; draw again." if report.stale else ""
            accepted = report.accepted not in (None, report.overall)
            alone = f" The accepted ones alone: {report.accepted}." if accepted else ""
            self.text.setText(f"Of {report.population:,} labels: {report.overall}.{alone}{stale}")
        self._by_class.setVisible(bool(report.by_class) and not report.pending)

    def _show_classes(self) -> None:
        if self._report:
            shares, few = self._report.by_class, "too few in the sample"
            lines = [f"{info.name}: {shares.get(info.name, few)}" for info in self._state.snapshot.classes]
            show_details(self, "Spot check by class", "By the label that each image had at the draw.", lines)
