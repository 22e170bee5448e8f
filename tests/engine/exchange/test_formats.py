"""Each format is read back, and each picture must come with its own label."""

import json
import zipfile
from urllib.parse import parse_qs, urlsplit
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pathvalidate import is_valid_filename
from PIL import ExifTags, Image, PngImagePlugin

from fsosr.errors import UserError
from fsosr.exchange.export import ExportRequest, export, preview
from fsosr.exchange.export.labelled_set import validation_set
from fsosr.exchange.names import distinct
from fsosr.results import Result, Status

CLASSES = [
    "con",
    "a/b",
    "a_b",
    "..",
    "Cat",
    "cat",
    "<b>x</b>",
    "=1+1",
    "$x",
    "no_label",
    "mapping.json",
    "样本",
]


def read_json(path):
    return json.loads(path.read_text(encoding="ascii"))


def read_folders(out):
    from torchvision.datasets import ImageFolder

    names, dataset = read_json(out / "mapping.json")["classes"], ImageFolder(out)
    return [(path, names[dataset.classes[number]]) for path, number in dataset.samples]


def read_huggingface(out):
    rows = [json.loads(line) for line in (out / "metadata.jsonl").read_text().splitlines()]
    assert not any(word in row["file_name"] for row in rows for word in ("train", "test", "val"))
    return [(out / row["file_name"], row["label"]) for row in rows]


def read_ultralytics(out):
    names = read_json(out / "mapping.json")["classes"]
    for split in ("train", "val"):
        assert {path.parent.name for path in out.glob(f"{split}/*/*")} == set(names)
    return [(path, names[path.parent.name]) for path in out.glob("*/*/*")]


def read_fiftyone(out):
    table = read_json(out / "labels.json")
    return [(path, table["classes"][table["labels"][path.stem]]) for path in (out / "data").iterdir()]


def read_label_studio(out):
    names = read_json(out / "mapping.json")["classes"]
    choices = [choice.get("value") for choice in ElementTree.parse(out / "config.xml").iter("Choice")]
    assert choices == list(names)
    assert not any("$" in choice for choice in choices)
    return [
        (
            out / parse_qs(urlsplit(task["data"]["image"]).query)["d"][0],
            names[task["annotations"][0]["result"][0]["value"]["choices"][0]],
        )
        for task in read_json(out / "tasks.json")
    ]


def read_cvat(out):
    names = read_json(out.with_name("out.mapping.json"))["classes"]
    assert "no_label" not in names
    with zipfile.ZipFile(out) as archive:
        return [
            (archive.extract(n, out.with_name("unzipped")), names[n.split("/")[0]])
            for n in archive.namelist()
        ]


READERS = {
    "folders": read_folders,
    "huggingface": read_huggingface,
    "ultralytics": read_ultralytics,
    "fiftyone": read_fiftyone,
    "label-studio": read_label_studio,
    "cvat": read_cvat,
}


@pytest.mark.parametrize("format", READERS)
def test_namesakes_in_awkward_classes_each_keep_their_label(album, tmp_path, format):
    for number, name in enumerate(CLASSES):
        album.add(f"site {number}/IMG_0001.JPG", name)
        album.add(f"site {number}/test été #1 & 100%.png", name)

    album.export(tmp_path / "out", format)

    found = [(album.original(path), label) for path, label in READERS[format](tmp_path / "out")]
    assert len(found) == len(album.results)
    assert set(found) == {(result, result.label) for result in album.results}


def test_the_mapping_file_leads_back_to_each_original(album, tmp_path):
    album.add("a/1.png")
    album.add("b/1.png")
    album.export(tmp_path / "out", "folders")
    images = read_json(tmp_path / "out/mapping.json")["images"]
    assert images == {"cat/1.png": "photos/a/1.png", "cat/1_2.png": "photos/b/1.png"}


@pytest.mark.parametrize(("include", "suggested"), [("confirmed", "left_out"), ("all", "written")])
def test_the_report_and_its_preview_count_every_image(album, tmp_path, include, suggested):
    for status in Status:
        album.add(f"{status}.png", status=status, unknown_score=0.5)
    album.add("unjudged.png", status=Status.UNKNOWN)
    album.add("replaced.png", missing=True)
    expected = {
        "written": {"confirmed": 1, "accepted": 1},
        "left_out": {"unknown": 1, "not reviewed": 1, "rejected": 1, "unreadable": 1, "missing": 1},
    }
    expected[suggested]["suggested"] = 1

    foreseen = preview(album.request(tmp_path / "out", "folders", include=include))
    assert not (tmp_path / "out").exists()
    report = album.export(tmp_path / "out", "folders", include=include)

    assert report == foreseen
    assert {"written": report.written, "left_out": report.left_out} == expected
    assert len(list(tmp_path.glob("out/cat/*"))) == sum(report.written.values())
    assert "1 missing" in str(report)


@pytest.mark.parametrize("format", ["folders", "csv"])
@pytest.mark.parametrize(
    ("choice", "expected", "left_out"),
    [
        ({"only_classes": ["fox", "owl"]}, "abcf", {"not of the chosen classes": 2}),
        ({"skip_classes": ["fox"]}, "def", {"not of the chosen classes": 3}),
        (
            {"selected": [0, 3, 5], "skip_classes": ["owl"]},
            "ad",
            {"not chosen": 3, "not of the chosen classes": 1},
        ),
        ({"duplicates": [[0, 1, 2, 3]]}, "bdef", {"duplicates": 2}),
        ({"duplicates": [[0, 1]], "selected": [0]}, "a", {"not chosen": 5}),
    ],
)
def test_an_export_holds_what_was_chosen(album, tmp_path, format, choice, expected, left_out):
    for name, label in zip("abcdef", ["fox", "fox", "fox", "deer", "deer", "owl"], strict=True):
        album.add(f"{name}.png", label, Status.ACCEPTED if name == "a" else Status.CONFIRMED)
    out = tmp_path / "out"

    report = album.export(out, format, **choice)

    listing = out.read_text() if format == "csv" else " ".join(path.name for path in out.glob("*/*"))
    assert "".join(name for name in "abcdef" if f"{name}.png" in listing) == expected
    assert report.left_out == left_out
    assert report == preview(album.request(out, format, **choice))


def test_a_class_that_the_session_lacks_is_refused(album, tmp_path):
    album.add("1.png", "fox")
    with pytest.raises(UserError, match=r"no class called 'fxo'.*fox"):
        album.export(tmp_path / "out", "folders", skip_classes=["fxo"])


def test_a_class_keeps_its_number_when_others_are_empty_or_deleted(album, tmp_path):
    album.add("1.png", "fox")
    export(ExportRequest(album.results, ["deer", "", "fox"], tmp_path / "out", "fiftyone"))
    assert read_json(tmp_path / "out/labels.json") == {
        "classes": ["deer", "unused_1", "fox"],
        "labels": {"1": 2},
    }


@pytest.mark.parametrize(("format", "suffix"), [("folders", ".png"), ("fiftyone", ".webp")])
def test_webp_is_converted_where_keras_would_skip_it(album, tmp_path, format, suffix):
    album.add("1.webp")
    album.export(tmp_path / "out", format)
    assert [path.suffix for path in tmp_path.glob("out/*/*")] == [suffix]


def test_a_cut_jpeg_and_a_png_with_long_metadata_are_mended_for_other_readers(album, tmp_path):
    cut, edited = album.add("cut.jpg").path, album.add("edited.png").path
    cut.write_bytes(cut.read_bytes()[:-2])
    text = PngImagePlugin.PngInfo()
    text.add_text("history", "edit " * 300_000, zip=True)
    Image.new("RGB", (16, 12)).save(edited, pnginfo=text)
    album.export(tmp_path / "out", "folders")
    assert (tmp_path / "out/cat/cut.jpg").read_bytes().endswith(b"\xff\xd9")
    assert b"history" not in (tmp_path / "out/cat/edited.png").read_bytes()


def test_an_export_of_nothing_is_refused_with_the_reason(album, tmp_path):
    album.add("1.png", status=Status.SUGGESTED)
    with pytest.raises(UserError, match="1 suggested"):
        album.export(tmp_path / "out", "folders")


def test_label_studio_gets_suggestions_as_predictions(album, tmp_path):
    album.add("1.png", status=Status.SUGGESTED, confidence=0.75)
    album.export(tmp_path / "out", "label-studio", include="all")
    [task] = read_json(tmp_path / "out/tasks.json")
    assert "annotations" not in task
    assert task["predictions"][0]["score"] == 0.75


def test_a_reader_that_ignores_exif_depth_and_transparency_sees_each_picture_right(album, tmp_path):
    levels = np.tile(np.linspace(0, 255, 32).astype("uint8"), (16, 1))
    upright = Image.fromarray(levels).convert("RGB")
    turned = Image.Exif()
    turned[ExifTags.Base.Orientation] = 6
    files = {
        "turned.jpg": (upright.transpose(Image.Transpose.ROTATE_90), {"exif": turned}),
        "turned.png": (upright.transpose(Image.Transpose.ROTATE_90), {"exif": turned}),
        "deep.png": (Image.fromarray(levels.astype("uint16") * 257), {}),
        "cmyk.jpg": (upright.convert("CMYK"), {}),
        "alpha.png": (upright.convert("RGBA"), {}),
        "new.avif": (upright, {}),
        "old.gif": (upright, {}),
        "misnamed.jpg": (upright, {"format": "PNG"}),
        "plain.JPG": (upright, {}),
    }
    album.root.mkdir()
    for name, (image, options) in files.items():
        image.save(album.root / name, **options)
        album.results.append(Result(album.root, name, Status.CONFIRMED, "cat"))

    album.export(tmp_path / "out", "folders")

    copies = list(tmp_path.glob("out/cat/*"))
    assert len(copies) == len(files)
    for copy in copies:
        with Image.open(copy) as image:
            assert (image.format, copy.suffix.lower()) in {("JPEG", ".jpg"), ("PNG", ".png")}
            assert image.mode == "RGB"
            assert ExifTags.Base.Orientation not in image.getexif()
            assert np.abs(np.asarray(image.convert("L"), int) - levels).mean() < 4
    plain = tmp_path / "out/cat/plain.JPG"
    assert plain.read_bytes() == (album.root / "plain.JPG").read_bytes()
    assert not plain.samefile(album.root / "plain.JPG")


def test_a_burst_stays_in_one_split_and_a_class_of_one_is_named(album, tmp_path):
    for number in range(10):
        album.add(f"{number}.png")
    album.add("only.png", "lynx")

    report = album.export(tmp_path / "out", "ultralytics", alike=[[0, 1, 2, 3], [3, 4, 5, 6, 7]])

    assert {path.name for path in tmp_path.glob("out/val/*/*")} == {"8.png", "9.png"}
    assert (tmp_path / "out/val/lynx").is_dir()
    assert "lynx" in str(report)


def test_a_split_takes_its_share_of_each_class_and_follows_its_seed():
    labels = dict(enumerate("a" * 100 + "b" * 10))
    held_out = validation_set(labels, [], 0.2, seed=0)
    assert sorted(labels[key] for key in held_out) == ["a"] * 20 + ["b"] * 2
    assert held_out == validation_set(labels, [], 0.2, seed=0) != validation_set(labels, [], 0.2, seed=1)


@settings(max_examples=50)
@given(
    st.dictionaries(st.integers(0, 30), st.sampled_from("abc")),
    st.lists(st.lists(st.integers(0, 30), max_size=5), max_size=6),
    st.floats(0.01, 0.99),
)
def test_no_group_straddles_and_every_class_is_trained(labels, alike, share):
    held_out = validation_set(labels, alike, share, seed=0)
    assert all(len({key in held_out for key in group if key in labels}) <= 1 for group in alike)
    assert {label for key, label in labels.items() if key not in held_out} == set(labels.values())


@settings(max_examples=50)
@given(st.lists(st.text() | st.sampled_from([*CLASSES, "cat_2", "NUL.x", "é" * 300, "?.", " .a", ". ."])))
def test_any_names_become_valid_visible_and_distinct(names):
    safe = distinct(names)
    assert len({name.casefold() for name in safe}) == len(names)
    assert all(is_valid_filename(name, platform="universal") and name[0] != "." for name in safe)
