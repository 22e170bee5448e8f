"""The close look and the background class, on a made-up trail card and on made-up parts."""

import csv
import io
import shutil

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from fsgui.__main__ import cli
from fsosr import Session, UserError
from fsosr.results import Status
from tests.conftest import Job
from tests.engine.cards import FRAMES, VISITS
from tests.engine.parts import SIDE, SPOT, draw_part


@pytest.fixture
def parts(line):
    with Session.open(line.file) as session:
        yield session


@pytest.fixture
def well_taught(parts, tmp_path):
    """With the twenty good parts that the manual asks for. A line that is drawn from six is too uncertain."""
    random = np.random.default_rng(1)
    for number in range(14):
        draw_part(tmp_path / "more" / f"{number}.jpg", "good", SPOT, random)
    parts.add_examples("good", tmp_path / "more")


def by_path(session):
    return {result.path: result for result in session.results()}


def id_of(session, path):
    ids = session.snapshot().ids.tolist()
    return ids[session.paths(ids).index(path)]


def centre(box):
    return tuple(np.reshape(box, (2, 2)).mean(axis=0))


def stages_of(call):
    stages = set()
    call(lambda progress: stages.add(progress.stage))
    return stages


def scan(*arguments):
    outcome = CliRunner().invoke(cli, ["scan", *map(str, arguments)], catch_exceptions=False)
    assert outcome.exit_code == 0, outcome.output
    return {row["path"]: row for row in csv.DictReader(io.StringIO(outcome.stdout))}, outcome.stderr


def test_an_ordinary_folder_is_seen_whole(session):
    assert not session.snapshot().look.close
    assert {(result.box, result.subject_score) for result in session.results()} == {(None, None)}


def test_so_are_parts_whose_defects_cover_them(tmp_path):
    job, random = Job.under(tmp_path), np.random.default_rng(0)
    for name, cells in [("normal", 30), ("coarse", 8)]:
        (job.support / name).mkdir(parents=True)
        for number in range(4):
            grain = Image.fromarray(random.integers(0, 255, (cells, cells, 3), np.uint8))
            grain.resize((SIDE, SIDE)).save(job.support / name / f"{number}.jpg")
    with Session.open(job.file, create=True) as session:
        session.settings.set_job("parts")
        session.add_support(job.support)
        assert {result.box for result in session.results()} == {None}
        assert "in no one place" in session.snapshot().look.reason


def test_a_subject_that_moves_in_a_fixed_view_is_boxed(card, card_session):
    results, look = by_path(card_session), card_session.snapshot().look
    assert (look.choice, look.close, look.waiting) == ("auto", True, 0)
    frames = sorted(card.photos.rglob("*.JPG"))
    for visit in np.flatnonzero(VISITS):
        for place in range(FRAMES):
            found = np.multiply(centre(results[frames[FRAMES * visit + place]].box), (320, 240))
            assert found == pytest.approx((55 + 100 * place, 145), abs=45)


def test_flaws_are_found_and_named_and_good_parts_pass(parts, line):
    results = by_path(parts)
    for flaw in ("stain", "crack"):
        for result in map(results.get, line.of(flaw)):
            assert (result.best_class, result.is_background) == (flaw, False)
            assert centre(result.box) == pytest.approx(SPOT, abs=0.06)
            assert result.subject_score > 0.9
    passed = [result for result in map(results.get, line.of("good")) if result.is_background]
    assert len(passed) >= 5
    assert all(result.box is None and result.subject_score < 0.2 for result in passed)
    heat = parts.subjects.heat(id_of(parts, line.of("crack")[0]))
    assert np.divide(np.unravel_index(heat.argmax(), heat.shape), heat.shape)[::-1] == pytest.approx(
        SPOT, abs=0.1
    )


def test_a_saved_session_and_a_new_label_need_no_new_look(parts, line):
    assert "Looking closely" not in stages_of(parts.settle)
    parts.confirm(line.of("good")[0], "good")
    parts.confirm(line.of("stain")[0], "stain")
    assert "Looking closely" not in stages_of(parts.settle)


def test_a_background_example_that_was_wrong_stops_counting_as_background(parts, line):
    parts.unlabel(line.support / "good" / "0.jpg")
    assert parts.snapshot().look.waiting
    assert "Learning the background" in stages_of(parts.settle)
    assert not parts.snapshot().behind


def test_the_close_look_is_coming_until_it_answers_even_if_every_crop_is_there(parts):
    def look():
        look = parts.snapshot().look
        return look.close, look.waiting, look.coming

    parts.subjects.set_look("whole")
    parts.settle()
    assert look() == (False, 0, False)
    parts.subjects.set_look("close")
    assert look() == (False, 0, True)
    parts.settle()
    assert look() == (True, 0, False)


@pytest.mark.usefixtures("well_taught")
def test_with_good_parts_alone_flaws_are_unknown(parts, line):
    for name in ("stain", "crack"):
        parts.classes.delete(name)
    results = by_path(parts)
    assert {results[path].status for path in line.of("stain") + line.of("crack")} == {Status.UNKNOWN}
    assert sum(results[path].label == "good" for path in line.of("good")) >= 5


def test_with_good_parts_alone_the_line_says_what_it_promises_and_can_be_moved(parts):
    assert parts.snapshot().pass_line == "About 5% of the defects are expected to pass."
    for name in ("stain", "crack"):
        parts.classes.delete(name)
    parts.settle()
    assert parts.snapshot().flagged_share == 0.1
    assert parts.snapshot().pass_line.startswith(
        "About 1 good part in 7 is flagged. Without confirmed defects"
    )
    lines = parts.subjects.pass_lines()
    assert {line.missed for line in lines} == {None}
    assert lines[0].passed < lines[-1].passed
    for line in (lines[0], lines[-1]):
        parts.subjects.set_pass_line(line)
        passed = [each for each in parts.results() if each.is_background and each.status == "suggested"]
        assert len(passed) == line.passed
    parts.subjects.set_missed_share(0.1)
    assert "That is a guess" in parts.snapshot().pass_line


def test_every_line_passes_as_many_as_it_says(parts, line):
    for each in parts.subjects.pass_lines()[::6]:
        parts.subjects.set_pass_line(each)
        assert sum(result.is_background for result in parts.results(line.photos)) == each.passed


def test_confirming_the_most_typical_good_parts_turns_no_other_amber(tmp_path):
    random = np.random.default_rng(0)
    for number in range(45):
        draw_part(tmp_path / ("first" if number < 20 else "later") / f"{number}.jpg", "good", SPOT, random)
    with Session.open(tmp_path / "parts.fsgui", create=True) as session:
        session.settings.set_job("parts")
        session.scan(tmp_path / "first")
        session.confirm(list((tmp_path / "first").iterdir()), "good")
        session.scan(tmp_path / "later")
        passed = [each for each in session.results(tmp_path / "later") if each.is_background]
        passed = [each.path for each in sorted(passed, key=lambda each: each.subject_score)]
        session.confirm(passed[:12], "good")
        assert len(passed) >= 18
        assert "Looking closely" not in stages_of(session.settle)
        assert {by_path(session)[path].label for path in passed[12:]} == {"good"}


def test_examples_that_show_a_few_parts_again_and_again_do_not_flag_most_other_parts(tmp_path):
    random = np.random.default_rng(0)
    for number in range(20):
        draw_part(tmp_path / "batch" / f"{number}.jpg", "good" if number else "stain", SPOT, random)
    for number in range(18):
        path = tmp_path / "good" / f"{number}.jpg"
        draw_part(path, "good", SPOT, np.random.default_rng(1 + number % 6))
        Image.fromarray(np.roll(Image.open(path), 22 * (number // 6), axis=0)).save(path, quality=95)
    with Session.open(tmp_path / "parts.fsgui", create=True) as session:
        session.settings.set_job("parts")
        session.add_examples("good", tmp_path / "good")
        session.settle()
        session.scan(tmp_path / "batch")
        flagged = {each.relative for each in session.results(tmp_path / "batch") if not each.is_background}
    assert "0.jpg" in flagged
    assert len(flagged) < 10


def test_the_anomaly_maps_share_a_scale_on_which_a_flaw_is_bright_and_a_good_part_dark(parts, line):
    brightest = {
        flaw: [parts.subjects.heat(id_of(parts, path)).max() for path in line.of(flaw)]
        for flaw in ("good", "stain", "crack")
    }
    assert min(brightest["stain"] + brightest["crack"]) > 0.75
    assert np.median(brightest["good"]) < 0.2


def test_one_region_serves_the_examples_and_every_batch_and_hides_what_it_leaves_out(parts, line, tmp_path):
    region, random = (0.5, 0, 1, 1), np.random.default_rng(3)
    parts.library.set_region(line.photos, region)
    draw_part(tmp_path / "more" / "0.jpg", "good", SPOT, random)
    draw_part(tmp_path / "next" / "0.jpg", "stain", (0.75, 0.5), random)
    parts.add_examples("good", tmp_path / "more")
    parts.scan(tmp_path / "next")
    results = by_path(parts)
    assert {folder.region for folder in parts.snapshot().folders} == {region}
    assert centre(results[tmp_path / "next" / "0.jpg"].box) == pytest.approx((0.75, 0.5), abs=0.06)
    assert all(result.box[0] >= 0.5 for result in results.values() if result.box)


def test_a_deleted_background_class_labels_nothing_even_before_the_next_refresh(parts):
    good = parts.snapshot().background
    parts.classes.delete("good")
    assert good not in parts._project.presenter.snapshot().label


def test_the_share_to_miss_sets_how_much_is_passed(parts, line):
    costs = dict(parts.subjects.missed_costs())
    assert costs[0.05] == sum(result.is_background for result in parts.results(line.photos))
    parts.subjects.set_missed_share(0)
    good = [by_path(parts)[path] for path in line.of("good")]
    assert {(result.status, result.best_class) for result in good} == {(Status.UNKNOWN, "good")}
    with pytest.raises(UserError, match="means 5%"):
        parts.subjects.set_missed_share(5)


def test_the_choice_of_look_follows_the_background_class_and_can_be_overridden(parts):
    def look():
        parts.settle()
        return parts.snapshot().look.close, any(result.subject_score for result in parts.results())

    parts.classes.rename("good", "sound")
    parts.subjects.set_background(None)
    assert look() == (False, False)
    parts.subjects.set_background("sound")
    assert look() == (True, True)
    parts.subjects.set_look("whole")
    assert look() == (False, True)
    parts.undo()
    assert look() == (True, True)


def test_a_corrected_box_is_what_the_image_is_recognised_by(parts, line):
    path = line.photos / "both.jpg"
    with Image.open(line.of("crack")[0]) as cracked, Image.open(line.of("stain")[0]) as stained:
        cracked.paste(stained.crop((52, 124, 92, 164)), (160, 40))
        cracked.save(path, quality=95)
    parts.scan(line.photos)
    found = by_path(parts)[path]
    for flaw, box in [("crack", (0.24, 0.54, 0.36, 0.66)), ("stain", (0.69, 0.19, 0.81, 0.31))]:
        parts.subjects.correct_box(id_of(parts, path), box)
        result = by_path(parts)[path]
        assert (result.best_class, result.box, result.subject_score) == (flaw, box, 1)
    parts.undo()
    parts.undo()
    assert by_path(parts)[path].box == found.box
    with pytest.raises(UserError, match="empty"):
        parts.subjects.correct_box(id_of(parts, path), (0.5, 0.5, 0.4, 0.6))


def test_a_corrected_box_does_not_hide_a_missed_flaw_from_the_quality_report(parts, line):
    results = by_path(parts)
    faintest = min(line.of("good"), key=lambda path: results[path].subject_score)
    parts.confirm(set(line.of("good")) - {faintest}, "good")
    parts.confirm([faintest], "crack")
    parts.subjects.correct_box(id_of(parts, faintest), (0.24, 0.54, 0.36, 0.66))
    assert parts.report().figures["missed"].count == 1


def test_a_frozen_recogniser_needs_neither_its_examples_nor_more_than_one_image(line, tmp_path):
    with Session.open(line.file) as session:
        expected = by_path(session)[line.of("crack")[0]]
        session.settings.freeze()
    (tmp_path / "one").mkdir()
    shutil.copy(expected.path, tmp_path / "one")
    elsewhere = shutil.copy(line.file, tmp_path)
    shutil.rmtree(line.file.parent)
    rows, said = scan(tmp_path / "one", "--session", elsewhere, "--frozen")
    [row] = rows.values()
    assert (row["best_class"], "looks closely" in said) == ("crack", True)
    assert list(map(float, row["box"].split())) == pytest.approx(expected.box, abs=0.001)
    assert float(row["subject_score"]) == pytest.approx(expected.subject_score, abs=0.001)


def test_a_deleted_cache_costs_only_time(line):
    with Session.open(line.file) as session:
        before = [(result.label, result.box) for result in session.results()]
        shutil.rmtree(line.cache)
        assert [(result.label, result.box) for result in session.results()] == before


@pytest.mark.parametrize("method", ["prototype", "fdol"])
def test_other_methods_get_the_crops(parts, line, method):
    parts.settings.use_method(method)
    results = by_path(parts)
    assert (parts.snapshot().answering, parts.snapshot().look.close) == (method, True)
    assert [results[line.of(flaw)[0]].best_class for flaw in ("stain", "crack")] == ["stain", "crack"]


def test_the_command_says_what_it_chose_and_takes_the_settings(line):
    rows, said = scan(line.photos, "--session", line.file)
    assert "because “good” is the background class" in said
    assert rows["0-stain.jpg"]["box"]
    rows, _ = scan(line.photos, "--session", line.file, "--look", "whole", "--no-background")
    assert (rows["0-stain.jpg"]["box"], rows["0-stain.jpg"]["subject_score"]) == ("", "")


def test_a_frozen_scan_without_the_cache_reads_only_its_own_folder(line, tmp_path):
    draw_part(tmp_path / "next" / "part.jpg", "stain", SPOT, np.random.default_rng(1))
    shutil.rmtree(f"{line.file}-cache")
    with Session.open(line.file, read_only=True) as session:
        session.hold(only=tmp_path / "next")
        session.scan(tmp_path / "next")
        assert [result.path.name for result in session.results() if result.best_class] == ["part.jpg"]


def test_a_recogniser_of_good_parts_alone_passes_the_check_of_its_onnx_export(parts, tmp_path):
    for flaw in ("stain", "crack"):
        parts.classes.delete(flaw)
    results = [result for result in parts.results() if result.status is not Status.CONFIRMED]
    assert {(result.label, result.note) for result in results} == {("good", ""), ("", "not safely good")}
    assert "on 16 of 16 images" in str(parts.export(tmp_path / "parts.onnx", "onnx"))


def test_a_threshold_does_not_outlive_an_automatic_change_of_look(card):
    with Session.open(card.file, create=True) as session:
        session.add_support(card.support)
        session.settle()
        session.settings.set_threshold(0.9)
        before = session.snapshot()
        session.scan(card.photos)
        after = session.snapshot()
    assert (before.look.close, before.threshold, before.threshold_is_manual) == (False, 0.9, True)
    assert (after.look.close, after.threshold_is_manual) == (True, False)
    assert after.threshold == after.automatic_threshold
