import io
from pathlib import Path

import pytest

from fsosr.errors import UserError
from fsosr.exchange.csv_table import write_csv
from fsosr.exchange.importing import plan_import
from fsosr.results import Result, Status

ROOT = Path("/data/photos")
NAMES = ["site 1/IMG_1.jpg", "site 2/IMG_1.jpg", "site 2/été.jpg"]
UNLABELLED = [Result(ROOT, name, Status.UNKNOWN) for name in NAMES]


@pytest.fixture
def plan(tmp_path):
    def planned(content, results=UNLABELLED):
        (tmp_path / "table").write_bytes(content if isinstance(content, bytes) else content.encode())
        return plan_import(tmp_path / "table", results)

    return planned


def as_csv(results):
    stream = io.BytesIO()
    write_csv(results, stream)
    return stream.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        "path,label\nété.jpg,mésange\n",
        "\ufeffpath,label\r\nété.jpg,mésange\r\n,\r\n",
        "path;label\r\nété.jpg;mésange".encode("cp1252"),
        "path\tlabel\r\nété.jpg\tmésange".encode("utf-16"),
        "path,label\rété.jpg,mésange\r",
        "sep=;\nBirds, 2024\n\nCount;Species;File name\n2,5;mésange;été.jpg\n",
        ' Path , Label \nété.jpg , "mésange"\n',
        '{"file_name": "été.jpg", "label": "m\\u00e9sange", "box": [1, 2]}\n\n',
        '\ufeff{"path": "été.jpg", "label": "mésange", "status": null}\r\n',
    ],
)
def test_a_table_is_read_as_people_save_it(plan, content):
    result = plan(content)
    assert (result.confirm, result.problems) == ({2: "mésange"}, [])


@pytest.mark.parametrize(
    ("root", "path", "index"),
    [
        ("", "site 2/IMG_1.jpg", 1),
        ("", "./site 2/IMG_1.jpg", 1),
        ("", "site 2\\img_1.JPG", 1),
        ("", "photos/site 1/IMG_1.jpg", 0),
        ("", "/data/photos/site 1/IMG_1.jpg", 0),
        ("", "D:\\old\\photos\\site 1\\IMG_1.jpg", 0),
        ("", "e\u0301te\u0301.jpg", 2),
        ("/data/photos/site 2", "IMG_1.jpg", 1),
        ("/old/name", "site 2/IMG_1.jpg", 1),
    ],
)
def test_a_row_finds_its_image(plan, root, path, index):
    assert plan(f"root,path,label\n{root},{path},robin").confirm == {index: "robin"}


@pytest.mark.parametrize(
    ("row", "problem"),
    [
        ("IMG_1.jpg,robin", "matches 2 images"),
        ("site 3/été.jpg,robin", "matches no image"),
        ("été.jpg,robin,,,/data/photos", "matches no image"),
        (",robin", "matches no image"),
        ("été.jpg,robin,maybe", "has the status 'maybe'"),
        ("été.jpg,robin,suggested,wren", "set its status to confirmed"),
        ("été.jpg,robin,unknown,robin", "set its status to confirmed"),
        ("été.jpg,robin,rejected", "clear the label"),
    ],
)
def test_a_doubtful_row_is_reported_and_not_taken(plan, row, problem):
    result = plan(f"path,label,status,best_class,root\nsite 1/IMG_1.jpg,wren\n{row}")
    assert (result.confirm, result.reject) == ({0: "wren"}, [])
    assert [(line, problem in text) for line, text in result.problems] == [(3, True)]
    assert str(result) == "Imported 1 confirmed; 1 row could not be used."


def test_each_status_comes_back_as_itself_and_a_suggestion_not_at_all(plan):
    labelled = (Status.CONFIRMED, Status.ACCEPTED, Status.SUGGESTED)
    written = [Result(ROOT, f"{each}.jpg", each, "robin" * (each in labelled), "robin") for each in Status]
    result = plan(as_csv(written), [Result(ROOT, each.relative, Status.UNKNOWN) for each in written])
    assert (result.confirm, result.accept, result.reject) == ({0: "robin"}, {1: "robin"}, [4])
    assert not result.problems

    again = plan(as_csv(written), written)
    assert not any([again.confirm, again.accept, again.reject, again.problems])


@pytest.mark.parametrize(("status", "label"), [("confirmed", "wren"), ("rejected", ""), ("unreadable", "")])
def test_what_the_user_decided_stays(plan, status, label):
    result = plan("path,label\n1.jpg,robin", [Result(ROOT, "1.jpg", Status(status), label)])
    assert not result.confirm
    assert status in result.problems[0].text


def test_rows_that_disagree_are_both_reported(plan):
    result = plan(
        "path,label\nété.jpg,robin\nsite 2/été.jpg,wren\nsite 1/IMG_1.jpg,tit\nsite 1/IMG_1.jpg,tit"
    )
    assert result.confirm == {0: "tit"}
    assert [problem.line for problem in result.problems] == [2, 3]


def test_the_label_of_a_replaced_picture_does_not_land_on_the_new_one(plan):
    results = [
        Result(ROOT, "1.jpg", Status.CONFIRMED, "robin", missing=True),
        Result(ROOT, "1.jpg", Status.UNKNOWN),
    ]
    assert plan(as_csv(results), results).confirm == {}
    assert plan("path,label\n1.jpg,wren", results).confirm == {1: "wren"}


def test_a_namesake_from_another_camera_is_not_taken_for_a_moved_image(plan, tmp_path):
    here = [Result(tmp_path / "north", "1.jpg", Status.UNKNOWN)]
    both = plan("root,path,label\n/old/south,1.jpg,wren\n/old/north,1.jpg,robin", here)
    assert (both.confirm, [problem.line for problem in both.problems]) == ({0: "robin"}, [2])

    for camera, content in [("north", b"one picture"), ("south", b"another picture")]:
        (tmp_path / camera).mkdir()
        (tmp_path / camera / "1.jpg").write_bytes(content)
    assert plan(f"root,path,label\n{tmp_path / 'south'},1.jpg,wren", here).confirm == {}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no columns"),
        ("1.jpg,robin", "no columns"),
        ('path,label\n1.jpg,"robin\n2.jpg,wren', "Line 2"),
        ("path,label\n1.jpg,robin\n2.jpg,tit, blue", "Line 3"),
        (bytes(range(256)), "save it as CSV"),
        ('{"path": "1.jpg", "label": "a"}\n{"path": ', "Line 2"),
        ('{"path": "1.jpg", "label": ["a", "b"]}', "Line 1"),
    ],
)
def test_what_is_no_table_of_labels_is_refused(plan, content, message):
    with pytest.raises(UserError, match=message):
        plan(content)
