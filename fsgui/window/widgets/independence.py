"""The independence interval, which the Survey tab and the export dialog share."""

from PySide6.QtWidgets import QSpinBox, QWidget

from fsgui.window.state.preferences import preferences
from fsgui.window.widgets.basic import STRETCH, label, named, row

_PREFERENCE = "independence"
_LONGEST = 7 * 24 * 60


class Independence(QWidget):
    """It is remembered, so that an export counts the records that the Survey tab showed."""

    def __init__(self) -> None:
        super().__init__()
        self.minutes = QSpinBox(maximum=_LONGEST, singleStep=5, suffix=" min")
        self.minutes.setSpecialValueText("None")
        self.minutes.setKeyboardTracking(False)
        self.setToolTip("An event that starts this soon after a record of its species joins that record.")
        self.follow()
        self.minutes.valueChanged.connect(lambda minutes: preferences().setValue(_PREFERENCE, minutes))
        name = "Independence interval"
        self.setLayout(row(label(name), named(self.minutes, name), STRETCH))

    @property
    def value(self) -> int:
        return self.minutes.value()

    def follow(self) -> None:
        """Take the interval that was last set anywhere."""
        if (minutes := int(str(preferences().value(_PREFERENCE, 0)))) != self.value:
            self.minutes.setValue(minutes)
