from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QAbstractButton, QAbstractItemView, QComboBox, QLabel, QLineEdit, QSlider

from fsgui.engine.messages import Call
from fsgui.window.commands import MENUS
from fsgui.window.review.geometry import Geometry
from fsgui.window.review.listing import Listing, Section
from fsgui.window.tasks import Task
from fsgui.window.theme import DARK, LIGHT
from fsosr.progress import Progress


def test_the_theme_and_layout_are_remembered_and_every_tab_fits_a_small_screen(user, job):
    for index in (1, 2, 3):
        user.press(f"Ctrl+{index + 1}")
        user.until(lambda: user.space.tabs.currentWidget().content)
    user.state.selection.set(user.listed[:1])
    user.press("Ctrl+2", "Esc")
    assert user.selected == []
    assert user.window.minimumSizeHint().width() <= 1366
    assert user.window.minimumSizeHint().height() <= 700
    user.press("Ctrl+1", "Ctrl+=")
    side = user.grid.side
    user.menu("Dark theme")
    user.quit()
    user.launch(job.file)
    assert user.grid.side == side
    assert user.grid.grab().toImage().pixelColor(1, 1) == QColor(DARK.base)


def test_controls_have_names_and_the_sheet_has_every_shortcut(user):
    kinds = QAbstractButton, QAbstractItemView, QComboBox, QLineEdit, QSlider
    controls = [each for kind in kinds for each in user.window.findChildren(kind) if each.isVisible()]
    focusable = [each for each in controls if each.focusPolicy() != Qt.FocusPolicy.NoFocus]
    assert len(focusable) > 10
    assert [each for each in focusable if not (each.accessibleName() or each.property("text"))] == []

    user.press("F1")
    sheet = {each.text() for each in user.dialog.findChildren(QLabel)}
    commands = [command for menu in MENUS.values() for command in menu if command and command.keys]
    assert {command.text.replace("&", "").rstrip("…") for command in commands} <= sheet
    assert max(Counter(keys for command in commands for keys in command.keys.split()).values()) == 1


def test_only_the_buttons_of_the_start_page_stand_out_from_it(newcomer):
    window = newcomer.launch().window
    picture, ground = window.grab().toImage(), QColor(LIGHT.panel)
    steps = [each for each in window.start_page.findChildren(QLabel) if each.text()[:1].isdigit()]
    assert len(steps) == 3
    for step in steps:
        assert picture.pixelColor(step.mapTo(window, step.rect().topRight())) == ground


@pytest.mark.parametrize(("reads_files", "ending"), [(True, " · 10 per s · 8 s left"), (False, "")])
def test_the_time_left_is_given_for_files_but_not_for_a_fit(qapp, monkeypatch, reads_files, ending):
    task = Task(Call(1, "work"), "Working", lambda request: None)
    for second in range(3):
        monkeypatch.setattr("fsgui.window.tasks.time", SimpleNamespace(monotonic=lambda now=second: now))
        task.advance(Progress("Stage", 10 * second, 100), pausable=reads_files)
    assert task.summary() == f"Stage · 20 / 100{ending}"


@pytest.mark.parametrize("colours", [LIGHT, DARK])
def test_text_has_the_contrast_that_wcag_asks_for(colours):
    def luminance(name):
        parts = np.array(QColor(getattr(colours, name)).getRgbF()[:3])
        linear = np.where(parts <= 0.04045, parts / 12.92, ((parts + 0.055) / 1.055) ** 2.4)
        return linear @ [0.2126, 0.7152, 0.0722] + 0.05

    pairs = [
        (ink, paper) for ink in ("text", "muted", "accent") for paper in ("base", "panel", "accent_wash")
    ]
    for pair in [*pairs, ("unknown", "unknown_wash"), ("danger", "danger_wash"), ("on_accent", "accent")]:
        darker, lighter = sorted(map(luminance, pair))
        assert lighter / darker >= 4.5, pair


@given(st.lists(st.integers(1, 30), min_size=1, max_size=4), st.integers(200, 1500), st.data())
def test_the_grid_finds_exactly_the_tiles_that_an_area_touches(counts, width, data):
    listing = Listing.of(Section("", "", "", np.arange(count)) for count in counts)
    places = Geometry(listing, width, 100, 20)
    corner = data.draw(st.integers(0, width)), data.draw(st.integers(0, places.height))
    area = QRect(*corner, data.draw(st.integers(1, 400)), data.draw(st.integers(1, 400)))
    touched = [position for position in range(sum(counts)) if places.tile(position).intersects(area)]
    assert list(places.tiles_in(area)) == touched
