"""Telling a trail camera's info bars from its scene."""

import numpy as np
import pytest
from PIL import Image, ImageDraw

from fsosr.images.info_bars import between_info_bars, between_usual_bars


def scene():
    return Image.fromarray(np.random.default_rng(0).integers(60, 200, (60, 80), np.uint8)).resize((640, 480))


@pytest.mark.parametrize(("ground", "ink"), [(0, 255), (255, 0)])
def test_a_bar_with_letters_is_left_out(ground, ink):
    draw = ImageDraw.Draw(picture := scene())
    draw.rectangle((0, 432, 640, 480), ground)
    draw.text((200, 440), "2024-05-01 06:00:00", ink, font_size=28)
    assert between_info_bars(picture) == pytest.approx((0, 0, 1, 0.9))


def test_a_bar_that_has_no_edge_at_night_is_known_from_the_cameras_other_frames():
    day, night = scene(), Image.new("L", (640, 480))
    for picture in (day, night):
        (draw := ImageDraw.Draw(picture)).rectangle((0, 432, 640, 480), 0)
        draw.text((200, 440), "2024-05-01 06:00:00", 255, font_size=28)
    assert between_info_bars(night) == between_usual_bars([night, day]) == (0, 0, 1, 1)
    assert between_usual_bars([night, day, night, night, day]) == pytest.approx((0, 0, 1, 0.9))


def test_a_black_sky_with_a_bat_in_it_is_no_bar():
    levels = np.array(scene())
    for column, height in enumerate(np.linspace(10, 55, 640).astype(int)):
        levels[:height, column] = 0
    levels[2:8, 600:630] = 255
    assert between_info_bars(Image.fromarray(levels)) == (0, 0, 1, 1)
