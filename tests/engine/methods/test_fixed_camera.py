"""Small subjects in front of a few backgrounds, as patch maps."""

import numpy as np

from fsosr.features import Features
from fsosr.methods.recogniser import Recogniser
from fsosr.methods.registry import create_method
from fsosr.research.evaluation.folder import draw_task, embed_task, run_task

SIDE, DIM = 8, 48
TRUTH = np.arange(240) % 6
SUBJECTS = np.random.default_rng(0).normal(size=(6, DIM))


def frames(truth, cameras, seed):
    """Each subject covers four patches of 64. The tokens are the mean patch, and the light varies."""
    random = np.random.default_rng(seed)
    backgrounds = random.normal(size=(cameras, SIDE, SIDE, DIM)) + random.normal(size=(cameras, 1, 1, DIM))
    patches = backgrounds[random.integers(cameras, size=len(truth))]
    for frame, subject in zip(patches, SUBJECTS[truth], strict=True):
        top, left = random.integers(SIDE - 1, size=2)
        frame[top : top + 2, left : left + 2] = 1.5 * subject
    patches += 0.3 * random.normal(size=patches.shape) + 0.3 * random.normal(size=(len(truth), 1, 1, DIM))
    tokens = patches.mean(axis=(1, 2))[:, None, None].repeat(2, axis=2)
    return Features(tokens.astype(np.float16), patches.astype(np.float16))


def test_it_recognises_subjects_that_the_background_hides_from_auto():
    features, task = frames(TRUTH, cameras=4, seed=1), draw_task(TRUTH, 5, 0.3, seed=0)
    auto, fixed = (run_task(create_method(name), features, task) for name in ("auto", "fixed-camera"))
    assert auto.accuracy < 0.8
    assert fixed.accuracy > 0.95
    assert fixed.auroc > auto.auroc + 0.2


def test_frames_from_a_camera_that_it_has_not_seen_still_get_finite_scores():
    method, task = create_method("fixed-camera"), draw_task(TRUTH, 5, 0.3, seed=0)
    recogniser = Recogniser.learn(method, *embed_task(method, frames(TRUTH, 2, seed=1), task), task.labels)
    verdicts = recogniser.judge(method.embed(recogniser.weights, frames(TRUTH[:12], 1, seed=2)))
    assert np.isfinite(verdicts).all()
