import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from PySide6.QtCore import QRect

from fsgui.window.state.listing import Listing, Section
from fsgui.window.tabs.review.canvas import GridGeometry


@given(st.lists(st.integers(1, 30), min_size=1, max_size=4), st.integers(200, 1500), st.data())
def test_the_grid_finds_exactly_the_tiles_that_an_area_touches(counts, width, data):
    listing = Listing.of(Section("", "", "", np.arange(count)) for count in counts)
    places = GridGeometry(listing, width, 100, 20)
    corner = data.draw(st.integers(0, width)), data.draw(st.integers(0, places.height))
    area = QRect(*corner, data.draw(st.integers(1, 400)), data.draw(st.integers(1, 400)))
    touched = [position for position in range(sum(counts)) if places.tile(position).intersects(area)]
    assert list(places.tiles_in(area)) == touched
