"""Choosing the method and the backbone, and freezing them."""

from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from fsgui.window.dialogs.dialog import Choices, Dialog
from fsgui.window.dialogs.places import choose_file
from fsgui.window.state.state import State
from fsgui.window.widgets.basic import STRETCH, button, label, named, row
from fsosr.features.backbones import PRESETS
from fsosr.features.second import DOWNLOAD_MB, THOROUGH, THOROUGH_SUMMARY
from fsosr.methods.registry import DEFAULT_METHOD, METHODS
from fsosr.session.operations.settings import Settings

OTHER = "other"


class RecogniserDialog(Dialog):
    def __init__(self, state: State, parent: QWidget) -> None:
        super().__init__(parent, "Recogniser", "Apply", width=700)
        self._state, snapshot = state, state.snapshot
        presets = {name: preset.summary for name, preset in PRESETS.items()}
        presets[THOROUGH] = f"{THOROUGH_SUMMARY}; {DOWNLOAD_MB} MB"
        is_preset = snapshot.backbone in presets
        names = sorted(METHODS, key=lambda name: name != DEFAULT_METHOD)
        self.methods = Choices(self, {name: METHODS[name].summary for name in names}, snapshot.method)
        tip = "Published methods, to compare with the default in the Training tab"
        self._more = button("Other methods", self._unfold, "down", look="quiet", tip=tip)
        if snapshot.method == DEFAULT_METHOD:
            self.methods.show_others(False)
        else:
            self._more.hide()
        self.backbones = Choices(self, presets | {OTHER: ""}, snapshot.backbone if is_preset else OTHER)
        hint = "A timm model's name, or a file of weights"
        self.other = named(QLineEdit("" if is_preset else snapshot.backbone, placeholderText=hint), hint)
        self.other.textChanged.connect(lambda: self.backbones.buttons()[-1].setChecked(True))
        self.backbones.grid.addLayout(
            row(self.other, button("Choose…", self._choose_weights)), len(presets), 1
        )
        self.frozen = QCheckBox("Frozen: stop learning, so that an image gets the same result in any batch")
        self.frozen.setChecked(snapshot.frozen)
        note = "Your labels are kept whatever you choose. Another backbone reads every image again."
        self.lay_out(
            *(label("METHOD", "section"), self.methods.grid, row(self._more, STRETCH), 6),
            *(label("BACKBONE", "section"), self.backbones.grid, 6),
            *(self.frozen, label(note, "muted", wrap=True)),
        )
        for changed in (self.methods.buttonToggled, self.backbones.buttonToggled, self.other.textChanged):
            changed.connect(self._enable_freezing)
        self.accepted.connect(self._apply)

    def _unfold(self) -> None:
        self.methods.show_others(True)
        self.methods.buttons()[0].setFocus()
        self._more.hide()

    def _choose_weights(self) -> None:
        if path := choose_file(self, "Choose the backbone's weights", "Weights (*.safetensors)"):
            self.other.setText(str(path))

    def _chosen(self) -> tuple[str, str]:
        method, backbone = self.methods.chosen, self.backbones.chosen
        if backbone == OTHER:
            backbone = self.other.text().strip() or self._state.snapshot.backbone
        return method, backbone

    def _enable_freezing(self) -> None:
        """A newly chosen method or backbone has learnt nothing yet, so it cannot be frozen."""
        unchanged = self._chosen() == (self._state.snapshot.method, self._state.snapshot.backbone)
        self.frozen.setEnabled(unchanged)
        self.frozen.setChecked(unchanged and self.frozen.isChecked())

    def _apply(self) -> None:
        state, snapshot = self._state, self._state.snapshot
        method, backbone = self._chosen()
        freeze = self.frozen.isChecked()
        if snapshot.frozen and not freeze:
            state.send(Settings.freeze(False))
        if method != snapshot.method:
            state.send(Settings.use_method(method))
        if backbone != snapshot.backbone:
            state.send(Settings.use_backbone(backbone), title="Changing the backbone")
        if freeze and not snapshot.frozen:
            state.send(Settings.freeze(True))
