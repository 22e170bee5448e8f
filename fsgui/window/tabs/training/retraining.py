"""Adaptive retraining: start it, watch it, and keep or roll back what it gives."""

from pathlib import Path

from PySide6.QtGui import QPixmap

from fsgui.window.dialogs import places
from fsgui.window.state.state import State
from fsgui.window.tabs.training.curves import Curves
from fsgui.window.widgets.bars import Bar, Bars
from fsgui.window.widgets.basic import STRETCH, button, column, holding, label, row
from fsgui.window.widgets.live import RunPanel
from fsgui.window.widgets.plot_saving import save_button
from fsgui.window.widgets.theme import theme
from fsgui.window.widgets.tiles import Pictured, Tiles
from fsgui.window.wording import counted
from fsosr.session.operations.explanations import Explanations
from fsosr.session.operations.retraining import Retraining
from fsosr.session.reports import Retrained, TunedBackbone
from fsosr.session.snapshot import Snapshot

_SHOWN_NEGATIVES = 12
_ABOUT = (
    "Finds images that fit none of your classes but might be taken for them, and trains one detector per "
    "class to refuse them. You can go on labelling meanwhile."
)
_ABOUT_TUNING = (
    "Tunes the backbone to your classes, and against the images that fit none of them. It takes over only if "
    "it is better on labels that it never saw. You can go on labelling meanwhile."
)
_MEASURE_TUNING = (
    "The share of your own examples that get the right class while their scene is hidden from both the "
    "tuning and the recogniser. It compares the models; a spot check says how right your labels are."
)
_MEASURE = (
    "The share that is right in a hard test: your own answers, half of them from no class. It compares the "
    "models; a spot check says how right your labels are."
)


class RetrainingPanel(RunPanel):
    def __init__(self, state: State) -> None:
        super().__init__(state, "Retrain", lambda: self._retrain(None))
        self.result: Retrained | TunedBackbone | None = None
        self._adopted = False
        self.with_folder = button(
            "With negatives…",
            self._choose_folder,
            "folder",
            tip="Also mine a folder that holds none of your classes",
        )
        self.curves = Curves()
        self.scores = Bars("Accuracy before and after")
        self.advice = label(wrap=True)
        self._about, self._measure = label(role="muted", wrap=True), label(role="muted", wrap=True)
        self.verdict = label(wrap=True)
        self.adopt = button("Use the new model", self._adopt, look="primary")
        self.adopt_anyway = button("Use it anyway", self._adopt)
        self.roll_back = button(
            "Roll back", self._roll_back, tip="Go back to the model from before retraining"
        )
        self.negatives = Tiles(state, _SHOWN_NEGATIVES)
        self._negatives_title = label(role="section")
        self.review = button("Show in Review", self._show_in_review, look="quiet")

        self._save = save_button(state, self.curves, "training")
        self._outcome = holding(
            column(
                label("ACCURACY ON HELD-OUT LABELS", "section"),
                self.scores,
                self._measure,
                spacing=4,
            )
        )
        self._mined = holding(
            column(row(self._negatives_title, STRETCH, self.review), self.negatives, spacing=4)
        )
        heading = row(
            label("Adaptive retraining", "heading"),
            STRETCH,
            self._save,
            self.with_folder,
            self.cancel,
            self.start,
        )
        decision = row(self.verdict, self.adopt, self.adopt_anyway, self.roll_back)
        decision.setStretch(0, 1)
        self.setLayout(
            column(
                heading,
                self._about,
                self.advice,
                self.progress,
                self.curves,
                self._outcome,
                decision,
                self._mined,
            )
        )

    def refresh(self) -> None:
        super().refresh()
        snapshot, result, colours = self.state.snapshot, self.result, theme().colours
        in_use = self._adopted and snapshot.retrained
        self._about.setText(_ABOUT_TUNING if snapshot.advice else _ABOUT)
        self.advice.setText(snapshot.advice.reason if snapshot.advice else "")
        self.advice.setVisible(bool(snapshot.advice) and not (self.task or result or self.obstacle()))
        self.with_folder.setVisible(self.task is None)
        self.with_folder.setEnabled(self.start.isEnabled())
        self._save.setVisible(result is not None)
        self._outcome.setVisible(result is not None)
        self._mined.setVisible(result is not None and len(result.mined) > 0)
        advisable = result is not None and _is_advisable(result)
        self.adopt.setVisible(advisable and not in_use)
        self.adopt_anyway.setVisible(result is not None and not advisable and not in_use)
        self.roll_back.setVisible(snapshot.retrained)
        self.verdict.setVisible(result is not None or snapshot.retrained)
        usage = _usage(snapshot, "The new model" if result else "A retrained model")
        self.verdict.setText(f"{_verdict(result)} {usage * in_use}".rstrip() if result else usage)
        if result:
            if isinstance(result, TunedBackbone):
                old, new, measure = "Before", "After: with the tuned backbone", _MEASURE_TUNING
            else:
                old, new, measure = f"Before: {result.current}", "After: icor, retrained", _MEASURE
            self._measure.setText(measure)
            self.scores.show_bars(
                [Bar(old, result.before, colours.muted), Bar(new, result.after, colours.accent)]
            )
            self._negatives_title.setText(counted(len(result.mined), "mined negative").upper())
            self.review.setVisible(len(self.state.rows(result.mined)) > 0)

    def obstacle(self) -> str:
        if self.state.snapshot.frozen:
            return "The recogniser is frozen. Unfreeze it to retrain."
        return super().obstacle()

    def _choose_folder(self) -> None:
        if folder := places.choose_folder(self, "Choose a folder that holds none of your classes"):
            self._retrain(folder)

    def _retrain(self, negatives: Path | None) -> None:
        self.result, self._adopted = None, False
        self.curves.clear()
        self.negatives.show_images([])
        task = self.state.send(Retraining.retrain(negatives), done=self._take, title="Retraining")
        task.advanced.connect(self.curves.add)
        self.follow(task)
        # Tuning reports all its stages on one scale.
        task.steady = self.state.snapshot.advice is not None

    def _take(self, result: Retrained | TunedBackbone) -> None:
        self.result = result
        self.state.send(Retraining.offer(result), done=self._offered)
        self.state.send(Explanations.thumbnails(result.mined[:_SHOWN_NEGATIVES]), done=self._show_negatives)

    def _offered(self, took_over: bool) -> None:
        self._adopted = took_over
        if not self.isVisible():
            outcome = "the new model took over" if took_over else "see the Training tab to decide"
            self.state.notice.emit(f"Retraining is done; {outcome}.")
        self.refresh()

    def _show_negatives(self, thumbnails: dict[int, bytes]) -> None:
        images = []
        for image, jpeg in thumbnails.items():
            picture = QPixmap()
            picture.loadFromData(jpeg)
            images.append(Pictured(image, note="Mined as a negative", picture=picture))
        self.negatives.show_images(images)

    def _adopt(self) -> None:
        assert self.result is not None
        self.state.send(Retraining.adopt(self.result), done=lambda _: self._set_adopted(True))

    def _roll_back(self) -> None:
        self.state.send(Retraining.roll_back(), done=lambda _: self._set_adopted(False))

    def _set_adopted(self, adopted: bool) -> None:
        self._adopted = adopted
        self.refresh()

    def _show_in_review(self) -> None:
        assert self.result is not None
        self.state.show_images.emit(
            "Mined negatives", self.state.snapshot.ids[self.state.rows(self.result.mined)]
        )


def _is_advisable(result: Retrained | TunedBackbone) -> bool:
    if isinstance(result, TunedBackbone):
        return result.takes_over
    return bool(result.mined) and result.after >= result.before


def _usage(snapshot: Snapshot, model: str) -> str:
    if snapshot.advice and snapshot.behind:
        return f"{model} is reading the images; the present results stay until it is done."
    return f"{model} is now in use."


def _verdict(result: Retrained | TunedBackbone) -> str:
    if isinstance(result, TunedBackbone):
        return str(result)
    points = round(100 * result.after) - round(100 * result.before)
    change = (
        f"{counted(abs(points), 'point')} {'better' if points > 0 else 'worse'}"
        if points
        else "about as good"
    )
    sentence = f"If half of the folder fitted no class, the new model would be {change}."
    if not result.mined:
        sentence = f"No novel image was found to learn from, so there is little reason to switch. {sentence}"
    return sentence
