"""What the rows of a table do to the images that they match."""

import io
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from fsosr.errors import Cancelled
from fsosr.exchange.csv_table import write_csv
from fsosr.exchange.importing.planning import plan_import
from fsosr.exchange.importing.table import ColumnChoice
from fsosr.results import Result, Status

ROOT = Path("/data/photos")


def as_csv(results):
    stream = io.BytesIO()
    write_csv(results, stream)
    return stream.getvalue()


@pytest.mark.parametrize("label", ["NA", "#N/A", "nan", "NULL", "#REF!", " "])
def test_a_missing_value_is_no_class(survey, label):
    plan = survey.plan(f"path,label\n2.jpg,{label}")
    assert (plan.changes, plan.skipped) == ({}, {"without a label": 1})


@pytest.mark.parametrize(
    ("label", "name"),
    [
        *[(label, "red fox") for label in ("Red Fox", "RED_FOX", "red\xa0fox", "ｒｅｄ fox.")],
        *[("7", "007"), ("7.0", "007"), ("1.10", "1.10"), ("NA", "NA"), ("Cat", "Cat"), ("None", "None")],
    ],
)
def test_a_label_joins_the_class_that_it_means(survey, label, name):
    survey.known.classes.extend(["red fox", "007", "1.1", "NA", "cat", "Cat"])
    assert survey.imported(f"path,label\n2.jpg,{label}") == {"north/2.jpg": name}


def test_a_new_class_takes_its_commonest_spelling(survey):
    plan = survey.plan("path,label\n2.jpg,WREN\nété.jpg,wren\nsouth/1.jpg,wren")
    assert plan.new_classes == {"wren": 3}
    assert "'WREN' as 'wren'" in plan.notes[0]


@pytest.mark.parametrize(
    ("row", "problem"),
    [
        ("été.jpg,robin,maybe", "has the status 'maybe'"),
        ("été.jpg,robin,suggested,wren", "set its status to confirmed"),
        ("été.jpg,robin,unknown,robin", "set its status to confirmed"),
        ("été.jpg,robin,rejected", "clear the label"),
        ("été.jpg,FOX", "may be 'fox' or 'Fox'"),
        ('été.jpg,"fox\nor dog"', "line break"),
        ("broken.jpg,fox", "is unreadable"),
    ],
)
def test_a_doubtful_row_is_reported_and_not_taken(survey, row, problem):
    survey.add("broken.jpg", picture="").known.classes.append("Fox")
    plan = survey.plan(f"path,label,status,best_class\nnorth/1.jpg,wren\n{row}")
    assert survey.labels(plan) == {"north/1.jpg": "wren"}
    assert [text.startswith("Line 3:") and problem in text for text in plan.problems] == [True]
    assert str(plan) == "Imported 1 confirmed; 1 row could not be used."


def test_each_status_comes_back_as_itself_and_a_suggestion_not_at_all(empty):
    labelled = (Status.CONFIRMED, Status.ACCEPTED, Status.SUGGESTED)
    written = [Result(ROOT, f"{each}.jpg", each, "robin" * (each in labelled), "robin") for each in Status]
    plan = empty.add(*(each.relative for each in written)).plan(as_csv(written))
    changes = {answer.status: list(empty.labels(plan, answer.status)) for answer in plan.changes}
    assert changes == {status: [f"{status}.jpg"] for status in ("confirmed", "accepted", "rejected")}
    assert not plan.problems


names = st.text(st.sampled_from("aA'=-+@,;\"\r\n\t é样."), min_size=1, max_size=6)
labels = names.map(str.strip).filter(bool) | st.sampled_from(["NA", "07", "7"])


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.dictionaries(names.map("{}.jpg".format) | st.just("caf\udce9.jpg"), labels, max_size=6))
def test_import_reads_back_what_was_written(empty, wanted):
    written = [Result(ROOT, name, Status.CONFIRMED, label) for name, label in wanted.items()]
    assert type(empty)(empty.folder).add(*wanted).imported(as_csv(written)) == wanted


def test_what_the_user_decided_stays_until_they_take_the_other_answer(empty):
    empty.add("1.jpg", "2.jpg", status=Status.CONFIRMED, label="deer").add("3.jpg", status=Status.REJECTED)
    empty.add("4.jpg", status=Status.ACCEPTED, label="deer")
    plan = empty.plan("path,label\n1.jpg,deer\n2.jpg,wren\n3.jpg,fox\n4.jpg,fox")
    assert (empty.labels(plan), plan.unchanged, plan.new_classes) == ({"4.jpg": "fox"}, 1, {})
    assert "is confirmed as 'wren' here but stays confirmed as 'deer'" in str(plan.disagreements[1])

    plan = plan.taking([2])
    assert (empty.labels(plan), list(plan.disagreements)) == ({"3.jpg": "fox", "4.jpg": "fox"}, [1])
    assert plan.taking([1]).new_classes == {"wren": 1}


def test_rows_that_disagree_about_a_picture_or_its_copy_are_both_reported(survey):
    survey.add("a.jpg", "copy of a.jpg", picture="same")
    plan = survey.plan("path,label\na.jpg,robin\ncopy of a.jpg,wren\n2.jpg,tit\nnorth/2.jpg,tit")
    assert survey.labels(plan) == {"north/2.jpg": "tit"}
    assert [problem[:6] for problem in plan.problems] == ["Line 2", "Line 3"]


def test_the_label_of_a_replaced_picture_does_not_land_on_the_new_one(survey):
    gone = Result(ROOT, "north/2.jpg", Status.CONFIRMED, "robin", missing=True)
    assert survey.imported(as_csv([gone])) == {}


def test_a_long_table_reports_progress_and_can_be_cancelled(survey, tmp_path):
    def cancel_midway(progress):
        if 0 < progress.done < progress.total:
            raise Cancelled

    (tmp_path / "long.csv").write_text("path,label\n" + "2.jpg,fox\n" * 5000)
    with pytest.raises(Cancelled):
        plan_import(tmp_path / "long.csv", survey.known, ColumnChoice(), cancel_midway)
