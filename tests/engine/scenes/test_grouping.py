"""Cameras and events, found from made-up frames' names, times and sketches."""

from datetime import datetime, timedelta

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from fsosr.images.sketch import sketch_of
from fsosr.review.duplicates import ANY_EVENT, duplicate_groups
from fsosr.scenes.frames import FrameInfo, FrameSources
from fsosr.scenes.grouping import Root, group_frames

START = datetime(2024, 5, 1, 6)
ROOTS = [Root("card", scanned=True), Root("examples", scanned=False)]


def sketch(view, light, moment):
    """A view, under a light that lasts a while, with a little noise of its own."""
    layers = zip((view, 1000 + light, 5000 + moment), (150, 80, 3), strict=True)
    pixels = sum(np.random.default_rng(seed).random((24, 24)) * strength for seed, strength in layers)
    return sketch_of(Image.fromarray(pixels.astype(np.uint8)))


def frame(number, seconds, view=0, light=0, folder="north", device=""):
    taken = None if seconds is None else START + timedelta(seconds=seconds)
    picture = f"{folder} {device} {number}"
    return FrameInfo(0, f"{folder}/IMG_{number}.JPG", picture, taken, device, sketch(view, light, number))


def card(clock=lambda n: 3600 * (n // 3) + n % 3, visits=30, **options):
    return [frame(n, clock(n), light=n // 3, **options) for n in range(3 * visits)]


def group(frames, **options):
    sources = FrameSources()
    columns = sources.columns(frames)
    return group_frames(columns, np.ones(len(frames), bool), sources.listed(), ROOTS, **options)


def names(grouping):
    return [grouping.event_name(row) for row in range(len(grouping.event))]


@pytest.mark.parametrize(
    "clock",
    [lambda n: 3600 * (n // 3) + n % 3, lambda n: None, lambda n: 0, lambda n: 3600 * (n // 3) + n % 3 * 40],
    ids=["bursts", "no clock", "stuck clock", "single shots"],
)
def test_a_trail_cameras_frames_fall_into_their_visits(clock):
    grouping = group(card(clock))
    assert names(grouping) == [f"north #{n // 3 + 1}" for n in range(90)]
    assert grouping.frames(10).tolist() == [9, 10, 11]
    assert grouping.fixed.all()


@pytest.mark.parametrize(("gap", "events"), [(0, 90), (0.5, 90), (60, 30), (7200, 1)])
def test_the_gap_is_the_longest_pause_within_an_event(gap, events):
    assert len(set(group(card(), gap=gap).event)) == events


@pytest.mark.parametrize("aligned", [True, False])
@pytest.mark.parametrize("clock", [lambda n: n, lambda n: 2 * n + 600 * (n // 20), lambda n: None])
def test_parts_on_a_line_share_no_event(aligned, clock):
    parts = [frame(n, clock(n), view=0 if aligned else n, light=n) for n in range(200)]
    examples = [part._replace(root=1, relative=f"good/{n}.jpg") for n, part in enumerate(parts[:6])]
    assert len(set(group(examples + parts[6:]).event)) == 200


def test_photos_without_times_have_no_camera():
    assert set(names(group([frame(n, None, view=n, light=n) for n in range(20)]))) == {""}


def test_a_frame_that_the_animal_fills_stays_in_its_event():
    frames = card()
    frames[4] = frames[4]._replace(sketch=sketch(99, 99, 0))
    assert group(frames).frames(4).tolist() == [3, 4, 5]


def test_examples_taken_from_the_card_keep_their_camera_and_event():
    frames = card()
    copied = frames[4]._replace(root=1, relative="deer/a.jpg")
    moved = frames.pop(7)._replace(root=1, relative="fox/b.jpg")
    stranger = frame(0, 1, view=7)._replace(root=1, relative="fox/c.jpg", picture_hash="another")
    grouping = group([copied, moved, stranger, *frames])
    assert names(grouping)[:3] == ["north #2", "north #3", ""]
    assert grouping.frames(0).tolist() == [6, 7, 8]
    assert grouping.frames(1).tolist() == [9, 1, 10]


def test_the_same_picture_at_another_time_is_another_frame_of_the_same_scene():
    frames = card(visits=3)
    again = frames[1]._replace(relative="south/a.jpg", taken=START + timedelta(days=9))
    stripped = frames[7]._replace(relative="north/a.jpg", taken=None)
    grouping = group([*frames, again, stripped])
    assert names(grouping)[-2:] == ["south #1", "north #3"]
    assert np.flatnonzero(grouping.scene == grouping.scene[0]).tolist() == [0, 1, 2, 9]


def test_a_camera_is_a_folder_and_a_device_however_the_card_numbers_its_folders():
    places = [
        ("east/DCIM/100RECNX", "A"),
        ("east/DCIM/101RECNX", "A"),
        ("west", "A"),
        ("west", "B"),
        ("100RECNX", "A"),
    ]
    frames = [frame(n, 0, view=n, folder=folder, device=device) for n, (folder, device) in enumerate(places)]
    grouping = group(frames)
    assert [grouping.camera_name(row) for row in range(5)] == ["east", "east", "west (A)", "west (B)", "card"]
    assert len(set(grouping.event)) == 5


@settings(max_examples=20)
@given(st.permutations(range(24)), st.integers(0, 24))
def test_the_order_of_scanning_does_not_matter(order, count):
    frames = card(visits=4) + card(lambda n: None, visits=4, folder="south", view=1)
    order = order[:count]
    in_order = dict(zip(sorted(order), names(group([frames[row] for row in sorted(order)])), strict=True))
    assert names(group([frames[row] for row in order])) == [in_order[row] for row in order]


def test_a_fixed_cameras_duplicates_stay_within_an_event():
    events = np.array([ANY_EVENT, 0, 0, 1, 1, 2])
    assert [rows.tolist() for rows in duplicate_groups(np.ones((6, 4)), events)] == [[0, 1, 2], [3, 4]]
