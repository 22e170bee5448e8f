"""The loop of counting: box a few objects, correct what is proposed, finish the picture, take the next."""

import sys

import numpy as np
from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QComboBox, QSizePolicy, QSlider, QStackedWidget

from fsgui.window.dialogs.class_picker import ClassPicker
from fsgui.window.dialogs.dialog import choose
from fsgui.window.state.state import State
from fsgui.window.tabs.pictures.canvas import Canvas
from fsgui.window.tabs.pictures.overview import Overview, PictureList, counting
from fsgui.window.widgets.basic import STRETCH, ElidedLabel, button, column, holding, label, named, row, tick
from fsgui.window.widgets.live import LivePanel
from fsgui.window.widgets.theme import swatch
from fsgui.window.widgets.zoom_view import ZOOM_STEP
from fsgui.window.wording import counted
from fsosr.arrays import Ints, Mask
from fsosr.images.boxes import LOWEST_SCORE
from fsosr.images.region import Region
from fsosr.session.operations.objects import Objects
from fsosr.session.operations.settings import Settings
from fsosr.session.snapshot import NO_CLASS

Key = Qt.Key
_OWN_KEYS = Key.Key_Delete, Key.Key_Backspace, Key.Key_Space
"""These mean something else wherever else images are labelled."""
_STEPS = 20
"""Of the slider, over the scores from 1 to 0."""
_NEW_CLASS = "New class…"
_KEYS = "Drag or click adds  ·  Right click removes, {}drag many  ·  Wheel zooms, right drag pans"


class PicturesTab(LivePanel):
    """It shows all the pictures, or one of them. The labelling keys act on the selected box."""

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.setAccessibleName("Pictures")
        self.setObjectName("content")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self._listed: tuple[object, PictureList] | None = None
        self._class_name = ""
        self._is_job_said = False
        self._sliding = 0
        self.overview, self.canvas = Overview(state), Canvas(state, self._chosen_class)
        self.overview.opened.connect(self.open)
        self.canvas.drawn.connect(self._draw)
        self.canvas.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.canvas.installEventFilter(self)

        self.totals, self.counts = ElidedLabel("strong"), ElidedLabel("strong")
        self.name, self.progress = ElidedLabel("muted", Qt.TextElideMode.ElideMiddle), ElidedLabel("muted")
        self.next = button("Next to finish", self.open_next, tip="The picture that would teach the most")
        self.finish = button("", self.toggle_finished, look="primary")
        self.classes = named(QComboBox(), "Class of new boxes")
        self.classes.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.classes.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.classes.activated.connect(self._choose_class)
        self.finds = tick("Propose boxes", "Have the detector find the other objects")
        self.finds.clicked.connect(lambda on: state.send(Objects.find(on)).ended.connect(self.refresh))
        self.slider = named(QSlider(Qt.Orientation.Horizontal), "Fewer or more proposals")
        self.slider.setRange(1, round(_STEPS * (1 - LOWEST_SCORE)))
        self.slider.setFixedWidth(120)
        self.slider.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        # A drag is then one step to undo, and not one for each position that it passes.
        self._slid = QTimer(self, singleShot=True, interval=250)
        self._slid.timeout.connect(self._set_least_score)
        self.slider.actionTriggered.connect(lambda _: self._slid.start())
        self._amount = holding(row(label("Fewer", "muted"), self.slider, label("More", "muted"), spacing=6))

        back = button("All pictures", self.show_all, "grid", look="quiet", tip="Esc")
        steps = [
            button(sign, lambda by=by: self.step(by), look="quiet", tip=tip)  # type: ignore[misc]
            for sign, by, tip in (("‹", -1, "Previous picture"), ("›", 1, "Next picture"))
        ]
        keys = ElidedLabel("muted")
        keys.setText(_KEYS.format("⌘ " if sys.platform == "darwin" else "Ctrl+"))
        keys.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        # The hint takes only the room that the counts leave.
        keys.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        heading = row(back, *steps, self.name, STRETCH, label("Draw as", "muted"), self.classes, self.finish)
        footer = row(self.counts, keys)
        footer.setStretchFactor(keys, 1)
        single = column(heading, self.canvas, footer)
        single.setStretchFactor(self.canvas, 1)
        self._pages = QStackedWidget()
        self._pages.addWidget(holding(column(self.totals, self.overview)))
        self._pages.addWidget(holding(single))
        finding = row(self.finds, self._amount, self.progress, STRETCH, self.next, spacing=12)
        self.setLayout(column(self._pages, finding, margin=12))
        self.setFocusProxy(self.overview)

    @property
    def pictures(self) -> PictureList:
        version = self.state.files.files_revision, self.state.snapshot.folders
        if self._listed is None or self._listed[0] != version:
            self._listed = version, PictureList.of(self.state)
        return self._listed[1]

    @property
    def place(self) -> int | None:
        """That of the open picture among all."""
        places = np.flatnonzero(self.pictures.ids == self.canvas.picture_id)
        return int(places[0]) if self._pages.currentIndex() and len(places) else None

    def refresh(self) -> None:
        state, finding = self.state, self.state.snapshot.finding
        finished = state.snapshot.finished[self.pictures.rows]
        self.overview.show_pictures(self.pictures)
        if (place := self.place) is None:
            self._turn(to_picture=False)
            is_listed = np.isin(state.files.image, self.pictures.ids)
            share = f"{int(finished.sum()):,} of {counted(len(finished), 'picture')} finished"
            self.totals.setText(f"{self._tally(is_listed)}  ·  {share}")
        else:
            self._show_picture(place, bool(finished[place]))
        self.finds.setChecked(finding.is_on)
        self.finds.setVisible(bool(state.files.is_object.any()))
        self._amount.setVisible(finding.is_on)
        if not (self._sliding or self._slid.isActive() or self.slider.isSliderDown()):
            self.slider.setValue(round(_STEPS * (1 - finding.least_score)))
        self.progress.setText(f"Searching {counted(finding.waiting, 'picture')}…" * bool(finding.waiting))
        self.next.setVisible(bool(finished.any() and not finished.all()))

    def open(self, picture: int) -> None:
        self._turn(to_picture=True)
        self.state.selection.clear()
        self.canvas.open(picture)
        self.state.send(Objects.look_at(picture))
        self.overview.go_to(self.place or 0)
        self.refresh()

    def open_next(self, besides: int | None = None) -> None:
        """The picture that the detector would learn most from, or else the next that is not finished."""
        ids, best = self.pictures.ids, self.state.snapshot.finding.next_image
        is_open = ~self.state.snapshot.finished[self.pictures.rows] & (ids != besides)
        if best in ids[is_open] and best is not None:
            self.open(best)
        elif is_open.any():
            order = np.roll(np.arange(len(ids)), -(self.place or 0))
            self.open(int(ids[order[is_open[order]][0]]))
        else:
            self.show_all()

    def step(self, by: int) -> None:
        if (place := self.place) is not None and 0 <= place + by < len(self.pictures.ids):
            self.open(int(self.pictures.ids[place + by]))

    def show_all(self) -> None:
        self.state.selection.clear()
        self._turn(to_picture=False)
        self.refresh()

    def toggle_finished(self) -> None:
        """The boxes on screen are kept, and their classes accepted. Then the next picture is opened."""
        state, picture = self.state, self.canvas.picture_id
        if (place := self.place) is None or picture is None:
            return
        if state.snapshot.finished[self.pictures.rows[place]]:
            state.send(Objects.finish([picture], False))
            return
        self._say_job()
        name, shown = state.files.relative[self.pictures.rows[place]], self.canvas.suggestions
        amber = [id_ for id_, class_name in shown.items() if not class_name]
        classes = [info.name for info in state.snapshot.classes if info.id != state.snapshot.background]

        def finish(named: dict[int, str]) -> None:
            sentence = f"Finished {name}."
            if amber and not named:
                sentence += f" Label its {counted(len(amber), 'amber box')} before you export boxes."
            call = Objects.finish_as_shown(picture, shown | named)
            state.send(call, lambda _: self._go_on(picture, sentence))

        if amber and len(classes) == 1:
            question = f"{counted(len(amber), 'amber box')} without a class"
            detail = "A box without a class is counted as unknown, and keeps its picture out of box files."
            answers = {
                f"Accept as “{classes[0]}”": lambda: finish(dict.fromkeys(amber, classes[0])),
                "Leave without a class": lambda: finish({}),
            }
            choose(self, question, detail, answers)
        else:
            finish({})

    def highlighted(self) -> Ints:
        ids = self.state.selection.ids
        return ids[np.isin(ids, self.canvas.ids if self.place is not None else [])]

    def reveal_selection(self) -> None:
        ids, current = self.state.selection.ids, self.state.selection.current
        if (picture := self.state.whole_image(current)) is not None:
            self.open(picture)
            self.state.selection.set(ids, current)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QKeyEvent) or event.modifiers() & ~Qt.KeyboardModifier.KeypadModifier:
            return False
        if event.type() == QEvent.Type.ShortcutOverride and event.key() in _OWN_KEYS:
            event.accept()
            return True
        return event.type() == QEvent.Type.KeyPress and self._press(event)

    def _press(self, event: QKeyEvent) -> bool:
        match event.key():
            # A key held down must not remove boxes or finish pictures that nobody has seen.
            case key if key in _OWN_KEYS and event.isAutoRepeat():
                pass
            case Key.Key_Delete | Key.Key_Backspace:
                self.canvas.remove(self.highlighted().tolist())
            case Key.Key_Space:
                self.toggle_finished()
            case Key.Key_Left | Key.Key_Right:
                self.step(1 if event.key() == Key.Key_Right else -1)
            case Key.Key_Up | Key.Key_Down if ids_here := self.canvas.ids:
                at = self.canvas.editor.current
                at = 0 if at is None else at + (1 if event.key() == Key.Key_Down else -1)
                self.state.selection.set([ids_here[at % len(ids_here)]])
            case Key.Key_Plus | Key.Key_Equal | Key.Key_Minus:
                self.canvas.zoom_by(1 / ZOOM_STEP if event.key() == Key.Key_Minus else ZOOM_STEP)
            case Key.Key_Escape if not self.state.selection:
                self.show_all()
            case _:
                return False
        return True

    def _turn(self, to_picture: bool) -> None:
        if self._pages.currentIndex() != to_picture:
            self._pages.setCurrentIndex(to_picture)
            self.setFocusProxy(self.canvas if to_picture else self.overview)
            self.setFocus()

    def _show_picture(self, place: int, is_finished: bool) -> None:
        state, pictures = self.state, self.pictures
        self.canvas.refresh()
        name = state.files.relative[pictures.rows[place]]
        self.name.setText(f"{place + 1:,} of {len(pictures.ids):,}  ·  {name}")
        self.counts.setText(self._tally(state.files.image == pictures.ids[place]))
        self.finish.setText("Finished: reopen" if is_finished else "Finish (Space)")
        self.finish.setToolTip("" if is_finished else "Say that every object has a box, and go on")
        self.finish.setAccessibleName(self.finish.text())
        self._list_classes()

    def _tally(self, rows: Mask) -> str:
        state = self.state
        labels, counts = np.unique(state.snapshot.label[rows & counting(state)], return_counts=True)
        parts = [
            f"{count:,} {state.classes[id_].name if id_ != NO_CLASS else 'without a class'}"
            for count, id_ in sorted(zip(counts.tolist(), labels.tolist(), strict=True), reverse=True)
        ]
        total = counted(int(counts.sum()), "object")
        return f"{total}: {', '.join(parts)}" if parts else total

    def _go_on(self, picture: int, sentence: str) -> None:
        self.state.notice.emit(sentence)
        if self.place is not None and self.canvas.picture_id == picture:
            self.open_next(besides=picture)

    # Drawing

    def _chosen_class(self) -> int | None:
        return next((info.id for info in self.state.classes.values() if info.name == self._class_name), None)

    def _list_classes(self) -> None:
        """One that was just named is listed before its first box creates it. One that is gone is dropped."""
        snapshot = self.state.snapshot
        colours = {info.name: info.colour for info in snapshot.classes if info.id != snapshot.background}
        is_new = self.classes.itemData(self.classes.findText(self._class_name)) is None
        if self._class_name not in colours and not (self._class_name and is_new):
            self._class_name = next(iter(colours), "")
        wanted = [*(colours | {self._class_name: colours.get(self._class_name)}).items(), (_NEW_CLASS, None)]
        wanted = [(name, colour) for name, colour in wanted if name]
        if wanted != [
            (self.classes.itemText(at), self.classes.itemData(at)) for at in range(self.classes.count())
        ]:
            self.classes.clear()
            for name, colour in wanted:
                self.classes.addItem(name, colour)
                if colour:
                    self.classes.setItemIcon(self.classes.count() - 1, swatch(colour))
        self.classes.setCurrentIndex(max(self.classes.findText(self._class_name), 0))

    def _choose_class(self, index: int) -> None:
        if index == self.classes.count() - 1:
            self._ask_class("Draw boxes as")
        else:
            self._class_name = self.classes.itemText(index)
        self._list_classes()

    def _ask_class(self, title: str) -> ClassPicker:
        def take(name: str) -> None:
            self._class_name = name
            self._list_classes()

        picker = ClassPicker(self, title, self.state.snapshot.classes)
        picker.picked.connect(take)
        picker.pop_up()
        return picker

    def _draw(self, box: Region) -> None:
        if not self._class_name:
            self._ask_class("What is in the box?").picked.connect(lambda _: self._draw(box))
        elif (picture := self.canvas.picture_id) is not None:
            self._say_job()
            call = Objects.draw(picture, box, self._class_name)
            self.state.send(call, lambda item: self._select(item, picture))

    def _select(self, item: int, picture: int) -> None:
        if self.place is not None and self.state.whole_image(item) == picture == self.canvas.picture_id:
            self.state.selection.set([item])

    def _say_job(self) -> None:
        """Working here settles a job that was only guessed, and so asks for proposals."""
        if not (self._is_job_said or self.state.snapshot.frozen):
            self._is_job_said = True
            self.state.send(Settings.set_job(self.state.snapshot.job))

    def _set_least_score(self) -> None:
        def answered() -> None:
            self._sliding -= 1

        self._sliding += 1
        score = round(1 - self.slider.value() / _STEPS, 2)
        self.state.send(Objects.set_least_score(score)).ended.connect(answered)
