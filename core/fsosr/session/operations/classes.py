"""Adding, renaming, recolouring, merging and deleting classes."""

import re
from typing import Any

from fsosr.errors import UserError
from fsosr.session.editing.classes import BOX_CLASSES, SUPPORT_CLASSES, ClassNames
from fsosr.session.editing.edit import Edit
from fsosr.session.operations.operation import Operations, operation
from fsosr.session.recognising.state import Mode
from fsosr.session.snapshot import ClassInfo
from fsosr.session.storage.survey import people_setting


class Classes(Operations):
    """A session's classes, by name. Each change is one undoable step."""

    def names(self) -> list[str]:
        """The names of all the classes."""
        return [info.name for info in self._project.decisions.classes.values()]

    def find(self, name: str) -> ClassInfo | None:
        return ClassNames(self._project.decisions).find(name)

    @operation(writes=True, repeatable=False)
    def add(self, name: str) -> None:
        """Add a class that has no examples yet."""
        self._refuse_taken(name)
        classes = ClassNames(self._project.decisions)
        classes.provide(name)
        self._project.decisions.change(f"add class {name}", classes.changed)

    @operation(writes=True, repeatable=False)
    def rename(self, name: str, new_name: str) -> None:
        """Give a class a name that no other has."""
        info = self.named(name)
        if self.find(new_name) != info:
            self._refuse_taken(new_name)
        contents, renamed = self._project.contents, info._replace(name=new_name.strip())
        # The job may have taken it for the background or for people by its name alone.
        settings = self._as_people(info, True) if info.id in contents.people else {}
        settings |= {"background": info.id} if contents.background == info.id else {}
        self._project.decisions.change(f"rename {name}", {info.id: renamed}, settings)

    @operation(writes=True)
    def describe(self, name: str, description: str) -> None:
        """Say in a few words what a class looks like, for the second network; or take that back with ""."""
        info = self.named(name)._replace(description=description.strip())
        self._project.decisions.change(f"describe {name}", classes={info.id: info})

    @operation(writes=True)
    def recolour(self, name: str, colour: str) -> None:
        """Give a class a colour, written as #rrggbb."""
        if not re.fullmatch("#[0-9a-fA-F]{6}", colour):
            raise UserError(f"{colour!r} is not a colour; write it as #rrggbb.")
        info = self.named(name)
        self._project.decisions.change(
            f"recolour {name}", classes={info.id: info._replace(colour=colour.lower())}
        )

    @operation(writes=True)
    def mark_people(self, name: str, are_people: bool = True) -> None:
        """Say whether a class shows people, whose pictures are blurred and are not passed on unasked."""
        title = f"mark {name} as {'people' if are_people else 'not people'}"
        self._project.decisions.change(title, settings=self._as_people(self.named(name), are_people))

    @operation(writes=True, repeatable=False)
    def merge(self, name: str, into: str) -> None:
        """Give all of one class's images to another, and remove it."""
        source, target = self.named(name), self.named(into)
        if source == target:
            raise UserError("A class cannot be merged into itself; choose another one.")
        edit = self._without(source, target.id)
        for setting in (SUPPORT_CLASSES, BOX_CLASSES):
            went_to = self._project.decisions.setting(setting, {})
            edit.settings[setting] = {
                key: target.id if id_ == source.id else id_ for key, id_ in went_to.items()
            } or None
        if source.id in self._project.contents.people:
            edit.settings |= self._as_people(target, True)
        edit.commit(f"merge {name} into {into}")

    @operation(writes=True, repeatable=False)
    def delete(self, name: str) -> None:
        """Remove a class. Its images become unlabelled."""
        self._without(self.named(name), None).commit(f"delete class {name}")

    def _as_people(self, info: ClassInfo, are_people: bool) -> dict[str, Any]:
        return people_setting(self._project.decisions, [info.id], are_people)

    def _without(self, info: ClassInfo, heir: int | None) -> Edit:
        if self._project.recognition.mode is not Mode.LIVE:
            raise UserError("The frozen recogniser needs all of its classes; unfreeze it first.")
        edit = Edit(self._project.contents)
        edit.remove_class(info.id, heir)
        return edit

    def named(self, name: str) -> ClassInfo:
        if info := self.find(name):
            return info
        raise UserError(f"There is no class called {name!r}; check the spelling.")

    def _refuse_taken(self, name: str) -> None:
        if self.find(name):
            raise UserError(f"There is already a class called {name!r}; choose another name or merge them.")
