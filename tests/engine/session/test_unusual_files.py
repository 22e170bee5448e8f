"""Files that are damaged, that look alike only in their first frame, or whose names have two spellings."""

from unicodedata import normalize

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageDraw


def result_of(session, path):
    (result,) = [each for each in session.results() if each.path == path and not each.missing]
    return result


def test_a_jpeg_without_its_end_is_labelled_with_a_note(session, job):
    path = job.of("fir")[0]
    before = result_of(session, path)
    path.write_bytes(path.read_bytes()[:-2])
    assert not session.scan(job.photos).unreadable
    after = result_of(session, path)
    assert (after.best_class, before.note) == (before.best_class, "")
    assert "end of the file is missing" in after.note


def save_white_shape(path, size):
    image = Image.new("RGBA", (64, 64), (255, 255, 255, 0))
    ImageDraw.Draw(image).ellipse((0, 0, size, size), "white")
    image.save(path, "PNG")


def save_stack(path, size):
    stack = np.zeros((2, 64, 64), "u1")
    stack[1, :size] = 200
    tifffile.imwrite(path, stack, imagej=True, metadata={"axes": "ZYX"})


@pytest.mark.parametrize("save", [save_white_shape, save_stack])
def test_pictures_with_the_same_blank_first_frame_share_no_label(session, job, save):
    first, second, moved = (job.photos / f"{name}.tif" for name in ("first", "second", "moved"))
    save(first, 20)
    save(second, 50)
    session.scan(job.photos)
    session.confirm(first, "small")
    assert result_of(session, second).status != "confirmed"

    moved.write_bytes(first.read_bytes() + b"other metadata")
    save(first, 60)
    session.scan(job.photos)
    assert result_of(session, first).status != "confirmed"
    assert result_of(session, moved).status == "confirmed"


def test_a_name_from_a_macs_file_dialog_means_the_file_that_was_scanned(session, job):
    on_disk, composed = (job.photos / normalize(form, "été/café.jpg") for form in ("NFD", "NFC"))
    on_disk.parent.mkdir()
    job.of("fir")[0].rename(on_disk)
    session.scan(composed.parent)
    count = len(session.results())
    session.add_examples("pine", [composed])
    assert (len(session.results()), result_of(session, on_disk).label) == (count, "pine")
