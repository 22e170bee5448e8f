"""The line above a spot check's images: how the check stands, and the controls to draw another."""

from PySide6.QtWidgets import QComboBox, QSpinBox

from fsgui.window.actions.labelling import LabelActions
from fsgui.window.dialogs.dialog import show_details
from fsgui.window.state.lister import Lister
from fsgui.window.state.state import State
from fsgui.window.widgets.basic import STRETCH, button, column, label, named, row
from fsgui.window.widgets.live import LivePanel, Question
from fsosr.evaluation.quality.spot_check import SpotCheckReport
from fsosr.session.operations.spot_check import SpotCheck

DEFAULT_SAMPLE = 50
_INVITATION = (
    "How right are the labels that you have not seen? Draw a random sample, "
    "then confirm, correct or reject every image in it."
)


class SpotCheckPanel(LivePanel):
    def __init__(self, state: State, lister: Lister, labelling: LabelActions) -> None:
        super().__init__(state)
        self._lister, self._draws = lister, 0
        self._report: SpotCheckReport | None = None
        self._question = Question(self, self._show_report)
        self.text = label(_INVITATION, wrap=True)
        self.text.setMinimumHeight(2 * self.fontMetrics().lineSpacing())
        self.scope = named(QComboBox(minimumContentsLength=12), "Class to draw from")
        self.scope.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.sample = QSpinBox(minimum=10, maximum=1000, singleStep=10, value=DEFAULT_SAMPLE)
        self.sample.setAccessibleName("Images in the sample")
        self.accept = button("Accept", labelling.accept_checked, look="primary")
        self._by_class = button("By class…", self._show_classes)
        draw = self.scope, self.sample, button("Draw sample", self._draw)
        self.setLayout(column(self.text, row(self.accept, self._by_class, STRETCH, *draw), spacing=4))
        self._show_report(None)
        lister.reordered.connect(self._follow_draw)

    def refresh(self) -> None:
        names = [info.name for info in self.state.snapshot.classes]
        if [self.scope.itemData(index) for index in range(self.scope.count())] != [None, *names]:
            self.scope.clear()
            self.scope.addItem("All classes")
            for name in names:
                self.scope.addItem(name, name)
        self._question.ask(SpotCheck.report(), version=(self.state.snapshot.revision, self._draws))

    def _draw(self) -> None:
        call = SpotCheck.draw(self.sample.value(), class_name=self.scope.currentData())
        self.state.send(call, done=lambda _: self._lister.refresh())

    def _follow_draw(self) -> None:
        """A draw changes the listing, but not the snapshot."""
        self._draws += 1
        self.refresh_if_visible()

    def _show_report(self, report: SpotCheckReport | None) -> None:
        self._report = report
        if report and report.pending:
            self.text.setText(f"Confirm, correct or reject every image: {len(report.pending):,} to go.")
        else:
            self.text.setText(str(report) if report and report.overall else _INVITATION)
        finished = report if report and not report.pending else None
        self._by_class.setVisible(bool(finished and finished.by_class and finished.class_name is None))
        to_accept = finished.to_accept if finished and finished.confidence is not None else 0
        self.accept.setVisible(to_accept > 0)
        self.accept.setText(f"Accept these {to_accept:,}")
        self.accept.setAccessibleName(self.accept.text())

    def _show_classes(self) -> None:
        if self._report:
            shares, few = self._report.by_class, "too few in the sample; draw one from this class"
            lines = [f"{info.name}: {shares.get(info.name, few)}" for info in self.state.snapshot.classes]
            show_details(
                self,
                "Spot check by class",
                "Each image counts for the class that it had when the sample was drawn.",
                lines,
            )
