"""How a retraining went: its curves, its test on held-out labels, and the negatives that it mined."""

from fsgui.window.state.state import State
from fsgui.window.tabs.training.curves import Curves
from fsgui.window.widgets.bars import Bar, Bars
from fsgui.window.widgets.basic import STRETCH, button, column, holding, label, row
from fsgui.window.widgets.live import LivePanel
from fsgui.window.widgets.plot_saving import save_button
from fsgui.window.widgets.theme import theme
from fsgui.window.widgets.tiles import Pictured, Tiles
from fsgui.window.wording import counted
from fsosr.evaluation.quality.report import MEASURES
from fsosr.session.operations.explanations import Explanations
from fsosr.session.reports import Retrained, TunedBackbone

_SHOWN_NEGATIVES = 12
_ABOUT_HEADS = (
    "Retraining finds images that fit none of your classes but might be taken for them, and trains one "
    "detector per class to refuse them."
)
_ABOUT_TUNING = (
    "Retraining tunes the backbone to your classes, and against the images that fit none of them. It takes "
    "over if your examples come from enough scenes to expect a gain, and your held-out labels show no harm."
)
_MEASURE_HEADS = (
    "Right in a hard test",
    "It uses your own answers, and half of them are from no class. The Report takes your answers as they "
    "come, so its figure differs.",
)
_MEASURE_TUNING = (
    "Best class right",
    "Each example is judged while its scene is hidden, and counts as right even if it is flagged as unknown. "
    f"The Report's “{MEASURES['right'].title}” counts a flagged example as wrong, and hides other "
    "scenes together, so the two differ.",
)


class DetailsPanel(LivePanel):
    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._result: Retrained | TunedBackbone | None = None
        self._about = label(role="muted", wrap=True)
        self.curves, self.scores = Curves(), Bars("Accuracy before and after")
        self._save = save_button(state, self.curves, "training")
        self._measure, self.meaning = label(role="section"), label(role="muted", wrap=True)
        self.negatives, self._negatives_title = Tiles(state, _SHOWN_NEGATIVES), label(role="section")
        self.review = button("Show in Review", self._show_in_review, look="quiet")

        self._test = holding(column(self._measure, self.scores, self.meaning, spacing=4))
        self._mined = holding(
            column(row(self._negatives_title, STRETCH, self.review), self.negatives, spacing=4)
        )
        heading = row(label("Details", "heading"), STRETCH, self._save)
        self.setLayout(column(heading, self._about, self.curves, self._test, self._mined))

    def clear(self) -> None:
        self._result = None
        self.curves.clear()
        self.negatives.show_images([])
        self.refresh()

    def show_result(self, result: Retrained | TunedBackbone) -> None:
        self._result = result
        self.state.send(Explanations.thumbnails(result.mined[:_SHOWN_NEGATIVES]), done=self._show_negatives)
        self.refresh()

    def refresh(self) -> None:
        result, colours = self._result, theme().colours
        self._about.setText(_ABOUT_TUNING if self.state.snapshot.advice else _ABOUT_HEADS)
        self._save.setVisible(result is not None)
        self._test.setVisible(result is not None)
        self._mined.setVisible(result is not None and len(result.mined) > 0)
        if result is None:
            return
        if isinstance(result, TunedBackbone):
            old, new, (measure, meaning) = "Before", "After: with the tuned backbone", _MEASURE_TUNING
        else:
            old, new, (measure, meaning) = (
                f"Before: {result.current}",
                "After: icor, retrained",
                _MEASURE_HEADS,
            )
        self._measure.setText(f"{measure}, on held-out labels".upper())
        self.meaning.setText(meaning)
        self.scores.show_bars(
            [Bar(old, result.before, colours.muted), Bar(new, result.after, colours.accent)]
        )
        self._negatives_title.setText(counted(len(result.mined), "mined negative").upper())
        self.review.setVisible(len(self.state.rows(result.mined)) > 0)

    def _show_negatives(self, thumbnails: dict[int, bytes]) -> None:
        self.negatives.show_images(
            [Pictured(image, note="Mined as a negative", jpeg=jpeg) for image, jpeg in thumbnails.items()]
        )

    def _show_in_review(self) -> None:
        assert self._result is not None
        ids = self.state.snapshot.ids[self.state.rows(self._result.mined)]
        self.state.show_images.emit("Mined negatives", ids)
