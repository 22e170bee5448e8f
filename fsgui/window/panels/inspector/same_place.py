"""A part's most suspect place, beside the same place on the good part that is most like it."""

from fsgui.window.state.jobs import has_pass_line
from fsgui.window.state.state import State
from fsgui.window.widgets.basic import column
from fsgui.window.widgets.live import LivePanel, Question, examples_version
from fsgui.window.widgets.tiles import Pictured, Tiles
from fsosr.session.explaining.values import Candidate
from fsosr.session.operations.explanations import Explanations


class SamePlacePanel(LivePanel):
    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._asked_for: int | None = None
        self._nearest_good: tuple[int | None, list[int]] = None, []
        self._question = Question(self, self._take)
        self.pair = Tiles(state, 2)
        self.setLayout(column(self.pair))

    def refresh(self) -> None:
        state, snapshot, image = self.state, self.state.snapshot, self.state.selection.current
        at = state.row(image)
        if (
            image is None
            or at is None
            or not has_pass_line(snapshot)
            or not (place := state.subject_crop(at))
        ):
            self.pair.show_images([])
            return
        if not self._question.task:
            self._asked_for = image
            self._question.ask(
                Explanations.candidates(image, snapshot.background), examples_version(snapshot)
            )
        pair = [Pictured(image, "Most suspect place", part=place)]
        answered_for, examples = self._nearest_good
        good = next((each for each in examples if each != image), None) if answered_for == image else None
        if good is not None and (good_row := state.row(good)) is not None:
            same = state.subject_crop(good_row, like=at)
            pair.append(Pictured(good, "On a good part", note="The most similar good part", part=same))
        self.pair.show_images(pair)

    def _take(self, candidates: list[Candidate]) -> None:
        good = (each for each in candidates if each.class_id == self.state.snapshot.background)
        self._nearest_good = self._asked_for, [example for each in good for example in each.examples.tolist()]
