"""Cameras and events, found from made-up frames' names, times and sketches."""

from datetime import datetime, timedelta

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from fsosr.images.sketch import sketch_of
from fsosr.review.duplicates import ANY_EVENT, duplicate_groups
from fsosr.scenes.frames import FrameInfo, FrameSources, Root
from fsosr.scenes.grouping import group_frames
from fsosr.scenes.stations import Deployment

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


# At stations


def visits(frames, **options):
    """The frames' events at stations, numbered in the order of the frames."""
    events = group(frames, at_stations=True, **options).event.tolist()
    return [list(dict.fromkeys(events)).index(event) for event in events]


def test_at_a_station_time_decides_whatever_the_frames_show():
    herd = [frame(n, 3600 * (n // 4) + 10 * (n % 4), view=n, light=n) for n in range(8)]
    assert visits(herd) == [0] * 4 + [1] * 4
    assert len(set(group(herd, at_stations=True).burst)) == 8


def test_two_cameras_at_one_station_see_one_visit_and_two_stations_do_not():
    cameras = [
        card(visits=2, folder=folder, view=view)
        for view, folder in enumerate(["river/left", "river/right", "ridge"])
    ]
    assert visits([each for camera in cameras for each in camera]) == [0, 0, 0, 1, 1, 1] * 2 + [
        2,
        2,
        2,
        3,
        3,
        3,
    ]


def test_two_stations_share_no_event_even_if_one_camera_seems_to_have_taken_both():
    frames = [each for folder in ("north", "south") for each in card(visits=2, folder=folder, device="X")]
    assert visits(frames) == np.arange(4).repeat(3).tolist()


def test_the_frames_of_a_shared_event_keep_their_own_cameras():
    left, right = card(visits=1, folder="river/left"), card(visits=1, folder="river/right", view=1)
    cameras, events = group(left + right, at_stations=True).names()
    assert (cameras, set(events)) == (["river/left"] * 3 + ["river/right"] * 3, {"river/left #1"})


def test_cameras_under_one_folder_that_fire_together_only_by_chance_stay_apart():
    far = card(lambda n: 3700 * (n // 3) + n % 3, folder="region/far", view=1)
    assert len(set(visits(card(folder="region/near") + far))) == 60


@pytest.mark.parametrize("second_start", [6, 20])
def test_a_clock_that_was_reset_joins_no_visits_and_is_pointed_out(second_start):
    reset = (datetime(2017, 1, 1) - START).total_seconds()
    frames = card(lambda n: [reset + 5, 0, reset + second_start][n // 3] + n % 3, visits=3)
    assert visits(frames) == [0] * 3 + [1] * 3 + [2] * 3
    assert group(frames).doubtful.tolist() == [True] * 3 + [False] * 3 + [True] * 3


@pytest.mark.parametrize(("step", "doubted"), [(0, 6), (100, 0)], ids=["one card", "picked from two"])
def test_a_year_back_from_one_file_number_to_the_next_is_pointed_out(step, doubted):
    later = [frame(6 + step + n, n - 365 * 86_400) for n in range(6)]
    assert group(card(visits=2) + later).doubtful.sum() == doubted


def test_numbers_that_are_no_counter_do_not_look_like_resets():
    numbers = np.random.default_rng(0).permutation(90)
    frames = [each._replace(relative=f"north/{n}.jpg") for each, n in zip(card(), numbers, strict=True)]
    assert visits(frames) == [n // 3 for n in range(90)]
    assert not group(frames).doubtful.any()


@pytest.mark.parametrize(
    "folder",
    [
        "river",
        "river/2024-06",
        "river/DCIM/100MEDIA (2)",
        "2024-06/river/left",
        "2024/river",
        "20240601/river",
        "river/card 2/DCIM/101RECNX",
    ],
)
def test_a_station_is_its_top_folder_whatever_lies_below(folder):
    frames = card(visits=1, folder="river/DCIM/100MEDIA") + card(visits=1, folder=folder, device="new")
    assert set(group(frames).station_names()) == {"river"}


def test_a_scanned_card_is_a_station_of_its_own():
    assert set(group(card(visits=1, folder="DCIM/100MEDIA")).station_names()) == {"card"}


def test_a_clock_offset_moves_its_frames_into_the_other_cameras_visits():
    slow = card(lambda n: 3600 * (n // 3) + n % 3 - 600, visits=2, folder="river/right", view=1)
    frames = card(visits=2, folder="river/left") + slow
    assert len(set(visits(frames))) == 4
    assert len(set(visits(frames, deployments=[Deployment("river", "river/right", clock_offset=600)]))) == 2


def test_frames_go_to_the_deployment_of_their_time_and_are_doubted_outside_all():
    hour = timedelta(hours=1)
    first = Deployment("a", "north", start=START, end=START + hour / 2)
    second = Deployment("b", "north", start=START + hour, end=START + 1.5 * hour)
    grouping = group(card(visits=3), deployments=[first, second])
    assert grouping.station_names() == ["a"] * 3 + ["b"] * 6
    assert grouping.doubtful.tolist() == [False] * 6 + [True] * 3


@pytest.mark.parametrize("shift", [0, -7200, None], ids=["local", "UTC", "no time"])
def test_a_clip_joins_the_stills_around_it(shift):
    def trigger(number, seconds):
        clip = frame(number + 1, None if shift is None else seconds + 2 + shift)
        return [
            frame(number, seconds, device="A"),
            clip._replace(relative=f"north/IMG_{number + 1}.MP4", seconds=30),
        ]

    frames = trigger(0, 0) + trigger(2, 80) + trigger(4, 7200)
    assert visits(frames) == [0, 0, 0, 0, 1, 1]
    assert group(frames).cameras == ("north",)
