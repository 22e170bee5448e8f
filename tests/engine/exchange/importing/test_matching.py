"""A row labels the image that it means, and never a namesake."""

import pytest


@pytest.mark.parametrize(
    ("root", "path", "image"),
    [
        ("", "south/1.jpg", "south/1.jpg"),
        ("", "./south/1.jpg", "south/1.jpg"),
        ("", "South\\1.JPG", "south/1.jpg"),
        ("", "photos/north/1.jpg", "north/1.jpg"),
        ("", "/data/photos/north/1.jpg", "north/1.jpg"),
        ("", "D:\\old\\photos\\north\\1.jpg", "north/1.jpg"),
        ("", "D:\\survey\\north\\1.jpg", "north/1.jpg"),
        ("", "e\u0301te\u0301.jpg", "south/été.jpg"),
        ("", "été", "south/été.jpg"),
        ("", "/data/local-files/?d=photos/my%20photo.jpg", "my photo.jpg"),
        ("", "/data/upload/3/0a1b2c3d-my_photo.jpg", "my photo.jpg"),
        ("", "s3://bucket/north/2.jpg?signature=1", "north/2.jpg"),
        ("", "file:///D:/photos/my%20photo.jpg", "my photo.jpg"),
        ("/data/photos/south", "1.jpg", "south/1.jpg"),
        ("/old/name", "south/1.jpg", "south/1.jpg"),
        ("south", "south/1.jpg", "south/1.jpg"),
    ],
)
def test_a_row_finds_its_image(survey, root, path, image):
    assert survey.imported(f"root,path,label\n{root},{path},fox") == {image: "fox"}


@pytest.mark.parametrize(
    ("root", "path", "problem"),
    [
        ("", "1.jpg", "matches 2 images"),
        ("", "1", "matches 2 images"),
        ("", "", "matches no image"),
        ("east", "2.jpg", "matches no image"),
        ("east", "my photo.jpg", "matches no image"),
        ("photos/east", "my photo.jpg", "matches no image"),
        ("/data/photos", "été.jpg", "matches no image"),
        ("/data/photos/2023", "north/2.jpg", "matches no image"),
    ],
)
def test_a_row_that_may_mean_another_image_is_reported(survey, root, path, problem):
    plan = survey.plan(f"root,path,label\n{root},{path},fox")
    assert not plan.is_usable
    assert [problem in text for text in plan.problems] == [True]


@pytest.mark.parametrize(
    ("rows", "labels"),
    [
        ("/old/south/1.jpg,deer\n/old/south/2.jpg,deer\n/old/cam1/1.jpg,fox", {"1.jpg": "fox"}),
        ("/old/cam2/1.jpg,deer", {}),
        ("/old/south/1.jpg,deer\n/old/north/2.jpg,fox", {}),
        ("/old/images/1.jpg,fox", {"1.jpg": "fox"}),
    ],
)
def test_a_moved_folder_is_told_from_another_camera_by_the_whole_table(empty, rows, labels):
    assert empty.add("1.jpg", "2.jpg", root="/new/cam1").imported(f"path,label\n{rows}") == labels


def test_a_row_about_one_scanned_folder_does_not_land_in_another(empty):
    empty.add("1.jpg", root="/2023/north").add("2.jpg", root="/2024/north")
    assert empty.imported("path,label\n/2023/north/2.jpg,fox") == {}


def test_case_and_lost_zeros(empty):
    empty.add("a.jpg", "A.jpg", "007.png")
    assert empty.imported("id,label\nA.jpg,fox\n7,deer") == {"A.jpg": "fox", "007.png": "deer"}


def test_a_file_that_is_at_hand_is_matched_by_content(empty, tmp_path):
    files = {"mine/1.jpg": b"one", "mine/2.jpg": b"two", "theirs/1.jpg": b"six", "theirs/copy.jpg": b"two"}
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content)
    empty.add("1.jpg", "2.jpg", root=tmp_path / "mine")
    for folder, table in [("", "theirs/labels.csv"), (f"{tmp_path}/theirs/", "labels.csv")]:
        plan = empty.plan(f"path,label\n{folder}1.jpg,fox\n{folder}copy.jpg,deer", table)
        assert empty.labels(plan) == {"2.jpg": "deer"}
        assert plan.problems[0].startswith("Line 2:")
    assert empty.imported("path,label\nD:/theirs/copy.jpg,deer", name="theirs/labels.csv") == {
        "2.jpg": "deer"
    }
