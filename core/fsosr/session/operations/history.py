"""Undoing and redoing changes to labels, classes and settings, and keeping a copy of the session."""

from pathlib import Path

from fsosr.session.operations.operation import Operations, operation
from fsosr.session.storage.places import PathName


class History(Operations):
    @operation(writes=True, repeatable=False)
    def undo(self) -> bool:
        """Undo the last change to labels, classes or settings; False if there is none."""
        return self._project.decisions.undo()

    @operation(writes=True, repeatable=False)
    def redo(self) -> bool:
        return self._project.decisions.redo()

    @operation(writes=True, repeatable=False, uses_suggestions=True)
    def save_copy(self, path: PathName) -> None:
        """Write a copy of the session as it is now to a new file."""
        self._project.database.save_copy(Path(path))
