import os
from contextlib import suppress
from unicodedata import normalize

import pytest

from fsosr import UserError
from fsosr.images import find
from fsosr.images.examples import IN_NO_CLASS, find_examples
from fsosr.images.find import UNLISTABLE, as_listed, find_images


def touch(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(b"abc")


def listed(folder):
    return [file.relative for file in find_images(folder).files]


def test_every_image_is_listed_under_its_own_path(tmp_path):
    names = [
        "UPPER.JPG",
        "a/IMG_0001.jpg",
        "b/IMG_0001.jpg",
        "it's, [a] #1.jfif",
        "x.jpg/y.tif",
        "样本/été 100%.png",
    ]
    touch(tmp_path, *names)
    assert listed(tmp_path) == names
    first = find_images(tmp_path).files[0]
    assert (first.size, first.mtime_ns) == (3, (tmp_path / names[0]).stat().st_mtime_ns)


def test_a_name_that_is_not_utf8_leads_back_to_its_file(tmp_path):
    try:
        touch(tmp_path, os.fsdecode(b"caf\xe9.jpg"))
    except (OSError, UnicodeError):
        pytest.skip("this file system only takes Unicode names")
    assert [(tmp_path / name).read_bytes() for name in listed(tmp_path)] == [b"abc"]


def test_a_date_centuries_away_fits_in_64_bits(tmp_path):
    touch(tmp_path, "a.jpg")
    os.utime(tmp_path / "a.jpg", (0, 10**10))
    assert abs(find_images(tmp_path).files[0].mtime_ns) < 2**63


def test_litter_is_skipped_in_silence(tmp_path):
    touch(tmp_path, "a.jpg", "._a.jpg", ".thumbnails/a.jpg", "Thumbs.db", "notes.txt", "jpg", "._clip.mov")
    touch(
        tmp_path,
        "__MACOSX/a.jpg",
        "b/@eaDir/a.jpg/SYNOPHOTO_THUMB_M.jpg",
        "$RECYCLE.BIN/a.jpg",
        "#recycle/a.jpg",
    )
    assert listed(tmp_path) == ["a.jpg"]
    assert find_images(tmp_path).left_out == {}


def test_raw_and_video_are_counted_with_the_reason(tmp_path):
    touch(tmp_path, "a.CR2", "b.nef", "c.MKV")
    counts = {reason.split(",")[0]: count for reason, count in find_images(tmp_path).left_out.items()}
    assert counts == {"camera RAW": 2, "video": 1}


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_an_export_is_told_by_its_mapping_file_from_a_folder_with_another(tmp_path, line_end):
    touch(tmp_path, "ours/fox/a.jpg", "theirs/fox/a.jpg")
    mapping = '{\n "classes": {\n  "fox": "fox"\n },\n "images": {\n  "fox/a.jpg": "photos/a.jpg"\n }\n}'
    (tmp_path / "ours/mapping.json").write_text(mapping, newline=line_end)
    (tmp_path / "theirs/mapping.json").write_text('{"classes": {"fox": 0}}')
    assert listed(tmp_path) == ["theirs/fox/a.jpg"]


@pytest.mark.usefixtures("needs_links")
def test_links_are_followed_once_and_loops_never(tmp_path):
    touch(tmp_path, "photos/real/a.jpg", "elsewhere/b.jpg", "outside.jpg")
    links = {
        "alias": "real",
        "real/loop": "..",
        "up": "..",
        "self": "self",
        "more": "../elsewhere",
        "gone.jpg": "x",
    }
    for name, target in links.items():
        (tmp_path / "photos" / name).symlink_to(target)
    assert listed(tmp_path / "photos") == ["gone.jpg", "more/b.jpg", "real/a.jpg"]


def test_a_folder_that_cannot_be_listed_is_counted(tmp_path, monkeypatch):
    touch(tmp_path, "a.jpg", "private/b.jpg")
    scandir = os.scandir

    def guarded(path):
        if str(path).endswith("private"):
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    monkeypatch.setattr(find.os, "scandir", guarded)
    assert listed(tmp_path) == ["a.jpg"]
    assert find_images(tmp_path).left_out == {UNLISTABLE: 1}


@pytest.mark.parametrize("name", ["absent", "a.jpg"])
def test_what_is_no_folder_is_refused(tmp_path, name):
    touch(tmp_path, "a.jpg")
    with pytest.raises(UserError, match=name):
        find_images(tmp_path / name)


def examples_in(folder):
    classes, left_out = find_examples(folder)
    names = {name: [path.name for path in paths] for name, paths in classes.items()}
    return names, {path.name: reason.split(",")[0] for path, reason in left_out.items()}


def test_each_subfolder_is_a_class_and_the_other_images_are_named(tmp_path):
    touch(
        tmp_path, "wren/2.jpg", "wren/old/1.jpg", "wren/3.nef", "empty/notes.txt", "loose.jpg", ".git/a.jpg"
    )
    touch(tmp_path, "sorted/wren/4.jpg")
    (tmp_path / "sorted/mapping.json").write_text('{"classes": {}, "images": {}}')
    with suppress(OSError):  # Windows makes links only in developer mode.
        (tmp_path / "loop").symlink_to(".")
    assert examples_in(tmp_path) == (
        {"empty": [], "wren": ["2.jpg", "1.jpg"]},
        {"loose.jpg": IN_NO_CLASS, "3.nef": "camera RAW", "4.jpg": "in an export"},
    )


@pytest.mark.parametrize(
    ("files", "classes", "left_out"),
    [
        ("train/fox/1 Val/fox/2 Val/owl/3", {"fox": "21", "owl": "3"}, ""),
        ("train/fox/1", {"fox": "1"}, ""),
        ("train/good/1 test/crack/2 test/3 ground_truth/crack/4", {"crack": "2", "good": "1"}, "43"),
        ("train/steam/1 bus/2", {"bus": "2", "train": "1"}, ""),
        ("valid/1 test/2", {"test": "2", "valid": "1"}, ""),
    ],
)
def test_splits_are_not_taken_for_classes_nor_classes_for_splits(tmp_path, files, classes, left_out):
    touch(tmp_path, *(f"{name}.jpg" for name in files.split()))
    found, others = examples_in(tmp_path)
    assert found == {name: [f"{each}.jpg" for each in numbers] for name, numbers in classes.items()}
    assert list(others) == [f"{each}.jpg" for each in left_out]


def test_a_name_with_its_accents_composed_otherwise_leads_to_the_file_on_disk(tmp_path):
    on_disk = normalize("NFD", "été/café.jpg")
    touch(tmp_path, on_disk)
    assert as_listed(tmp_path / normalize("NFC", on_disk)) == tmp_path / listed(tmp_path)[0]
    assert as_listed(tmp_path / "où/ça.jpg") == tmp_path / "où/ça.jpg"
