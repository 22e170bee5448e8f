"""Clips among the stills: their picture, their time, and the features that they meet."""

from contextlib import closing
from datetime import timedelta

import numpy as np
import pytest
from PIL import Image

from fsosr import Session
from fsosr.images.clip import Playback
from fsosr.images.decode import UnreadableImage, open_image, open_source
from tests.engine.cards import START, write_clip


@pytest.fixture
def spot(tmp_path):
    Image.new("RGB", (8, 8), "red").save(tmp_path / "spot.png")
    return tmp_path / "spot.png"


def redness(picture):
    red, green, _ = np.moveaxis(np.asarray(picture, int), -1, 0)
    return np.count_nonzero(red - green > 150) / 90**2


@pytest.mark.parametrize(
    ("name", "codec", "key_frames"),
    [("a.AVI", "mjpeg", 1), ("a.mp4", "h264", 5), ("a.MOV", "h264", 100), ("a.avi", "h264", 100)],
)
def test_a_clips_picture_is_a_frame_with_the_subject(tmp_path, spot, name, codec, key_frames):
    with open_source(write_clip(tmp_path / name, spot, START, codec, key_frames)) as source:
        picture, facts = source.decode(None)
    assert redness(picture) > 0.9
    assert (facts.taken, facts.width, facts.height) == (START, 320, 240)
    assert facts.seconds == pytest.approx(4, abs=0.3)


def test_a_phones_upright_clip_is_turned(tmp_path, spot):
    picture = open_image(write_clip(tmp_path / "a.mov", spot, rotation=-90))
    # The subject is below the middle of the stored frame, which a quarter turn clockwise takes to the left.
    assert picture.size == (240, 320)
    assert redness(picture.crop((0, 0, 145, 320))) > 0.9


def test_a_clip_whose_tags_are_not_utf_8_is_read(tmp_path, spot):
    clip = write_clip(tmp_path / "a.avi", spot, START, "mjpeg")
    assert b"Lavf" in clip.read_bytes()
    clip.write_bytes(clip.read_bytes().replace(b"Lavf", b"\xe9t\xe9\xff"))
    with open_source(clip) as source:
        assert source.decode(None)[1].taken == START


def test_a_damaged_clip_gives_its_cause_and_a_cut_avi_what_it_has(tmp_path, spot):
    for path in (write_clip(tmp_path / "a.mp4", spot), write_clip(tmp_path / "a.avi", spot, codec="mjpeg")):
        path.write_bytes(path.read_bytes()[: path.stat().st_size * 4 // 5])
    with pytest.raises(UnreadableImage, match="index is missing"):
        open_image(tmp_path / "a.mp4")
    assert redness(open_image(tmp_path / "a.avi")) > 0.9


def test_a_clip_is_one_row_in_the_event_of_the_stills_before_it(card, tmp_path):
    fir = min(card.support.glob("fir/*"))
    clip = write_clip(card.photos / "north" / "IMG_0018.MP4", fir)
    with card.start() as session:
        *_, still, row = session.results(card.photos)
        assert (row.path, row.event, row.taken) == (clip, still.event, still.taken + timedelta(seconds=1))
        left, top, right, bottom = row.box
        assert top < 145 / 240 < bottom
        assert right - left < 0.6

        session.events.confirm(still.path, "pine")
        assert session.results(card.photos)[-1].label == "pine"
        session.export(tmp_path / "set", "folders", images=clip)
        assert [Image.open(path).format for path in tmp_path.glob("set/pine/*")] == ["JPEG"]
        session.share(clip, tmp_path / "ana")
        assert next(tmp_path.glob("ana/**/*.MP4")).read_bytes() == clip.read_bytes()


def test_a_clip_keeps_its_label_and_its_box_when_its_time_is_mended(job):
    fish = job.of("fish")[0]
    clip = write_clip(job.photos / "clip.mp4", fish, START)
    with job.start() as session:
        session.confirm([session.objects.draw(clip, (0.1, 0.4, 0.5, 0.8))], "trout")
    write_clip(clip, fish, START + timedelta(hours=1))
    with Session.open(job.file) as session:
        session.scan(job.photos)
        [found] = session.objects.results()
        assert (found.label, found.missing, found.taken) == ("trout", False, START + timedelta(hours=1))


@pytest.mark.parametrize(("name", "codec"), [("a.mp4", "mpeg4"), ("a.mov", "libx264"), ("a.avi", "mjpeg")])
def test_a_frame_is_the_same_in_whichever_order_it_is_asked_for(job, tmp_path, name, codec):
    path = write_clip(tmp_path / name, job.of("fish")[0], codec=codec, key_frames=12)
    with closing(Playback(path)) as clip:
        assert clip.seconds == pytest.approx([number / 10 for number in range(40)])
        in_order = [clip.frame(number) for number in range(40)]
        assert len({frame.tobytes() for frame in in_order[20:30]}) == 10
        assert all(clip.frame(number) == in_order[number] for number in (39, 23, 22, 27, 0, 24, 24, 39))
        assert clip.frame(clip.clearest).tobytes() == open_image(path, 1000).tobytes()
