import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial import KDTree

from fsosr.arrays import unit
from fsosr.errors import Cancelled
from fsosr.review import map as tsne
from fsosr.review.map import lay_out


def clusters(kinds, each, dim=16):
    random = np.random.default_rng(0)
    kind = np.repeat(np.arange(kinds), each)
    return unit(random.normal(size=(kinds, dim))[kind] + random.normal(0, 0.25, (len(kind), dim))), kind


def purity(points, kind):
    """The share of images whose nearest neighbour on the map is of their kind."""
    return np.mean(kind[KDTree(points).query(points, 2)[1][:, 1]] == kind)


def only(points, count):
    """The places of the first images, among `count` in all."""
    return np.vstack([points, np.full((count - len(points), 2), np.nan)])


def test_similar_images_gather_and_the_same_input_gives_the_same_map():
    directions, kind = clusters(4, 25)
    points = lay_out(directions)
    assert purity(points, kind) == 1
    assert np.array_equal(points, lay_out(directions))


def test_a_new_kind_forms_its_own_cluster_while_the_rest_stay_put():
    directions, kind = clusters(4, 30)
    before = lay_out(directions[:90])
    after = lay_out(directions, only(before, 120))
    assert np.array_equal(after[:90], before)
    assert purity(after, kind) > 0.97


def test_a_lone_newcomer_lands_among_its_kind():
    directions, kind = clusters(3, 20)
    before = lay_out(directions[:-1])
    after = lay_out(directions, only(before, 60))
    assert np.array_equal(after[:-1], before)
    assert kind[KDTree(before).query(after[-1])[1]] == kind[-1]


def test_images_beyond_the_sample_are_placed_apart_and_among_their_kind(monkeypatch):
    monkeypatch.setattr(tsne, "SAMPLE", 140)
    directions, kind = clusters(4, 200, dim=150)
    points = lay_out(directions)
    assert purity(points, kind) > 0.99
    assert len(np.unique(points, axis=0)) == len(points)


@settings(max_examples=25)
@given(count=st.integers(0, 12), kept=st.integers(0, 12), alike=st.booleans())
def test_any_tiny_folder_has_a_finite_map_that_keeps_its_places(count, kept, alike):
    directions = unit(np.ones((count, 8)) if alike else np.random.default_rng(count).normal(size=(count, 8)))
    before = lay_out(directions[:kept])
    after = lay_out(directions, only(before, count))
    assert after.shape == (count, 2)
    assert np.isfinite(after).all()
    assert np.array_equal(after[:kept], before)


def test_drawing_can_be_cancelled_midway():
    def cancel(progress):
        if progress.done:
            raise Cancelled

    with pytest.raises(Cancelled):
        lay_out(clusters(2, 20)[0], on_progress=cancel)
