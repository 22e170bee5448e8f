"""The help that a session gives with reviewing, and its use once finished."""

import shutil

import pytest

from fsgui.demo import kind_of
from fsosr import Session, UserError
from fsosr.research.training.published import Plan, Sources, train_as_published


def test_the_review_order_holds_only_unlabelled_images_and_soon_meets_the_new_class(session, job):
    session.reject(job.of("fish")[0])
    asked = session.next_to_review(100)
    assert sorted(asked) == sorted(set(job.photos.iterdir()) - {job.of("fish")[0]})
    assert "snail" in map(kind_of, asked[:5])


def test_a_group_of_unknowns_becomes_a_class_in_one_step(session):
    group = session.unknown_groups()[0]
    assert set(map(kind_of, group)) == {"snail"}
    session.confirm(group, "snail")
    session.undo()
    assert "snail" not in session.classes.names()


def test_a_wrong_label_is_doubted(session, job):
    session.confirm(job.of("fir"), "fir")
    session.confirm(job.of("fish")[1:], "fish")
    session.confirm(job.of("fish")[0], "fir")
    assert session.doubtful() == [(job.of("fish")[0], "fish")]


def test_a_label_that_is_vouched_for_is_not_doubted_until_it_changes(job):
    odd = job.of("fish")[0]
    with job.start() as session:
        with pytest.raises(UserError, match="confirm the image first"):
            session.labelling.vouch(odd)
        session.confirm([*job.of("fir"), odd], "fir")
        session.confirm(job.of("fish")[1:], "fish")
        session.labelling.vouch(odd)
    with Session.open(job.file) as session:
        assert session.doubtful() == []
        session.undo()
        assert session.doubtful() == [(odd, "fish")]
        session.redo()
        session.confirm(odd, "fir")
        assert session.doubtful() == []
        session.confirm(odd, "flower")
        session.undo()
        assert session.doubtful() == []
        session.unlabel(odd)
        session.confirm(odd, "fir")
        assert session.doubtful() == [(odd, "fish")]


def test_copies_are_listed_and_share_a_split(session, job, tmp_path):
    original = job.of("fish")[0]
    copies = [shutil.copy(original, job.photos / f"copy {number}.jpg") for number in range(5)]
    session.scan(job.photos)
    assert {original, *copies} <= set(session.duplicates()[0])
    session.confirm([*job.of("fish"), *copies], "fish")
    session.export(tmp_path / "out", "ultralytics", validation=0.5)
    assert len({path.parent for path in (tmp_path / "out").rglob("copy*.jpg")}) == 1


def test_a_spot_check_counts_answers_against_the_labels_as_drawn_and_goes_stale(job):
    with job.start() as session:
        assert session.spot_check.report() is None
        session.accept_above(0)
        session.settings.freeze()
        sample = session.spot_check.draw(12, seed=1)
        session.confirm(sample[:9])
        session.reject(sample[9:10])
    with Session.open(job.file) as session:
        report = session.spot_check.report()
        assert (report.overall.right, report.overall.asked, report.pending) == (9, 10, sample[10:].tolist())
        assert (report.overall.low, report.overall.high) == pytest.approx((0.555, 0.9975), abs=1e-3)
        assert not report.stale
        session.confirm(job.of("fir"), "spruce")
        assert session.spot_check.report().stale


def test_a_spot_check_reports_the_accepted_labels_apart(session, job):
    session.accept(job.of("fish"))
    sample = session.paths(session.spot_check.draw(1000))
    session.confirm(job.of("fish"))
    session.reject([path for path in sample if path not in job.of("fish")])
    report, fish = session.spot_check.report(), len(job.of("fish"))
    assert (report.accepted.right, report.accepted.asked) == (fish, fish)
    assert (report.overall.right, report.overall.asked) == (fish, len(sample)) != (fish, fish)


def test_a_frozen_session_learns_nothing_until_it_is_unfrozen(session, job):
    def scores():
        return [(result.best_class, result.unknown_score) for result in session.results()]

    session.settings.freeze()
    before = scores()
    session.confirm(job.of("snail")[:3], "snail")
    assert scores() == before
    with pytest.raises(UserError, match="unfreeze"):
        session.classes.delete("fish")
    session.settings.freeze(False)
    assert scores() != before


def test_retraining_leaves_the_choice_to_the_user_and_rolls_back(session, job, drawn, tmp_path):
    session.settings.use_method("prototype")
    (tmp_path / "negatives").mkdir()
    for path in sorted(drawn.images.glob("*-starfish.jpg"))[:8]:
        shutil.copy(path, tmp_path / "negatives")
    for kind in ("fir", "fish", "flower"):
        session.confirm(job.of(kind)[:2], kind)
    before = session.results()
    retrained = session.adapt(tmp_path / "negatives")
    assert not retrained.takes_over
    assert session.results() == before
    session.retraining.adopt(retrained)
    assert [result.path for result in session.results()] == [result.path for result in before]
    assert (session.snapshot().answering, session.snapshot().retrained) == ("icor", True)
    session.retraining.roll_back()
    assert session.results() == before


@pytest.mark.parametrize("heads", ["independent", "sigmoid"])
def test_retraining_replaces_a_checkpoint_s_heads_until_it_is_rolled_back(job, tmp_path, heads):
    checkpoint = tmp_path / "icor.safetensors"
    train_as_published(Plan("icor", {"heads": heads}, "conv4", 16, 32), Sources(job.support), checkpoint)
    with job.start() as session:
        session.use_backbone(str(checkpoint))
        before = session.results()
        retrained = session.retraining.retrain()
        session.retraining.adopt(retrained)
        after = session.results()
    assert after != before
    shutil.rmtree(job.cache)
    with Session.open(job.file) as session:
        scores = [result.unknown_score for result in session.results()]
        assert scores == pytest.approx([result.unknown_score for result in after], abs=1e-4)
        session.retraining.roll_back()
        scores = [result.unknown_score for result in session.results()]
        assert scores == pytest.approx([result.unknown_score for result in before], abs=1e-4)


def test_undoing_an_unfreeze_leaves_a_recogniser_that_stays_fixed(job):
    with job.start() as session:
        session.settings.freeze()
        session.settings.freeze(False)
        job.of("fir")[0].unlink()
        session.scan(job.photos)
        session.undo()
        session.confirm(job.of("snail")[:3], "snail")
        before = session.results()
    with Session.open(job.file) as session:
        assert session.results() == before


def test_images_rejected_before_their_class_existed_come_back_for_review(session, job):
    snails = job.of("snail")
    session.reject([*snails[:3], job.of("flower")[-1]])
    session.confirm(snails[3:6], "snail")
    assert set(session.next_to_review(3)) == set(snails[:3])
    assert session.snapshot().reopened.sum() == 3
    assert {result.label for result in session.results() if result.path in snails[6:]} == {"snail"}
    session.reject(snails[:3])
    assert not session.snapshot().reopened.any()
