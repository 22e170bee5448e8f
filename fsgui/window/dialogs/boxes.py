"""What an import of boxes would add, with the choice of categories and confidence, before it is saved."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QDoubleSpinBox, QListWidget, QListWidgetItem, QRadioButton, QWidget

from fsgui.window.dialogs.dialog import Dialog
from fsgui.window.state.state import State
from fsgui.window.widgets.basic import STRETCH, column, holding, label, named, row
from fsosr.exchange.boxes.placing import BoxPlan
from fsosr.session.operations.boxes import Boxes
from fsosr.wording import counted, itemised

_CHECKED, _UNCHECKED = Qt.CheckState.Checked, Qt.CheckState.Unchecked
_NAME = Qt.ItemDataRole.UserRole


class BoxesDialog(Dialog):
    def __init__(self, state: State, parent: QWidget, source: Path) -> None:
        super().__init__(parent, f"Import boxes from {source.name}", "Import", width=520)
        self._state = state
        self._plan: BoxPlan | None = None
        self.use_categories = QCheckBox("Label the boxes with these categories")
        self.use_categories.setChecked(True)
        self.categories = named(QListWidget(), "Categories")
        self.categories.setMaximumHeight(150)
        self._categories = holding(column(self.use_categories, self.categories))
        self.confidence = named(QDoubleSpinBox(maximum=1, singleStep=0.05, decimals=3), "Least confidence")
        self._confidence = holding(
            row(label("Leave out boxes with a confidence below"), self.confidence, STRETCH)
        )
        self._question = label(wrap=True)
        self.is_a_class = QRadioButton("Yes, confirm every box as that class")
        self._is_a_word = QRadioButton("No, I will sort the boxes into classes")
        self._sole = holding(column(self._question, self.is_a_class, self._is_a_word))
        self.summary = label("Reading…", wrap=True)
        choices = self._sole, self._categories, self._confidence
        self.lay_out(*choices, holding(column(self.summary, margin=10), "card"))
        for each in choices:
            each.hide()
        self.go.setEnabled(False)
        task = state.send(Boxes.plan(source), self._offer, failed=self.summary.setText)
        self.rejected.connect(task.cancel)
        self.accepted.connect(self._import)

    def _offer(self, plan: BoxPlan) -> None:
        self._plan = plan
        counts = np.bincount(plan.category, minlength=len(plan.categories)).tolist()
        for name, count in zip(plan.categories, counts, strict=True):
            if name and name != plan.sole_category and name not in plan.unlabelled:
                item = QListWidgetItem(f"{name}  ({count:,})", self.categories)
                item.setData(_NAME, name)
                item.setCheckState(_CHECKED)
        self._categories.setVisible(bool(self.categories.count()) and plan.brings_labels)
        self._question.setText(f"Every box has the category “{plan.sole_category}”. Is that its class?")
        (self._is_a_word if plan.sole_category in plan.unlabelled else self.is_a_class).setChecked(True)
        self._sole.setVisible(bool(plan.sole_category))
        self._confidence.setVisible(plan.is_guessed)
        self.confidence.setValue(plan.confidence)
        self.confidence.valueChanged.connect(self._count)
        self.use_categories.toggled.connect(self.categories.setEnabled)
        self._count()
        self.adjustSize()

    def _chosen(self) -> BoxPlan:
        assert self._plan is not None
        items = map(self.categories.item, range(self.categories.count()))
        off = {
            item.data(_NAME)
            for item in items
            if item.checkState() == _UNCHECKED or not self.use_categories.isChecked()
        }
        plan = self._plan.answering(self.is_a_class.isChecked())
        return replace(plan, unlabelled=plan.unlabelled | off, confidence=self.confidence.value())

    def _count(self) -> None:
        plan = self._chosen()
        images = plan.image[plan.taken]
        unused = itemised(plan.unused | {"weaker boxes": len(plan.image) - len(images)})
        found = f"There are {counted(len(images), 'object')} in {counted(len(np.unique(images)))}."
        self.summary.setText(" ".join([f"{found} Not used: {unused}." if unused else found, *plan.notes]))
        self.go.setEnabled(bool(len(plan.image) or len(plan.finished) or plan.image_answers))

    def _import(self) -> None:
        state = self._state
        state.send(
            Boxes.apply(self._chosen()), lambda report: state.notice.emit(str(report)), "Importing boxes"
        )
