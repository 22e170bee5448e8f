"""The close look and the background class, on a made-up trail card and made-up parts."""

import numpy as np
import pytest

from tests.engine.cards import FRAMES, VISITS


def frames_of(card, visit):
    return sorted(card.photos.rglob("*.JPG"))[FRAMES * visit : FRAMES * (visit + 1)]


def by_path(session):
    return {result.path: result for result in session.results()}


def test_a_subject_that_moves_in_a_fixed_view_is_boxed(card, card_session):
    results, look = by_path(card_session), card_session.snapshot().look
    assert (look.choice, look.close, look.waiting) == ("auto", True, 0)
    for visit in np.flatnonzero(VISITS):
        for place, path in enumerate(frames_of(card, visit)):
            x, y = np.reshape(results[path].box, (2, 2)).mean(axis=0) * (320, 240)
            assert (x, y) == pytest.approx((55 + 100 * place, 145), abs=45)
