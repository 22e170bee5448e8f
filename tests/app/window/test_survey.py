"""A survey in the window: its stations, cards, fields, people and packages."""

import csv
import json
import shutil
from base64 import b64encode
from datetime import datetime, timedelta

import numpy as np
import pytest
from PIL import Image
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QPlainTextEdit

from fsgui.window.state.filters import Filter
from fsgui.window.state.pictures import as_qt
from fsgui.window.state.query import ViewName
from fsgui.window.tabs.report import MatrixTable
from fsosr import Session
from fsosr.exchange.quality_report import as_html
from tests.engine.cards import FRAMES, START, VISITS, write_clip


@pytest.fixture
def frames(card):
    return sorted(card.photos.rglob("*.JPG"))


@pytest.fixture
def surveyor(newcomer, card, frames):
    """Two deer and a person are labelled, and so are the empty events. One event is left."""
    with Session.open(card.file, create=True) as session:
        session.settings.set_job("cameras")
        session.subjects.set_look("whole")
        session.scan(card.photos)
        for visit, name in enumerate(["deer", "deer", "empty", "human", "empty"]):
            session.confirm(frames[FRAMES * visit : FRAMES * (visit + 1)], name)
    return newcomer.launch(card.file)


def item(user, path):
    return next(each for each in user.state.files.ids.tolist() if path.match(user.name(each)))


def fill_in(user, table, line, place, text):
    user.until(user.dialog.go.isEnabled)
    table.setCurrentCell(line, place)
    table.setFocus()
    user.type(text)


def open_survey(user):
    user.press("Ctrl+6")
    user.until(lambda: user.space.front and user.space.front.survey)
    return user.space.front


def detail(picture):
    """How much neighbouring pixels differ at most, which blurring takes away."""
    grey = picture.convertToFormat(QImage.Format.Format_Grayscale8)
    levels = np.frombuffer(grey.constBits(), np.uint8).reshape(grey.height(), -1)[:, : grey.width()]
    return np.abs(np.diff(levels.astype(int))).max()


def test_other_jobs_have_none_of_this(user):
    listed = [action.text() for action in user.window.menus.actions.values() if action.isVisible()]
    assert not [
        text for text in listed if any(word in text for word in ("ations", "car&d", "people", "clip"))
    ]
    assert not user.space.tabs.isTabVisible(user.space.survey_tab)


def test_a_station_is_corrected_in_one_step_and_its_odd_times_are_pointed_out(surveyor):
    user = surveyor
    user.menu("Stations")
    dialog, table = user.dialog, user.dialog.table
    fill_in(user, table, 0, 2, "151")
    user.push("Save")
    assert "Row 1: The latitude" in dialog.problem.text()
    for place, text in ((0, "Ridge"), (2, "51,5"), (5, "2024-05-02"), (7, "3600")):
        fill_in(user, table, 0, place, text)
    user.push("Save")
    user.until(lambda: not user.dialog)
    end = datetime(2024, 5, 2, 23, 59, 59)
    assert user.state.files.grouping.deployments == (("Ridge", "north", 51.5, None, None, end, "", 3600),)

    user.menu("Stations")
    user.until(user.dialog.warnings.isVisible)
    assert "6 files with a time that is implausible" in user.dialog.warnings.text()
    assert user.dialog.table.rows()[0][4] == str(START + timedelta(hours=1))
    user.push("Add a deployment")
    user.push("Save")
    user.until(lambda: "at the same time" in user.dialog.problem.text())
    user.push("Cancel")
    user.press("Ctrl+Z")
    user.settle()
    assert user.state.files.grouping.deployments[0].station == "north"


def test_a_table_is_taken_and_a_station_without_files_can_be_removed(surveyor, tmp_path):
    user = surveyor
    (tmp_path / "stations.csv").write_text("station,latitude\nnorth,10\nnroth,20")
    user.menu("Stations")
    user.will_pick(tmp_path / "stations.csv")
    user.push("Take from a table")
    user.until(lambda: user.dialog.table.rowCount() == 2)
    assert "No file belongs to “nroth”" in user.dialog.problem.text()
    user.dialog.table.setCurrentCell(1, 0)
    user.push("Remove")
    user.push("Save")
    user.until(lambda: not user.dialog)
    assert [each[:3] for each in user.state.files.grouping.deployments] == [("north", "north", 10)]


def test_a_card_starts_a_survey_and_the_filter_offers_its_stations(newcomer, card, frames, tmp_path):
    with Session.open(card.file, create=True) as session:
        session.settings.set_job("cameras")
        session.subjects.set_look("whole")
    user = newcomer.launch(card.file)
    for station, files in (("north ridge", frames[:6]), ("north", frames[6:9])):
        (tmp_path / station).mkdir()
        for file in files:
            shutil.copy(file, tmp_path / station)
        user.menu("Add a card")
        user.dialog.card.setText(str(tmp_path / station))
        user.dialog.survey.setText(str(tmp_path / "survey"))
        assert not user.dialog.go.isEnabled()
        user.dialog.station.setFocus()
        user.type(station)
        user.push("Copy and scan")
        user.until(lambda files=files: f"Copied {len(files)} files" in user.notice)
    user.view(ViewName.ALL)
    user.choose(user.space.review.field_bar.camera, "north")
    assert [user.name(each).partition("/")[0] for each in user.listed] == ["north"] * 3


def test_a_records_fields_are_typed_and_corrected_from_any_of_its_frames(surveyor, frames, tmp_path):
    user = surveyor
    user.view(ViewName.ALL)
    for frame, count in ((frames[0], "3"), (frames[1], "2")):
        user.click(item(user, frame))
        user.press("F2")
        user.type(count)
        user.press("Tab")
        user.type("f")
        user.press("Return")
        user.settle()
        assert user.grid.hasFocus()
    user.press("F2")
    user.type("9")
    user.press("Esc")

    tab = open_survey(user)
    assert tab.survey.species.rows == [["north", 2.5, 2, 1]]
    assert "The tables lack 1 event still to review." in tab.survey.warnings
    tab.independence.minutes.setValue(24 * 60)
    user.until(lambda: tab.survey.species.rows == [["north", 2.5, 1, 1]])
    user.push("Save as a page")
    user.dialog.destination.setText(str(tmp_path / "page"))
    user.dialog.destination.setModified(True)
    user.push("Export")
    user.until(lambda: "Exported" in user.notice)
    with (tmp_path / "page/records.csv").open(encoding="utf-8-sig") as file:
        records = [(row["Species"], row["count"], row["sex"]) for row in csv.DictReader(file)]
    assert records == [("deer", "2", "female"), ("human", "", "")]


def test_people_are_blurred_until_they_are_asked_for(surveyor, frames):
    user, state, view = surveyor, surveyor.state, surveyor.space.viewer.view
    person, deer = item(user, frames[3 * FRAMES]), item(user, frames[0])

    def details(image):
        user.until(lambda: state.tile(image)[0] and not view.picture.isNull())
        return np.array([detail(state.tile(image)[0].toImage()), detail(view.shown())])

    user.view(ViewName.ALL)
    user.click(person)
    user.press("Space")
    blurred = details(person)
    user.menu("Show people")
    assert (details(person) > 4 * blurred).all()
    user.menu("Show people")
    assert (state.is_blurred(person), state.is_blurred(deer)) == (True, False)

    menu = user.space.classes.menu(state.snapshot.classes[user.classes.index("deer")])
    next(action for action in menu.actions() if "people" in action.text()).trigger()
    user.until(lambda: state.is_blurred(deer))


def test_a_report_blurs_the_people_in_a_test_folder_and_its_page_leaves_them_out(surveyor, frames, tmp_path):
    user = surveyor
    for name, frame in (("Human", frames[-1]), ("deer", frames[0])):
        (tmp_path / "test" / name).mkdir(parents=True)
        Image.open(frame).rotate(180).save(tmp_path / "test" / name / "a.png")
    user.press("Ctrl+5")
    user.until(lambda: user.space.front)
    user.will_pick(tmp_path / "test")
    user.push("Test on a folder")
    user.until(lambda: user.space.front.report)
    [cell] = [cell for cell in user.space.front.report.cells if cell.names == ["Human/a.png"]]

    def shown():
        user.space.front.findChild(MatrixTable).cell_opened.emit(cell)
        picture = user.dialog.images.item(0).icon().pixmap(160, 160).toImage()
        user.dialog.reject()
        return detail(picture)

    blurred = shown()
    user.menu("Show people")
    assert shown() > 4 * blurred
    assert b64encode(cell.previews[0].thumbnail).decode() not in as_html(user.space.front.report)


@pytest.mark.parametrize(("answer", "people"), [("Leave them out", 0), ("Hand them over", FRAMES)])
def test_a_hand_over_asks_about_people(surveyor, frames, tmp_path, answer, people):
    user = surveyor
    user.view(ViewName.ALL)
    user.grid.select_all()
    user.will_pick(tmp_path / "for Ana")
    user.menu("Hand over")
    user.push(answer)
    user.until(lambda: "Exported" in user.notice)
    names = {path.name for path in (tmp_path / "for Ana").rglob("*.JPG")}
    assert sum(frame.name in names for frame in frames[3 * FRAMES : 4 * FRAMES]) == people


def test_the_export_dialog_leads_to_all_that_a_package_needs(surveyor, tmp_path):
    user = surveyor
    user.press("Ctrl+E")
    export = user.dialog
    user.push("camtrap-dp")
    user.until(lambda: "needs a description" in export.counts.text())
    assert not export.go.isEnabled()
    user.push("Describe the survey")
    form = user.dialog
    fill_in(user, form.people, 0, 0, "Ana")
    user.push("Save")
    assert form.problem.text() == "The description needs a title and a sampling design."
    form.title.setText("Woods")
    form.design.setCurrentText("At random")
    form.licence.setCurrentText("CC0-1.0")
    fill_in(user, form.species, 0, 1, "Dama dama")
    user.push("Save")
    user.until(lambda: "needs a latitude" in export.counts.text())
    user.push("Stations")
    for place, text in ((2, "51.5"), (3, "-0.1"), (6, "+1")):
        fill_in(user, user.dialog.table, 0, place, text)
    user.push("Save")
    user.until(lambda: "may show people" in export.counts.text())
    user.push("Include the pictures")
    user.until(lambda: export.counts.text().startswith("This will") and "people" not in export.counts.text())
    export.destination.setText(str(tmp_path / "package"))
    export.destination.setModified(True)
    user.push("Export")
    user.until(lambda: "Exported" in user.notice)
    package = json.loads((tmp_path / "package/datapackage.json").read_text())
    assert package["contributors"] == [{"title": "Ana", "role": "contact"}]
    assert [each["scientificName"] for each in package["taxonomic"]] == ["Dama dama", "Homo sapiens"]
    assert {each["scope"] for each in package["licenses"]} == {"data", "media"}
    assert len(list((tmp_path / "package").rglob("*.JPG"))) == FRAMES * len(VISITS)


def test_a_clip_plays_and_steps_and_what_was_left_out_stays_listed(newcomer, card, frames):
    clip = write_clip(card.photos / "north/VID_0100.mp4", frames[0], START + timedelta(days=9))
    (card.photos / "north/VID_0101.mkv").touch()
    with Session.open(card.file, create=True) as session:
        session.subjects.set_look("whole")
        session.scan(card.photos)
    user = newcomer.launch(card.file)
    player, view = user.space.viewer.player, user.space.viewer.view
    user.view(ViewName.ALL)
    user.click(item(user, clip))
    user.press("Space")
    user.until(lambda: player.shown is not None)
    clearest = player.shown
    assert 20 <= clearest < 30
    user.press("Shift+Left", "Shift+Left")
    user.until(lambda: player.shown == clearest - 2)
    assert not view.playing.isNull()
    user.press("Ctrl+P")
    assert player.playing
    user.until(lambda: not player.playing and player.shown == clearest)
    assert view.playing.isNull()
    user.press("Space")

    user.view(ViewName.PROBLEMS)
    user.push("1 left out")
    user.until(lambda: user.dialog)
    assert "VID_0101.mkv: video" in user.dialog.findChild(QPlainTextEdit).toPlainText()


@pytest.mark.parametrize(("level", "least", "most"), [(0, 0, 0), (30, 80, 90), (120, 120, 120)])
def test_only_dark_tiles_are_brightened(level, least, most):
    picture = Filter.BRIGHTENED.apply(as_qt(Image.new("RGB", (50, 30), (level,) * 3)))
    assert least <= picture.pixelColor(0, 0).red() <= most
