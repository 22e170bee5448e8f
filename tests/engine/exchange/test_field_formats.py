"""The exports for camera traps and inspection."""

import csv
import json
from datetime import datetime, timedelta

from PIL import Image

from fsosr.results import Status

DAWN = datetime(2024, 5, 6, 5)


def test_events_has_a_record_for_each_visit_and_species(album, tmp_path):
    def frame(name, label, event, seconds, **fields):
        taken = DAWN + timedelta(seconds=seconds)
        album.add(f"north/{name}.png", label, camera="north", event=f"north #{event}", taken=taken, **fields)

    frame("late", "=fox", 3, 5400.5, status=Status.SUGGESTED, confidence=0.7)
    frame("second", "=fox", 1, 1, digest="same")
    frame("copy", "=fox", 1, 1, digest="same", scanned=False)
    frame("first", "=fox", 1, 0, status=Status.ACCEPTED, missing=True)
    frame("other", "deer", 1, 2)
    frame("none", "empty", 2, 600, is_background=True)
    album.add("example.png", "deer", scanned=False)

    report = album.export(tmp_path / "records.csv", "events", include="all")

    with report.destination.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    shown = "Station", "Species", "DateTimeOriginal", "delta.time.hours", "FileName", "n_images", "status"
    assert [[row[column] for column in shown] for row in rows] == [
        ["north", "'=fox", "2024-05-06 05:00:00", "0.0", "first.png", "2", "confirmed"],
        ["north", "'=fox", "2024-05-06 06:30:00", "1.5", "late.png", "1", "suggested"],
        ["north", "deer", "2024-05-06 05:00:02", "0.0", "other.png", "1", "confirmed"],
    ]
    assert report.left_out == {"of the background class": 1, "examples": 1}


def test_an_event_with_a_doubtful_time_does_not_part_two_that_are_not_independent(album, tmp_path):
    for minutes in range(3):
        when = {"taken": DAWN + timedelta(minutes=minutes), "has_doubtful_time": minutes == 1}
        album.add(f"{minutes}.png", "fox", station="north", event=f"north #{minutes}", **when)
    assert "They make 2 records." in album.export(tmp_path / "out.csv", "events", independence=30).notes


def test_megadetector_has_a_detection_for_all_but_the_background(album, tmp_path):
    album.add("1.png", "fox", Status.SUGGESTED, confidence=0.6, subject_score=0.9, box=(0.1, 0.2, 0.5, 0.3))
    album.add("2.png", "empty", Status.SUGGESTED, subject_score=0.1, is_background=True)
    album.add("3.png", "", Status.UNKNOWN, root=tmp_path / "more")
    album.add("4.png", "", Status.UNREADABLE)
    album.add("fox/5.png", "fox", root=tmp_path.parent / "examples", scanned=False)

    output = json.loads(album.export(tmp_path / "out.json", "megadetector").destination.read_text())

    assert output["classification_categories"]["1"] == "fox"
    fox = {"category": "1", "conf": 0.9, "bbox": [0.1, 0.2, 0.4, 0.1], "classifications": [["1", 0.6]]}
    assert [{key: image[key] for key in image.keys() - {"fsgui"}} for image in output["images"]] == [
        {"file": "photos/1.png", "detections": [fox]},
        {"file": "photos/2.png", "detections": []},
        {"file": "more/3.png", "detections": [{"category": "1", "conf": 0.5, "bbox": [0, 0, 1, 1]}]},
        {"file": "photos/4.png", "failure": "Failure image access", "detections": None},
    ]


def test_crops_are_cut_to_the_box_and_unknowns_kept_apart(album, tmp_path):
    album.add("1.png", "unknown", box=(0.25, 0.5, 0.75, 1))
    album.add("2.png", "", Status.UNKNOWN)
    album.export(tmp_path / "out", "crops", include="all")
    sizes = {path.parent.name: Image.open(path).size for path in (tmp_path / "out").glob("*/*.png")}
    assert sizes == {"unknown_2": (8, 6), "unknown": (16, 12)}
