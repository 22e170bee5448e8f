"""A survey from its cards to its records: stations, cards, the exports and what they keep private."""

import csv
import json
import shutil
from datetime import datetime, timedelta

import pytest
from click.testing import CliRunner

from fsgui.__main__ import cli
from fsosr import Cancelled, Session, UserError
from fsosr.labels import Rank
from fsosr.scenes.stations import Deployment
from tests.engine.cards import FRAMES, START, VISITS

ABOUT = {
    "project": {"title": "Woods", "samplingDesign": "targeted"},
    "contributors": [{"title": "Ana"}],
    "species": {"deer": "Capreolus capreolus", "=fox": "Vulpes vulpes"},
}
LAST = START + timedelta(hours=60, seconds=1)


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def bytes_below(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def frames(card):
    """The first frame of each visit."""
    return sorted(card.photos.rglob("*.JPG"))[::FRAMES]


@pytest.fixture
def survey(card, frames):
    """Deer on the first morning and the last evening, a fox, a person and two empty events."""
    with Session.open(card.file, create=True) as session:
        session.settings.set_job("cameras")
        session.subjects.set_look("whole")
        session.scan(card.photos)
        for first, name in zip(frames, ["deer", "=fox", "empty", "human", "empty", "deer"], strict=True):
            session.confirm(first, name)
            session.labelling.accept([each.path for each in event_of(session, first)], name)
        yield session


def event_of(session, path):
    results = session.results()
    [event] = (result.event for result in results if result.path == path)
    return [result for result in results if result.event == event]


def set_table(session, tmp_path, text, encoding="utf-8"):
    (tmp_path / "stations.csv").write_text(text, encoding)
    return session.stations.read(tmp_path / "stations.csv")


# Stations


def test_a_station_is_renamed_placed_and_corrected_in_steps_that_can_be_undone(survey, tmp_path):
    assert survey.stations.deployments() == [Deployment("north", "north", start=START, end=LAST)]
    survey.stations.rename("north", "Ridge")
    set_table(
        survey, tmp_path, "station,latitude,longitude,utc_offset,clock_offset\nRidge,51.5,-0.1,+01:00,3600"
    )
    hour = timedelta(hours=1)
    survey.close()
    with Session.open(survey.path) as session:
        expected = Deployment("Ridge", "north", 51.5, -0.1, START + hour, LAST + hour, "+01:00", 3600)
        assert session.stations.deployments() == [expected]
        assert (session.results()[0].station, session.results()[0].taken) == ("Ridge", START + hour)
        session.undo()
        session.undo()
        assert (session.results()[0].station, session.results()[0].taken) == ("north", START)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("station,latitude,start,end\nnorth,51.5,2024-05-01,2024-05-31", "utf-8"),
        ("Station;Lat;Start;End\r\n north ;51,5;01.05.2024;31.05.2024\r\n;;;", "utf-8-sig"),
        ("Station\tlatitude\tSetup_date\tRetrieval_date\nnorth\t51.5\t5/1/2024\t5/31/2024", "utf-16"),
        ("station,latitude,start,end,utc_offset\nnorth,51.5,1/5/2024 0:00,31/5/2024 23:59:59,NA", "utf-8"),
    ],
)
def test_a_table_of_stations_is_read_as_people_save_it(survey, tmp_path, text, encoding):
    assert set_table(survey, tmp_path, text, encoding) == []
    start, end = datetime(2024, 5, 1), datetime(2024, 5, 31, 23, 59, 59)
    assert survey.stations.deployments() == [Deployment("north", "north", 51.5, None, start, end)]


def test_the_days_on_which_camtrapr_says_that_a_camera_failed_are_no_camera_days(survey, tmp_path):
    headings = "Station,Setup_date,Retrieval_date,Problem1_from,Problem1_to,Problem2_from,Problem2_to"
    failed = "north,1/5/2024,31/5/2024,6/5/2024,7/5/2024,21/5/2024,31/5/2024"
    set_table(survey, tmp_path, f"{headings}\n{failed}\nsouth,1/5/2024,2/5/2024,NA,NA,,")
    assert [row[:2] for row in survey.survey().species.rows] == [["north", 18], ["south", 2]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("place\nnorth", "names no station"),
        ("station,latitude\nnorth,151", "Line 2 .* decimal degrees"),
        ("station,start\nnorth,5/1/2024", "starts with the day"),
        ("station,start,end\nnorth,2024-05-02,2024-05-01", "before it starts"),
        ("station,Problem1_from\nnorth,2024-05-02", "Line 2 .* both"),
        ("station,utc_offset\nnorth,CET", r"like \+01:00"),
        ("station,folder\nnorth,../north", "from the scanned folder down"),
        ("station,folder\nnorth,nroth", "no folder “nroth”"),
        ("station,folder\na,north\nb,north", "at the same time"),
    ],
)
def test_a_wrong_table_of_stations_names_its_fault_and_changes_nothing(survey, tmp_path, text, cause):
    before = survey.stations.deployments()
    with pytest.raises(UserError, match=cause):
        set_table(survey, tmp_path, text)
    assert survey.stations.deployments() == before


def test_a_table_with_a_row_for_each_camera_joins_those_that_stood_together(survey, tmp_path):
    dates = "A,2024-05-01,2024-05-20", "B,2024-05-02,2024-05-31", "A,2024-07-01,2024-07-09"
    set_table(survey, tmp_path, "\nnorth,".join(["Station,Camera,Setup_date,Retrieval_date", *dates]))
    periods = [f"{each.start:%m-%d} {each.end:%m-%d}" for each in survey.stations.deployments()]
    assert periods == ["05-01 05-31", "07-01 07-09"]


def test_the_printed_table_can_be_taken_back_and_its_dates_go_on_following_the_frames(survey, tmp_path):
    survey.close()
    printed = CliRunner().invoke(cli, ["stations", str(survey.path)]).stdout
    (table := tmp_path / "stations.csv").write_text(printed.replace("north,north,,", "=a,north,1,2"))
    assert CliRunner().invoke(cli, ["stations", str(survey.path), str(table)]).exit_code == 0
    with Session.open(survey.path) as session:
        assert [each.given for each in session.stations.efforts()] == [Deployment("=a", "north", 1, 2)]


# Cards


@pytest.fixture
def next_card(card, tmp_path):
    """It has the last visit, which the survey lacks, under the names of the first, and the first again."""
    (folder := tmp_path / "SD" / "DCIM" / "100MEDIA").mkdir(parents=True)
    files = sorted(card.photos.rglob("*.JPG"))
    for old, new in zip(files[:FRAMES], files[-FRAMES:], strict=True):
        shutil.copy(old, folder / f"OLD_{old.name}")
        new.rename(folder / old.name)
    (folder / "LOG.TXT").write_text("battery low")
    return tmp_path / "SD"


def test_a_card_is_copied_to_a_new_folder_once_and_replaces_nothing(card, next_card):
    on_card, in_survey = bytes_below(next_card), bytes_below(card.photos)
    with card.start() as session:
        session.stations.set([Deployment("North ridge", "north", 1, 2, end=START + timedelta(hours=50))])
        report = session.add_card(next_card, "North ridge")
        assert (report.copied, report.skipped, report.folder.parent.name) == (FRAMES + 1, FRAMES, "north")
        assert session.add_card(next_card, "North ridge").folder is None
        results = session.results(card.photos)
        assert len(results) == FRAMES * len(VISITS)
        assert {(result.station, result.has_doubtful_time) for result in results} == {("North ridge", False)}
        assert [each.latitude for each in session.stations.deployments()] == [1, 1]
    assert bytes_below(next_card) == on_card
    assert in_survey.items() <= bytes_below(card.photos).items()


@pytest.mark.parametrize("station", ["south", "../up", "2024-05"])
def test_a_new_station_gets_a_folder_in_the_survey_and_keeps_its_name(card, next_card, station):
    with card.start() as session:
        folder = session.add_card(next_card, station).folder
        assert folder.parent.parent == card.photos
        assert {result.station for result in session.results(folder)} == {station}


def test_a_card_that_was_copied_but_never_scanned_is_scanned_at_the_next_try(card, next_card):
    with card.start() as session:
        shutil.copytree(next_card, card.photos / "north" / "cut short")
        assert session.add_card(next_card, "north").copied == 0
        assert session.results(card.photos / "north" / "cut short")


def test_a_cancelled_copy_leaves_nothing_and_the_survey_is_no_card(card, next_card):
    def cancel(progress):
        if progress.stage == "Copying the card" and progress.done:
            raise Cancelled

    before = bytes_below(card.photos)
    with card.start() as session:
        with pytest.raises(Cancelled):
            session.add_card(next_card, "north", cancel)
        with pytest.raises(UserError, match="one inside the other"):
            session.add_card(card.photos / "north", "south")
    assert bytes_below(card.photos) == before


# Records


def test_records_carry_their_fields_and_join_within_the_independence_interval(survey, frames, tmp_path):
    survey.labelling.set_fields(frames[0], {"count": 2, "sex": "female", "antlers": 0})
    survey.labelling.set_fields(frames[5], {"count": 3, "sex": "male"})

    def deer(minutes):
        survey.export(table := tmp_path / f"{minutes}.csv", "events", independence=minutes)
        columns = "Station", "n_images", "count", "sex", "antlers"
        return [[row[name] for name in columns] for row in rows(table) if row["Species"] == "deer"]

    assert deer(0) == deer(3600) == [["north", "3", "2", "female", "0"], ["north", "3", "3", "male", ""]]
    assert deer(3601) == [["north", "6", "3", "female; male", "0"]]
    with pytest.raises(UserError, match="independence"):
        survey.export(tmp_path / "set", "folders", independence=30)


@pytest.mark.parametrize(("counts", "total"), [((None, None), "2"), ((1, 1), "2"), ((5, None), "5")])
def test_the_boxes_of_one_frame_add_up(survey, frames, tmp_path, counts, total):
    for box, count in zip([(0, 0, 0.4, 0.4), (0.5, 0.5, 1, 1)], counts, strict=True):
        survey.confirm(item := [survey.objects.draw(frames[0], box)], "boar")
        survey.labelling.set_fields(item, {"count": count})
    survey.export(table := tmp_path / "events.csv", "events")
    assert [row["count"] for row in rows(table) if row["Species"] == "boar"] == [total]


def test_the_survey_counts_effort_and_says_what_it_lacks(survey, frames, tmp_path):
    quiet = "<b>quiet</b>,2024-05-02,2024-05-06"
    set_table(survey, tmp_path, f"station,start,end\nnorth,2024-05-01,2024-05-02\n{quiet}")
    survey.unlabel([each.path for each in event_of(survey, frames[3])])
    survey.export(tmp_path / "out", "survey")

    species = {row.pop("station"): row for row in rows(tmp_path / "out" / "species.csv")}
    assert species["north"] == {"camera days": "2.0", "deer": "2", "'=fox": "1"}
    assert species["<b>quiet</b>"] == {"camera days": "5.0", "deer": "0", "'=fox": "0"}
    # The second deer came after the deployment's end.
    assert [float(row["deer"]) for row in rows(tmp_path / "out" / "rates.csv")] == [0, 50, 14.29]
    history = [list(row.values()) for row in rows(tmp_path / "out" / "detection-history.csv")]
    assert ["deer", "north", "1", "0", "NA", "NA", "NA", "NA"] in history
    page = (tmp_path / "out" / "index.html").read_text("utf-8")
    assert "<b>" not in page
    assert "outside its dates" in page
    assert survey.survey().activity.rows[0][1 + START.hour] == 1


def test_the_survey_says_that_it_lacks_damaged_files_and_events_that_were_not_chosen(
    survey, card, frames, tmp_path
):
    (card.photos / "north" / "IMG_0100.JPG").write_bytes(b"no picture")
    survey.scan(card.photos)
    notes = survey.export(tmp_path / "out", "survey", images=frames[:2]).notes
    assert "The tables lack 1 file that could not be read." in notes
    assert "The tables lack 2 events that you left out of the export." in notes


# Camtrap DP


@pytest.fixture
def about(survey, tmp_path):
    survey.stations.set([Deployment("north", "", 51.5, -0.1, utc_offset="+01:00")])
    (tmp_path / "about.json").write_text(json.dumps(ABOUT))
    return tmp_path / "about.json"


def test_a_package_has_every_event_and_no_picture_of_people(survey, frames, about, tmp_path):
    survey.labelling.set_fields(frames[0], {"count": 2, "sex": "both"})
    survey.export(tmp_path / "first", "camtrap-dp", about=about, people=True)
    report = survey.export(package := tmp_path / "second", "camtrap-dp")
    # A frame that nobody saw is withheld too if people are its likeliest class.
    withheld = report.left_out["that may show people"]
    assert FRAMES <= withheld <= 2 * FRAMES

    events = [row for row in rows(package / "observations.csv") if row["observationLevel"] == "event"]
    kinds = [row["observationType"] for row in events]
    assert kinds == ["animal", "animal", "blank", "human", "blank", "animal"]
    first = [
        events[0][name] for name in ("scientificName", "count", "sex", "eventStart", "classificationMethod")
    ]
    assert first == ["Capreolus capreolus", "2", "", "2024-05-01T06:00:00+01:00", "human"]
    copies = {path.read_bytes() for path in package.rglob("*.JPG")}
    assert copies == {(package / row["filePath"]).read_bytes() for row in rows(package / "media.csv")}
    assert len(copies) == len(list((tmp_path / "first").rglob("*.JPG"))) - withheld
    assert frames[3].read_bytes() not in copies
    assert str(tmp_path).encode() not in b"".join(bytes_below(package).values())


def observed(package, level="event"):
    observations = (row for row in rows(package / "observations.csv") if row["observationLevel"] == level)
    return [(row["observationType"], row["count"]) for row in observations]


def test_an_event_whose_animal_is_left_out_of_a_package_is_not_called_blank(survey, frames, about, tmp_path):
    survey.confirm(event_of(survey, frames[0])[-1].path, "empty")
    survey.export(package := tmp_path / "package", "camtrap-dp", about=about, skip_classes=["deer"])
    assert [kind for kind, _ in observed(package)] == ["unclassified", "animal", "blank", "human", "blank"]


def test_a_false_detection_is_no_observation_and_comes_back_as_it_was(survey, frames, about, tmp_path):
    boxes = [survey.objects.draw(frames[visit], (0, 0, 0.2, 0.2)) for visit in (2, 4)]
    survey.reject(boxes[:1])
    survey.confirm(boxes[1:], "empty")
    before = [each.answer for each in survey.results()]
    survey.export(package := tmp_path / "package", "camtrap-dp", about=about, people=True)
    assert observed(package)[2::2] == [("blank", "")] * 2
    assert ("unknown", "") not in observed(package, "media")
    survey.unlabel(boxes)
    survey.import_labels(package)
    assert [each.answer for each in survey.results()] == before


def test_a_persons_observation_of_an_event_beats_a_programs_guess_at_its_frames(
    survey, frames, about, tmp_path
):
    survey.export(package := tmp_path / "package", "camtrap-dp", about=about, people=True)
    observations = rows(package / "observations.csv")
    guess = {"classificationMethod": "machine", "observationType": "vehicle", "observationTags": ""}
    with (package / "observations.csv").open("w", encoding="utf-8", newline="") as file:
        (writer := csv.DictWriter(file, observations[0])).writeheader()
        writer.writerows(row | guess if row["mediaID"] else row for row in observations)
    survey.unlabel([each.path for each in event_of(survey, frames[0])])
    survey.import_labels(package)
    assert {each.answer for each in event_of(survey, frames[0])} == {(Rank.ACCEPTED, "deer")}


def test_no_page_has_a_picture_of_people(survey, frames, tmp_path):
    survey.confirm(frames[2], "human")
    previews = {each.path: each for cell in survey.report().cells for each in cell.previews}
    assert [previews[frames[visit]].may_show_people for visit in (2, 3)] == [True, True]
    survey.export(tmp_path / "batch.html", "inspection")
    figures = (tmp_path / "batch.html").read_text().split("<figure>")
    assert ["<img" in each for each in figures if frames[3].name in each] == [False]


def test_a_package_says_what_it_lacks_before_it_writes(survey, about, tmp_path):
    with pytest.raises(UserError, match="--about"):
        survey.export(tmp_path / "out", "camtrap-dp")
    survey.classes.rename("deer", "roe")
    with pytest.raises(UserError, match="no scientific name for “roe”"):
        survey.export(tmp_path / "out", "camtrap-dp", about=about)
    survey.stations.set([Deployment("north")])
    with pytest.raises(UserError, match="latitude"):
        survey.export(tmp_path / "out", "camtrap-dp")
    about.write_text(json.dumps(ABOUT | {"project": {"title": "Woods"}}))
    with pytest.raises(UserError, match="samplingDesign"):
        survey.export(tmp_path / "out", "camtrap-dp", about=about)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("scanned", ["originals", "package"])
def test_a_package_comes_back_with_its_ranks_fields_and_stations(
    survey, card, frames, about, tmp_path, scanned
):
    def said(session):
        return {each.path.name: (each.answer, each.fields, each.station) for each in session.results()}

    survey.labelling.set_fields(frames[0], {"count": 2, "sex": "both", "note": "=1", "ring|leg": "a: 7"})
    survey.export(package := tmp_path / "package", "camtrap-dp", about=about, people=True)
    shutil.copytree(card.cache, tmp_path / "new.fsgui-cache")
    with Session.open(tmp_path / "new.fsgui", create=True) as new:
        new.subjects.set_look("whole")
        new.scan(card.photos if scanned == "originals" else package)
        assert not new.import_labels(package).problems
        new.stations.read(package / "datapackage.json")
        assert said(new) == said(survey)
        assert new.stations.deployments()[0][2:] == survey.stations.deployments()[0][2:]


def test_an_observation_of_a_box_comes_back_to_that_box_alone(survey, frames, about, tmp_path):
    first, second = (survey.objects.draw(frames[0], box) for box in [(0, 0, 0.4, 0.4), (0.5, 0.5, 1, 1)])
    survey.export(package := tmp_path / "package", "camtrap-dp", about=about, people=True)
    survey.objects.remove([first])
    assert len(survey.import_labels(package).problems) == 1
    assert [(each.object_id, each.answer) for each in survey.objects.results()] == [(second, None)]


def test_a_field_that_is_typed_into_the_row_of_an_image_with_boxes_is_taken(survey, frames, tmp_path):
    survey.objects.draw(frames[0], (0, 0, 0.4, 0.4))
    survey.labelling.set_fields(frames[0], {"note": "limps"})
    survey.export(table := tmp_path / "all.csv", "csv")
    assert not survey.import_labels(table, overwrite=True).changes_anything
    table.write_text(table.read_text("utf-8").replace("limps", "lame"), "utf-8")
    survey.import_labels(table, overwrite=True)
    assert [each.fields for each in survey.results() if each.fields] == [{"note": "lame"}]


def test_another_word_for_empty_is_no_species(survey, frames, tmp_path):
    (table := tmp_path / "theirs.csv").write_text(f"path,label\n{frames[0].name},Blank\n")
    survey.import_labels(table, overwrite=True)
    assert survey.results()[0].is_background
    table.write_text(f"path,label,xmin,ymin,xmax,ymax\n{frames[1].name},Blank,0,0,20,20\n")
    survey.import_boxes(table, unlabelled=[""])
    assert [each.label for each in survey.objects.results()] == ["empty"]


def test_an_observation_of_an_event_labels_its_frames_unseen(survey, card, frames, about, tmp_path):
    about.write_text(json.dumps(ABOUT | {"project": ABOUT["project"] | {"observationLevel": ["event"]}}))
    survey.export(tmp_path / "package", "camtrap-dp", about=about)
    survey.unlabel([each.path for each in event_of(survey, frames[0])])
    survey.import_labels(tmp_path / "package" / "datapackage.json")
    assert {each.answer for each in event_of(survey, frames[0])} == {(Rank.ACCEPTED, "deer")}


# People


def test_people_stay_people_when_renamed_and_out_of_a_hand_over_unless_asked_for(survey, frames, tmp_path):
    survey.classes.rename("human", "walker")
    everything = [result.path for result in survey.results()]
    for name, people in (("without", False), ("with", True)):
        survey.share(everything, tmp_path / name, people=people)
        assert (tmp_path / name / "photos" / "north" / frames[3].name).exists() == people
    survey.confirm(dog := event_of(survey, frames[3])[1].path, "dog")
    survey.share([dog, frames[0]], tmp_path / "dog")
    assert not list((tmp_path / "dog").rglob(dog.name))
    survey.export(batch := tmp_path / "batch.json", "megadetector")
    assert json.loads(batch.read_text())["images"][3 * FRAMES]["detections"][0]["category"] == "2"
    survey.classes.mark_people("walker", False)
    assert not survey.snapshot().may_show_people.any()


def test_a_deployment_that_is_split_in_two_keeps_the_dates_that_tell_them_apart(survey):
    [whole] = survey.stations.deployments()
    survey.stations.set([whole, whole._replace(start=LAST + timedelta(days=1), end=None)])
    assert [effort.given.end for effort in survey.stations.efforts()] == [LAST, None]


def test_a_card_does_not_change_the_job_of_a_frozen_recogniser(session, next_card):
    session.settings.freeze()
    session.add_card(next_card, "north")
    assert session.snapshot().job == "images"
