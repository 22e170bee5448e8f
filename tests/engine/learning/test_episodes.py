import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from fsosr.learning.episodes import EpisodeShape

shapes = st.builds(EpisodeShape, st.integers(1, 5), st.integers(1, 5), st.integers(1, 5), st.integers(0, 3))


@settings(max_examples=60, derandomize=True, deadline=None)
@given(shapes, st.lists(st.integers(1, 12), min_size=1, max_size=8), st.integers(0, 6))
def test_an_episode_is_true_to_its_classes_and_uses_no_image_twice(shape, sizes, rejected):
    truth = np.repeat([*range(len(sizes)), -1], [*sizes, rejected])
    members = [np.flatnonzero(truth == number) for number in range(len(sizes))]
    episode = shape.draw(np.random.default_rng(0), members, np.flatnonzero(truth < 0))

    assert len(set(episode.rows)) == sum(episode.sizes)
    assert (truth[episode.support] == episode.classes[episode.support_targets]).all()
    assert (truth[episode.queries] == episode.classes[episode.query_targets]).all()
    assert set(truth[episode.support]) == set(episode.classes)
    assert set(truth[episode.queries]) == {number for number in episode.classes if sizes[number] > 1}
    assert not set(truth[episode.novel]) & set(episode.classes)
    assert (truth[episode.novel] < 0).sum() == min(rejected, shape.queries)


def test_a_large_set_gives_the_shape_that_was_asked_for():
    shape = EpisodeShape(ways=5, shots=1, queries=15, unknown_ways=5)
    episode = shape.draw(np.random.default_rng(0), list(np.arange(400).reshape(20, 20)))
    assert episode.sizes == [5, 75, 75]
    assert shape.images == 155
