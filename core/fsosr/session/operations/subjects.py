"""The close look and the background class, as `session.subjects`."""

from collections.abc import Sequence

import numpy as np

from fsosr.arrays import Floats
from fsosr.errors import UserError
from fsosr.images.region import WHOLE, Region
from fsosr.results import Origin, Status
from fsosr.session.editing.edit import Edit
from fsosr.session.operations.classes import Classes
from fsosr.session.operations.operation import Operations, operation
from fsosr.session.recognising.pass_lines import possible_lines
from fsosr.session.recognising.state import rows_of
from fsosr.session.snapshot import LOOKS, NO_CLASS, PassLine
from fsosr.session.storage.rows import Box, Role

_COSTED_SHARES = 0.01, 0.02, 0.05, 0.1, 0.2
_LARGEST_SHARE = 0.5
_SMALLEST_BOX = 0.002


class Subjects(Operations):
    """Images and classes are given by id, as in a snapshot. Each change is one undoable step."""

    @operation(writes=True)
    def set_look(self, look: str) -> None:
        """Look at `whole` images, look `close` for a small subject in each, or leave the choice on `auto`."""
        if look not in LOOKS:
            raise UserError(f"There is no look called {look!r}; choose one of {', '.join(LOOKS)}.")
        if look != self._project.contents.look:
            self._project.recognition.refuse_if_frozen()
            # A threshold that the user set is on the scale of the other look.
            self._project.decisions.change(
                f"set the look to {look}", settings={"look": look, "threshold": None}
            )

    @operation(writes=True)
    def set_background(self, background: int | str | None) -> None:
        """Name the class that means "nothing here", by its id or its name, or say that there is none."""
        project = self._project
        if isinstance(background, str):
            background = Classes(project).named(background).id
        if background is not None and background not in project.decisions.classes:
            raise UserError("That class is gone; choose another as the background class.")
        if background != project.contents.background:
            project.recognition.refuse_if_frozen()
        setting = NO_CLASS if background is None else int(background)
        project.decisions.change("set the background class", settings={"background": setting})

    @operation(writes=True)
    def set_missed_share(self, share: float) -> None:
        """The most that may be labelled as the background class, as a share of the images with a subject."""
        if not 0 <= share <= _LARGEST_SHARE:
            raise UserError(f"The share to miss is from 0 to {_LARGEST_SHARE}, not {share}; 0.05 means 5%.")
        self._project.decisions.change(
            "set the share to miss", settings={"missed_share": float(share), "flagged_share": None}
        )

    @operation(writes=True)
    def set_flagged_share(self, share: float | None) -> None:
        """Draw the line so that this share of the background class does not pass; None makes it automatic."""
        if share is not None and not 0 <= share <= _LARGEST_SHARE:
            raise UserError(f"The share to flag is from 0 to {_LARGEST_SHARE}, not {share}; 0.1 means 10%.")
        settings = {"flagged_share": None if share is None else float(share), "missed_share": None}
        self._project.decisions.change("set the share to flag", settings=settings)

    @operation(writes=True)
    def set_pass_line(self, line: PassLine) -> None:
        """Move the line to one of `pass_lines`."""
        if line.missed is None:
            self.set_flagged_share(line.flagged)
        else:
            self.set_missed_share(line.missed)

    @operation(writes=False, uses_suggestions=True)
    def pass_lines(self) -> list[PassLine]:
        """Places for the line between the background class and the rest, from the strictest on."""
        recognition = self._project.recognition
        state, ids = recognition.state, recognition.judged_ids()
        filtering = rows_of(state.filtering, ids)
        if state.recogniser is None or np.isnan(filtering.missed).all():
            return []
        is_open = ~self._project.contents.decided[ids]
        return possible_lines(recognition.rule, state.recogniser.support, filtering, is_open)

    @operation(writes=False, uses_suggestions=True)
    def missed_costs(self) -> list[tuple[float, int]]:
        """Some shares to miss, the present one among them, each with how many images it would pass."""
        snapshot, state = self._project.presenter.snapshot(), self._project.recognition.state
        ids = snapshot.ids[snapshot.has(Status.SUGGESTED, Status.UNKNOWN)]
        missed = state.filtering.missed[ids]
        shares = sorted({*_COSTED_SHARES, snapshot.missed_share}) if np.isfinite(missed).any() else []
        return [(share, int(np.count_nonzero(missed <= share))) for share in shares]

    @operation(writes=True)
    def correct_box(self, image: int, box: Sequence[float] | None) -> None:
        """Say where an image's subject is, in fractions of the upright image; None lets it be found again.

        The image is recognised by that crop, and if it is an example, its class is learnt from that.
        """
        project, region = self._project, self._project.catalogue.region(image) or WHOLE
        if project.contents.objects_in(image):
            raise UserError("This image has objects; move, draw or remove their boxes instead.")
        subject = []
        if box is not None:
            if not project.recognition.state.model.space.of_crops:
                raise UserError("The session looks at whole images; set the look to close first.")
            box = Region(*np.clip(np.array(box, float), region[:2] * 2, region[2:] * 2).tolist())
            if not min(box.right - box.left, box.bottom - box.top) >= _SMALLEST_BOX or np.isnan(box).any():
                raise UserError("The box is empty or outside the region that is looked at; draw another.")
            subject = project.catalogue.provide_boxes([(int(image), box)])
        edit = Edit(project.contents)
        for item, stored in edit.boxes_in(image).items():
            if stored.role is Role.SUBJECT:
                edit.put_box(item, None)
        for item in subject:
            edit.put_box(item, Box(Origin.DRAWN, Role.SUBJECT))
        edit.commit("correct a box")

    @operation(writes=False, uses_suggestions=True)
    def heat(self, image: int) -> Floats | None:
        """(height, width) from 0 to 1, over the image's region: where its subject was looked for."""
        return self._project.recognition.anomaly_maps(np.array([image]))(image)
