"""Keeping the session current: its files, its features, its model and its suggestions."""

from fsosr.arrays import Ints
from fsosr.errors import UserError
from fsosr.progress import Steps, hand_over
from fsosr.session.operations.operation import Operations, operation
from fsosr.session.recognising.state import Mode
from fsosr.session.storage.places import PathName


class Upkeep(Operations):
    @operation(writes=False)
    def refresh(self) -> Steps[None]:
        """Have the suggestions follow the latest labels, with the model that there is."""
        return self._project.recognition.refresh()

    @operation(writes=False)
    def check_files(self) -> Steps[None]:
        """Note the files that went, came back or changed."""
        return self._project.checks.check(self._project.recognition.needs.requests())

    @operation(writes=False)
    def catch_up(self) -> Steps[None]:
        """Check the files if that was not done since opening, then make the features and crops that lack."""
        return self._project.passes.catch_up()

    @operation(writes=False)
    def provide(self, items: Ints, patches: bool = False) -> Steps[None]:
        """Make what the cache lacks of the features that the recogniser works on, for any items."""
        return self._project.passes.provide(items, patches)

    @operation(writes=False)
    def fit(self) -> Steps[None]:
        """Fit the chosen method, if that is due. The present model answers meanwhile."""
        recognition = self._project.recognition
        # Before the first recogniser, this would embed every image with a model that is about to be replaced.
        if recognition.state.recogniser:
            yield from recognition.refresh()
        space, present = recognition.needs.wanted_space(), recognition.state.model
        if recognition.learns and (job := recognition.recipe.fit(space, present)):
            recognition.offer((yield from hand_over(job)))
        yield from recognition.refresh()

    @operation(writes=False)
    def settle(self) -> Steps[None]:
        """Finish all that is pending."""
        # Planning a fit is when the cache is asked afresh, and it may turn out to have lost something.
        for _ in range(2):
            yield from Upkeep.catch_up().steps(self._project)
            yield from Upkeep.fit().steps(self._project)
            if not self._project.passes.behind():
                return

    @operation(writes=False)
    def hold(self, only: PathName | None = None) -> Steps[str]:
        """Apply the saved recogniser, unchanged, to whatever is scanned from now until closing.

        If `only` one folder's results are wanted, the session's other images are not read or judged.
        Returns a sentence if there is something that it has not learnt, and else "".
        """
        project, remark = self._project, (yield from self._hold())
        project.contents.focus_on(None if only is None else project.catalogue.resolve(only))
        project.checks.note_checked(project.contents.folders_out_of_focus)
        return remark

    def _hold(self) -> Steps[str]:
        recognition = self._project.recognition
        yield from self._project.passes.finding.learn()
        if recognition.mode is Mode.LIVE and not recognition.is_finished():
            yield from Upkeep.settle().steps(self._project)
        if recognition.state.recogniser is None:
            raise UserError("This session has no recogniser to apply; give it some examples first.")
        classes = self._project.decisions.classes
        unlearnt = ", ".join(f"“{classes[id_].name}”" for id_ in recognition.unlearnt_classes().tolist())
        if recognition.mode is Mode.FROZEN:
            return unlearnt and f"The recogniser was frozen before it had learnt {unlearnt}."
        if unlearnt:
            raise UserError(
                f"The saved recogniser has not learnt {unlearnt}, and the examples are not at hand; "
                "open the session once where its images are, or relink them."
            )
        recognition.hold()
        self._project.contents.proposals.hold()
        if recognition.state.stranded and not recognition.is_finished():
            return "The saved recogniser lacks the latest labels, whose images are not at hand."
        if cut := next((folder for folder in self._project.catalogue.folders if folder.unfinished), None):
            return f"The recogniser has learnt from only part of {cut.path}; finish that scan in the session."
        return ""
