"""Drawing, moving and removing a box, whether it is an object or the subject of a picture."""

import numpy as np

from fsgui.window.actions.labelling import LabelActions
from fsgui.window.state.link import EngineTask
from fsgui.window.state.state import State
from fsgui.window.wording import counted
from fsosr.images.region import Region
from fsosr.session.operations.objects import Objects
from fsosr.session.operations.subjects import Subjects


class BoxActions:
    def __init__(self, state: State, labelling: LabelActions) -> None:
        self._state, self._labelling = state, labelling

    def draws_subject(self, picture: int | None) -> bool:
        """Whether a new box is the subject. It is under the close look, unless the picture has objects."""
        files = self._state.files
        return self._state.snapshot.look.close and not files.is_object[files.image == picture].any()

    def draw(self, picture: int, box: Region) -> EngineTask:
        if self.draws_subject(picture):
            return self._state.send(Subjects.correct_box(picture, box))
        return self._state.send(Objects.draw(picture, box))

    def move(self, item: int, box: Region) -> EngineTask:
        if self._state.box(item):
            return self._state.send(Objects.move(item, box))
        return self._state.send(Subjects.correct_box(item, box))

    def remove(self) -> None:
        """Remove the selected objects. Removing a corrected subject lets the recogniser find it again."""
        state, rows = self._state, self._state.rows(self._labelling.chosen())
        is_object = state.files.is_object[rows]
        objects = state.files.ids[rows[is_object]]
        corrected = state.files.ids[rows[~is_object & state.snapshot.box_corrected[rows]]]
        if len(objects):
            self._labelling.announce(objects, None)
            state.send(Objects.remove(objects))
        for picture in corrected.tolist():
            state.send(Subjects.correct_box(picture, None))
        if len(rows) and not len(objects) + len(corrected):
            state.notice.emit("Only an object, or a subject's box that you have corrected, can be removed.")

    def finish(self) -> None:
        """Say that the selected items' pictures have all their boxes. If they all do, take that back."""
        state, chosen = self._state, self._labelling.chosen()
        if len(rows := state.rows(chosen)):
            finished = not state.snapshot.finished[rows].all()
            pictures = counted(len(np.unique(state.files.image[rows])), "picture")
            sentence = (
                f"Marked {pictures} as {'finished: every object has a box' if finished else 'not finished'}."
            )
            state.send(Objects.finish(chosen, finished), lambda _: state.notice.emit(sentence))

    def keep_subject(self) -> None:
        state, chosen = self._state, self._labelling.chosen()
        if state.selection.current not in chosen or (row := state.row(state.selection.current)) is None:
            return
        if state.files.is_object[row] or not (box := state.subject_box(row)):
            state.notice.emit("No subject was found in this image; use Label ▸ Edit boxes.")
        else:
            state.send(Objects.draw(int(state.files.ids[row]), box))
