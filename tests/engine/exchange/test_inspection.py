"""The page that ends a batch of parts."""

from dataclasses import replace

import pytest

from fsosr import UserError
from fsosr.results import Status


@pytest.fixture
def batch(album):
    for number in range(5):
        album.add(f"good {number}.png", "good", is_background=True)
    album.add("passed.png", "good", Status.SUGGESTED, is_background=True)
    album.add("example.png", "good", is_background=True, scanned=False)
    album.add("slight.png", "<b>crack", subject_score=0.6, box=(0.2, 0.2, 0.6, 0.6))
    album.add("glaring.png", "<b>crack", Status.SUGGESTED, subject_score=0.9)
    return album


def test_the_page_has_the_yield_and_each_kind_of_defect_with_its_worst_first(batch, tmp_path):
    report = batch.export(tmp_path / "batch.html", "inspection")
    page = (tmp_path / "batch.html").read_text("utf-8")
    assert report.notes == ["The yield is 75% to 87.5%."]
    assert "Parts inspected: 8. Passed: 6, of which 1 without" in page
    assert "&lt;b&gt;crack</th><td>2</td><td>1</td>" in page
    assert page.index("glaring.png") < page.index("slight.png")
    assert page.count("data:image/jpeg") == 3


def test_a_flagged_part_makes_the_yield_a_range_and_a_lost_file_still_counts(batch, tmp_path):
    batch.add("flagged.png", "", Status.UNKNOWN)
    batch.add("lost.png", "dent").path.unlink()
    report = batch.export(tmp_path / "batch.html", "inspection")
    assert report.notes == ["The yield is 60% to 80%."]
    assert "lost.png, confirmed, file missing" in (tmp_path / "batch.html").read_text("utf-8")


def test_a_part_with_several_boxes_counts_once_and_fails_if_any_is_a_defect(batch, tmp_path):
    boxed = replace(batch.results[0], box=(0, 0, 0.5, 0.5))
    dent = replace(boxed, object_id=2, label="dent", is_background=False)
    batch.results[:1] = replace(boxed, object_id=1), dent, replace(dent, object_id=3)
    assert batch.export(tmp_path / "batch.html", "inspection").notes == ["The yield is 62.5% to 75%."]


def test_the_page_says_which_parts_the_yield_leaves_out(batch, tmp_path):
    batch.add("damaged.png", "", Status.UNREADABLE)
    batch.export(tmp_path / "batch.html", "inspection", skip_classes=["<b>crack"])
    assert "1 unreadable, 2 not of the chosen classes" in (tmp_path / "batch.html").read_text("utf-8")


def test_without_a_class_of_good_parts_there_is_no_yield(batch, tmp_path):
    with pytest.raises(UserError, match="class of good parts"):
        batch.export(tmp_path / "batch.html", "inspection", background="")
