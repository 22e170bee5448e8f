import numpy as np

from fsosr.arrays import unit
from fsosr.review.explain import class_contrast, nearest_examples, stretched


def test_the_nearest_examples_come_first_with_their_cosines():
    examples = unit(np.array([[0, 1], [1, 0], [1, 1], [-1, 0]]))
    rows, cosines = nearest_examples(np.array([1.0, 0.0]), examples, 3)
    assert rows.tolist() == [1, 2, 0]
    assert np.allclose(cosines, [1, 0.5**0.5, 0])


def test_only_the_part_that_tells_two_classes_apart_is_hot():
    spots, stripes, wing, card = np.eye(4)
    patches = np.tile(card, (8, 10, 1))
    patches[1:7, 4:10] = wing
    patches[2:4, 6:8], patches[6:8, 0:2] = spots, stripes
    heat = class_contrast(patches, np.array([spots + 2 * wing + card]), np.array([stripes + 2 * wing + card]))
    assert heat.shape == (8, 10)
    assert heat[2:4, 6:8].min() > 0.9
    assert max(heat[6, 4:].max(), heat[:, :4].max()) < 0.01


def test_a_flat_map_stays_cold():
    assert not stretched(np.full((2, 2), 3.0)).any()
