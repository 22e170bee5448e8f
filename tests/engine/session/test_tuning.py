"""Tuning the backbone in an `auto` session. One tuning serves most of the tests."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch

from fsosr import Session
from fsosr.errors import Cancelled, UserError
from fsosr.features.branches import BranchedNetwork
from fsosr.features.extractor import Extractor
from fsosr.features.network import load_network
from fsosr.features.weights import find_weights
from fsosr.images.decode import open_image
from fsosr.images.identity import file_digest
from fsosr.progress import silent
from fsosr.session.operations.upkeep import Upkeep


def scores(session):
    return [result.unknown_score for result in session.results()]


def test_a_tuning_on_too_few_scenes_changes_nothing(session, tuned):
    before = session.results()
    assert not session.retraining.offer(tuned)
    assert session.results() == before
    assert (tuned.comparison.tested, tuned.before) == (9, 1)
    assert "too few different scenes" in str(tuned)
    assert not session.snapshot().advice.worthwhile


def test_the_old_results_stay_until_every_image_is_read_again_and_come_back_on_rolling_back(
    session, job, tuned
):
    before, size = session.snapshot(), job.file.stat().st_size
    assert session.retraining.offer(replace(tuned, comparison=tuned.comparison._replace(scenes_per_class=15)))
    assert job.file.stat().st_size - size < 2e6
    session.run(Upkeep.fit())
    meanwhile = session.snapshot()
    assert (meanwhile.retrained, meanwhile.behind, meanwhile.answering) == (True, len(before.ids), "auto")
    assert np.array_equal(meanwhile.unknown, before.unknown)

    session.settle()
    after = session.snapshot()
    assert (after.behind, after.answering, after.runtime) == (0, "auto", "DINOv2-S, tuned, CPU, int8")
    assert not np.array_equal(after.unknown, before.unknown)
    session.confirm(job.of("snail")[:3], "snail")
    assert all(result.best_class == result.path.stem.split("-")[-1] for result in session.results(job.photos))
    session.undo()

    session.retraining.roll_back()
    session.settle()
    assert np.array_equal(session.snapshot().unknown, before.unknown)
    with pytest.raises(UserError, match="nothing to roll back"):
        session.retraining.roll_back()
    session.undo()
    session.settle()
    assert np.array_equal(session.snapshot().unknown, after.unknown)


def test_a_frozen_scan_elsewhere_needs_only_the_session_file(job, tuned, tmp_path):
    with job.start() as session:
        session.retraining.adopt(tuned)
        expected = [result.unknown_score for result in session.results(job.photos)]
    (elsewhere := tmp_path / "elsewhere").mkdir()
    shutil.move(job.file, elsewhere)
    shutil.move(job.photos, elsewhere / "new")
    shutil.rmtree(job.support)
    with Session.open(elsewhere / job.file.name, read_only=True) as session:
        session.hold()
        session.scan(elsewhere / "new")
        assert [result.unknown_score for result in session.results(elsewhere / "new")] == pytest.approx(
            expected, abs=1e-5
        )


def test_another_method_uses_the_backbone_as_it_came(session, tuned):
    session.settings.use_method("prototype")
    expected = scores(session)
    with pytest.raises(UserError, match="retrain again"):
        session.retraining.adopt(tuned)
    session.settings.use_method("auto")
    session.retraining.adopt(tuned)
    session.settle()
    session.settings.use_method("prototype")
    assert scores(session) == expected
    assert not session.snapshot().retrained


def test_an_example_is_described_by_the_branch_that_never_saw_it(job, tuned):
    path = sorted(job.support.glob("fir/*"))[0]
    with path.open("rb") as stream:
        digest = file_digest(stream)
    updates = tuned.tuning.updates.copy()
    updates[:, np.arange(updates.shape[1]) != tuned.tuning.folds[digest]] = 0
    plain, whole, cut = (
        Extractor(tuning=each) for each in (None, tuned.tuning, replace(tuned.tuning, updates=updates))
    )
    pixels = [plain.pixels(open_image(path))]

    def distance(first, second):
        return np.linalg.norm((first - second).astype(float)) / np.linalg.norm(second.astype(float))

    as_example, as_new = (whole.embed(pixels, digests=[each]).tokens for each in (digest, "another"))
    assert distance(as_new[:, :, :2], plain.embed(pixels).tokens) < 0.1
    # The branches share their int8 scales, so each leaves a trace in the others.
    assert distance(cut.embed(pixels, digests=[digest]).tokens, as_example) < distance(as_new, as_example) / 2


def test_torch_and_the_int8_path_agree_on_the_branches(job, tuned):
    """Training and the GPU run the first, and the CPU's scans the second."""
    extractor = Extractor(tuning=tuned.tuning)
    pixels = extractor.pixels(open_image(job.of("fish")[0]))
    network = load_network(extractor.backbone, find_weights(extractor.backbone, silent))
    tokens = BranchedNetwork(network, tuned.tuning.updates.astype(np.float32))(torch.tensor(pixels[None]))[0]
    frozen, exact = tokens[0, -1, 0].numpy(), tokens[0, -1, 2:].mean(dim=0).numpy()
    quantised = extractor.embed([pixels]).tokens[0, -1, 2]
    assert np.linalg.norm(quantised - exact) < np.linalg.norm(frozen - exact) / 2


def test_crops_declared_negatives_and_a_class_with_one_scene_can_be_tuned_on(card, drawn, tmp_path):
    (negatives := tmp_path / "negatives").mkdir()
    for path in sorted(drawn.images.glob("*-starfish.jpg"))[:3]:
        shutil.copy(path, negatives)
    frames = sorted(card.photos.rglob("*.JPG"))
    with card.start() as session:
        session.confirm(frames[:2], ["fir", "rare"])
        session.confirm(frames[6:8], ["empty", "fir"])
        session.confirm(frames[12], "empty")
        tuned = session.retraining.retrain(negatives)
        assert 0 <= tuned.comparison.after.auroc <= 1
        session.retraining.adopt(tuned)
        session.settle()
        snapshot = session.snapshot()
    assert (snapshot.look.close, snapshot.behind, "tuned" in snapshot.runtime) == (True, 0, True)
    assert np.isfinite(snapshot.unknown).all()


def test_it_can_be_cancelled_and_says_what_it_lacks(session, job):
    def cancel(progress):
        if progress.total == 100:
            raise Cancelled

    before = session.results()
    with pytest.raises(Cancelled):
        session.adapt(on_progress=cancel)
    assert session.results() == before
    shutil.rmtree(job.support / "fir")
    with pytest.raises(UserError, match="relink"):
        session.adapt()
