"""The user's choices about how a session recognises. Each is one undoable step."""

from pathlib import Path

import numpy as np

from fsosr.errors import UserError
from fsosr.features.backbones import DEFAULT_BACKBONE
from fsosr.features.choice import choose_backbone
from fsosr.features.second import THOROUGH
from fsosr.features.trained import is_checkpoint, read_record
from fsosr.jobs import AUTO, JOBS, JobState
from fsosr.methods.method import classes_in
from fsosr.methods.registry import METHODS, create_method
from fsosr.progress import Steps, in_steps
from fsosr.session.operations.operation import Operations, operation
from fsosr.session.operations.upkeep import Upkeep
from fsosr.session.operations.words import Words
from fsosr.session.recognising.state import Mode
from fsosr.session.storage.job import job_state


class Settings(Operations):
    @operation(writes=False)
    def job(self) -> JobState:
        """The session's job, with a sentence that says why it has that one."""
        return job_state(self._project.decisions)

    @operation(writes=True)
    def set_job(self, job: str) -> None:
        """Say that the job is `images`, `cameras`, `parts` or `objects`, or have it guessed with `auto`."""
        if job != AUTO and job not in JOBS:
            raise UserError(f"There is no job called {job!r}; choose one of {', '.join([AUTO, *JOBS])}.")
        if job != self.job().choice:
            self._project.recognition.refuse_if_frozen()
            self._project.decisions.change(
                f"set the job to {job}", settings={"job": None if job == AUTO else job}
            )

    @operation(writes=True)
    def use_method(self, name: str) -> None:
        """Switch the method. The present results stay in use until it is fitted."""
        if name not in METHODS:
            raise UserError(f"There is no method called {name!r}; choose one of {', '.join(METHODS)}.")
        recognition = self._project.recognition
        if name != recognition.recipe.name:
            recognition.refuse_if_frozen()
            if create_method(name).needs_patches:
                self._refuse_if_examples_are_gone(name)
            # A threshold that the user set is on the old method's scale.
            self._project.decisions.change(
                f"use the method {name}", settings={"method": name, "threshold": None}
            )

    @operation(writes=True)
    def use_backbone(self, name: str) -> Steps[None]:
        """Switch to a preset, a timm model or local weights, once they have loaded. The labels stay."""
        project, recipe, second = self._project, self._project.recognition.recipe, name == THOROUGH
        title = f"use the backbone {Path(name).name}"
        name = name if second else choose_backbone(name).path or name
        if name != project.features.locate(recipe.preset):
            name = DEFAULT_BACKBONE if second else name
            project.recognition.refuse_if_frozen()
            yield from in_steps("Loading the backbone", project.features.extractor(name).prepare)
            settings: dict[str, object] = {"backbone": name, "threshold": None}
            if second:
                yield from Words(project).prepare()
            if second != recipe.has_second:
                settings["second"] = second
            if is_checkpoint(Path(name)) and (method := read_record(Path(name)).method) in METHODS:
                settings["method"] = method
            project.decisions.change(title, settings=settings)

    @operation(writes=True)
    def set_threshold(self, value: float | None) -> None:
        """Call an image unknown above this unknown score, or let the recogniser choose again with None."""
        if value is not None and not 0 <= value <= 1:
            raise UserError(f"A threshold is from 0 to 1, not {value}.")
        settings: dict[str, object] = {"threshold": None if value is None else float(value)}
        if value is not None:
            state = self._project.recognition.state
            settings["threshold_of_crops"] = state.model.space.of_crops if state.recogniser else None
        self._project.decisions.change("set the threshold", settings=settings)

    @operation(writes=True)
    def set_closed_set(self, closed: bool = True) -> None:
        """Say that every class has examples, so that no image is flagged as unknown; or take that back."""
        title = "say that these are all the classes" if closed else "look for unknown images again"
        self._project.decisions.change(title, settings={"closed_set": bool(closed) or None})

    @operation(writes=True)
    def freeze(self, frozen: bool = True) -> Steps[None]:
        """Stop the recogniser learning, so that new images and labels change no suggestion. False resumes."""
        recognition, decisions = self._project.recognition, self._project.decisions
        if not frozen:
            decisions.change("unfreeze", settings={"frozen": None})
        elif recognition.mode is not Mode.FROZEN:
            passes = self._project.passes
            is_behind = (
                passes.finding.behind() or passes.close_look.behind() or recognition.needs.joins_second
            )
            if is_behind or recognition.needs.wanted_space() != recognition.state.model.space:
                yield from Upkeep.settle().steps(self._project)
            yield from recognition.refresh()
            if recognition.state.recogniser is None:
                raise UserError("There is no recogniser to freeze yet; add some examples first.")
            if recognition.state.model.name != recognition.recipe.name:
                raise UserError("The method is still being fitted; freeze it once that is done.")
            name = yield from recognition.freeze()
            passes.finding.freeze(name)
            decisions.change("freeze", settings={"frozen": name})

    def _refuse_if_examples_are_gone(self, method: str) -> None:
        """A method that has to read the examples again would drop a class that has no file left."""
        project, labels = self._project, self._project.contents.labels()
        cached = (
            project.features.cached(project.recognition.needs.request(patches)) for patches in (False, True)
        )
        now, then = (classes_in(labels[each]) for each in cached)
        for class_id in np.setdiff1d(now, then).tolist():
            if not any(
                path.is_file() for path in project.catalogue.paths(np.flatnonzero(labels == class_id))
            ):
                raise UserError(
                    f"{method} has to read the examples of “{project.decisions.classes[class_id].name}” "
                    "again, and their files are missing; relink them or add another example first."
                )
