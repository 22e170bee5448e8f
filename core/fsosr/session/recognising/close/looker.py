"""The former names of the close look's pass and of its results."""

from collections.abc import Callable

from fsosr.arrays import Floats, Ints, Mask
from fsosr.session.extracting.close_look import CloseLookPass


class Looker(CloseLookPass):
    def boxes(self, items: Ints) -> tuple[Floats, Mask]:
        return self._recognition.subjects.boxes(items)

    def motion(self, items: Ints) -> Floats:
        return self._recognition.subjects.motion(items)

    def heat(self, items: Ints) -> Callable[[int], Floats | None]:
        return self._recognition.subjects.anomaly_maps(items, self._recognition.state)
