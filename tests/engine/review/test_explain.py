import numpy as np

from fsosr.arrays import unit
from fsosr.review.explain import class_match, nearest_examples, stretched


def test_the_nearest_examples_come_first_with_their_cosines():
    examples = unit(np.array([[0, 1], [1, 0], [1, 1], [-1, 0]]))
    rows, cosines = nearest_examples(np.array([1.0, 0.0]), examples, 3)
    assert rows.tolist() == [1, 2, 0]
    assert np.allclose(cosines, [1, 0.5**0.5, 0])


def test_the_subject_is_hot_although_the_examples_are_mostly_background():
    subject, other, background = np.eye(3)
    patches = np.tile(background, (6, 8, 1))
    patches[1:3, 5:7], patches[4:6, 0:2] = subject, other
    examples = np.array([0.2 * subject + 0.8 * background])
    folder = np.array([0.2 * subject + 0.8 * background, 0.2 * other + 0.8 * background])
    heat = class_match(patches, examples, folder)
    assert heat.shape == (6, 8)
    assert heat[1:3, 5:7].min() > 0.9
    assert heat[0, 0] < 0.7
    assert heat[5, 0] == 0


def test_a_flat_map_stays_cold():
    assert not stretched(np.full((2, 2), 3.0)).any()
