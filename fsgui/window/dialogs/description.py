"""A form for what a Camtrap DP package says of its survey."""

from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QLineEdit, QWidget

from fsgui.window.dialogs.dialog import Dialog
from fsgui.window.state.state import State
from fsgui.window.widgets.basic import STRETCH, button, label, named, row, table
from fsgui.window.widgets.tables import TypedTable
from fsosr.session.operations.exchange import Exchange

DESIGNS = {
    "": "Choose how the places were chosen",
    "simpleRandom": "At random",
    "systematicRandom": "On a regular grid",
    "clusteredRandom": "In clusters, which were placed at random",
    "experimental": "To study an effect",
    "targeted": "To find certain species",
    "opportunistic": "Without a design",
}
ROLES = {
    "contact": "Contact",
    "principalInvestigator": "Principal investigator",
    "rightsHolder": "Rights holder",
    "publisher": "Publisher",
    "contributor": "Contributor",
}
LICENCES = {"": "None is stated"} | {name: name for name in ("CC0-1.0", "CC-BY-4.0", "CC-BY-NC-4.0")}
_PERSON = {"title": "Name", "email": "Email", "organization": "Organisation"}
_SCOPES = "data", "media"
_KINDS = "For a class that is no animal, type vehicle, blank or unknown."


class DescriptionDialog(Dialog):
    """It keeps whatever an earlier description holds that the form has no place for."""

    def __init__(self, state: State, parent: QWidget) -> None:
        super().__init__(parent, "Describe the survey", "Save", width=680)
        self._state = state
        self._about: dict[str, Any] = {}
        self.title = named(QLineEdit(), "Title")
        self.design, self.licence = _choice("Sampling design", DESIGNS), _choice("Licence", LICENCES)
        self.people = TypedTable("Contributors", dict.fromkeys([*_PERSON.values(), "Role"], ""))
        self.people.horizontalHeader().setDefaultSectionSize(150)
        self.people.setFixedHeight(128)
        self.species = TypedTable("Species", {"Class": "", "Scientific name": _KINDS})
        self.problem = label(role="problem", wrap=True)
        grid = table()
        for line, field in enumerate((self.title, self.design, self.licence)):
            grid.addWidget(label(field.accessibleName()), line, 0)
            grid.addWidget(field, line, 1)
        add = button("", lambda: self._append({}), "plus", look="quiet", tip="Add a contributor")
        self.lay_out(
            grid,
            row(label("CONTRIBUTORS", "section"), STRETCH, add),
            self.people,
            row(label("SPECIES", "section"), STRETCH, label(_KINDS, "muted")),
            self.species,
            self.problem,
        )
        self.go.setEnabled(False)
        self.ask(state, Exchange.description(), self._show, self.problem.setText)

    def accept(self) -> None:
        about = self._filled_in()
        needed = {
            "a title": about["project"]["title"],
            "a sampling design": about["project"]["samplingDesign"],
            "a contributor's name": about["contributors"],
        }
        if lacking := [what for what, value in needed.items() if not value]:
            self.problem.setText(f"The description needs {' and '.join(lacking)}.")
        else:
            done = super().accept
            self.ask(self._state, Exchange.describe(about), lambda _: done(), self.problem.setText)

    def _show(self, about: dict[str, Any]) -> None:
        self._about, project, snapshot = about, about.get("project", {}), self._state.snapshot
        self.title.setText(project.get("title", ""))
        self.design.setCurrentIndex(self.design.findData(project.get("samplingDesign", "")))
        self.licence.addItem("As given before", None)
        given = [name for name in LICENCES if _licences(name) == about.get("licenses", [])]
        if given:
            self.licence.removeItem(self.licence.count() - 1)
        self.licence.setCurrentIndex(self.licence.findData(given[0]) if given else self.licence.count() - 1)
        for person in about.get("contributors", [{"role": "contact"}]):
            self._append(person)
        for info in snapshot.classes:
            if info.id not in (snapshot.background, *snapshot.people):
                name, _ = self.species.append([info.name, about.get("species", {}).get(info.name, "")])
                name.setFlags(Qt.ItemFlag.NoItemFlags)
        self.species.fit()
        self.go.setEnabled(True)

    def _append(self, person: dict[str, Any]) -> None:
        self.people.append(str(person.get(key, "")) for key in _PERSON)
        role = _choice("Role", ROLES)
        role.setCurrentIndex(role.findData(person.get("role", "contributor")))
        self.people.setCellWidget(self.people.rowCount() - 1, len(_PERSON), role)

    def _contributors(self) -> list[dict[str, Any]]:
        """A row without a name is dropped."""
        before, people = dict(enumerate(self._about.get("contributors", []))), []
        for line, cells in enumerate(self.people.rows()):
            role = self.people.cellWidget(line, len(_PERSON))
            assert isinstance(role, QComboBox)
            person = before.get(line, {}) | dict(zip(_PERSON, cells, strict=False))
            people.append(
                {key: value for key, value in person.items() if value} | {"role": role.currentData()}
            )
        return [person for person in people if "title" in person]

    def _filled_in(self) -> dict[str, Any]:
        project = {"title": self.title.text().strip(), "samplingDesign": self.design.currentData()}
        species = self._about.get("species", {}) | dict(self.species.rows())
        about = self._about | {
            "project": self._about.get("project", {}) | project,
            "contributors": self._contributors(),
            "species": {name: scientific for name, scientific in species.items() if scientific},
        }
        if (licence := self.licence.currentData()) is not None:
            about.pop("licenses", None)
            about |= {"licenses": _licences(licence)} if licence else {}
        return about


def _choice(name: str, choices: dict[str, str]) -> QComboBox:
    box = named(QComboBox(), name)
    for value, text in choices.items():
        box.addItem(text, value)
    return box


def _licences(name: str) -> list[dict[str, str]]:
    """The standard asks for one for the tables and one for the files."""
    return [{"name": name, "scope": scope} for scope in _SCOPES if name]
