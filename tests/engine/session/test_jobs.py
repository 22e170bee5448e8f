"""A session's job: the guess, the user's word, and what follows from it."""

import shutil

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import ExifTags, Image, ImageDraw

from fsgui.__main__ import cli
from fsosr import Session, UserError
from fsosr.session.operations.library import Library


def draw_parts(folder, count=8, seed=0):
    folder.mkdir(parents=True)
    for number in range(count):
        grain = np.random.default_rng([seed, number]).normal(150, 10, (30, 30))
        Image.fromarray(grain.astype(np.uint8)).resize((96, 96)).save(folder / f"{number}.jpg")
    return folder


def draw_boards(folder, count):
    """Black and white, and each with a layout of its own."""
    folder.mkdir(parents=True)
    for number in range(count):
        board, random = Image.new("L", (96, 96), 255), np.random.default_rng(number)
        for _ in range(1 + 3 * (number % 6)):
            ImageDraw.Draw(board).line(random.integers(0, 96, 4).tolist(), 0, 5)
        board.save(folder / f"{number:02}.png")
    return sorted(folder.iterdir())


def take_in(session, folder):
    """As the window scans, without waiting for the recogniser."""
    session.run(Library.scan(folder))
    return session.settings.job().name


@pytest.fixture
def empty(job):
    with Session.open(job.file, create=True) as session:
        yield session


@pytest.mark.parametrize("name", ["good", "OK", "normal", "empty"])
def test_in_an_ordinary_folder_a_classs_name_changes_nothing(session, name):
    def verdicts():
        return [(result.status, result.confidence, result.subject_score) for result in session.results()]

    before = verdicts()
    session.classes.rename("fir", name)
    assert verdicts() == before
    assert session.settings.job() == (
        "images",
        "auto",
        "The job seems to be “images”, because the pictures show many different things.",
    )


def test_a_card_is_told_by_what_moves_whatever_the_gap(card):
    with Session.open(card.file, create=True) as session:
        session.events.set_gap(0)
        assert take_in(session, card.photos) == "cameras"
        assert "something moves" in session.settings.job().reason


def test_single_frames_are_told_by_the_cameras_make(empty, job, tmp_path):
    exif = Image.Exif()
    exif[ExifTags.Base.Make] = "BUSHNELL"
    (tmp_path / "card").mkdir()
    for path in job.of("fish")[:3]:
        Image.open(path).save(tmp_path / "card" / path.name, exif=exif)
    assert take_in(empty, tmp_path / "card") == "cameras"


@pytest.mark.parametrize("examples_first", [True, False])
def test_good_parts_alone_are_the_background_whenever_they_come(empty, tmp_path, examples_first):
    steps = [
        lambda: empty.add_examples("good", draw_parts(tmp_path / "good", 3, seed=1)),
        lambda: take_in(empty, draw_parts(tmp_path / "batch")),
    ]
    for step in steps if examples_first else steps[::-1]:
        step()
    snapshot = empty.snapshot()
    assert (snapshot.job, snapshot.background) == ("parts", snapshot.classes[0].id)


def test_an_unsure_guess_says_how_to_change_it_and_many_good_examples_decide(empty, tmp_path):
    boards = draw_boards(tmp_path / "boards", 18)
    assert take_in(empty, tmp_path / "boards") == "images"
    assert "set the job to “parts”" in empty.settings.job().reason
    empty.confirm(boards[:5], "good")
    assert empty.settings.job().name == "images"
    empty.confirm(boards[5:12], "good")
    assert empty.settings.job().name == "parts"


def test_the_guess_does_not_depend_on_how_the_scan_was_split(empty, job, tmp_path):
    assert take_in(empty, draw_parts(job.photos / "first")) == "parts"
    take_in(empty, job.photos)
    with Session.open(tmp_path / "at once.fsgui", create=True) as at_once:
        assert take_in(at_once, job.photos) == "images"
        assert at_once.settings.job() == empty.settings.job()


def test_the_guess_stays_once_the_user_has_answered_and_is_no_step_to_undo(empty, job, tmp_path):
    take_in(empty, draw_parts(tmp_path / "batch", 20))
    assert not empty.undo()
    empty.confirm(list((tmp_path / "batch").iterdir()), "sound")
    assert take_in(empty, job.photos) == "parts"


def test_files_that_are_away_do_not_change_the_guess(job, tmp_path):
    with Session.open(job.file, create=True) as session:
        session.add_examples("good", draw_parts(tmp_path / "good", 3))
        session.scan(job.photos)
    job.photos.rename(tmp_path / "unplugged")
    with Session.open(job.file) as session:
        session.settle()
        assert session.settings.job().name == "images"


def test_a_frozen_recogniser_keeps_its_job(session, tmp_path):
    session.settings.freeze()
    assert take_in(session, draw_parts(tmp_path / "batch", 120)) == "images"
    with pytest.raises(UserError, match="frozen"):
        session.settings.set_job("parts")
    session.settings.freeze(False)
    assert session.settings.job().name == "parts"


def test_boxes_make_it_counting_even_after_many_answers(slides, slide_session, job):
    take_in(slide_session, job.photos)
    slide_session.confirm(list(job.photos.iterdir()), "plain")
    assert slide_session.settings.job().name == "images"
    slide_session.library.remove(job.photos, keep_labels=False)
    slide_session.import_boxes(slides.coco())
    assert slide_session.settings.job().name == "objects"


def test_the_users_word_goes_before_the_guess_and_can_be_undone(session):
    session.classes.rename("fir", "ok")
    session.settings.set_job("parts")
    assert session.settings.job() == ("parts", "parts", "The job is “parts”, as you chose.")
    assert session.snapshot().background == session.classes.find("ok").id
    session.undo()
    assert (session.snapshot().job, session.snapshot().background) == ("images", -1)
    with pytest.raises(UserError, match="auto, images, cameras, parts, objects"):
        session.settings.set_job("birds")


def test_the_command_says_the_job_and_takes_one(job):
    def scan(*options):
        arguments = ["scan", job.photos, "--support", job.support, "--session", job.file, *options]
        return CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False).stderr

    shutil.move(job.support / "fir", job.support / "good")
    said = scan()
    assert "The job seems to be “images”" in said
    assert "“good” is an ordinary class" in said
    assert "“good” is the background class" not in said
    assert "The job is “objects”, as you chose." in scan("--job", "objects")
    assert "The job seems to be “images”" in scan("--job", "auto")
