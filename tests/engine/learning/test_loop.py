import numpy as np
import pytest
import torch
from torch import nn

from fsosr.errors import Cancelled, UserError
from fsosr.learning.loop import seeded, train
from fsosr.learning.resume import restore_stage, save_stage
from fsosr.learning.stage import Stage, adam, sgd, stepped


def two_stage_run(on_progress=lambda progress: None, folder=None, seed=0, optimiser=adam):
    """The second stage depends on the first one's outcome, on dropout and on batch statistics."""
    with seeded(7):
        model = nn.Sequential(nn.Conv2d(2, 3, 2), nn.BatchNorm2d(3), nn.Dropout(0.3))
        model.to(memory_format=torch.channels_last)

    def stage(name, target):
        def loss(rng):
            batch = torch.tensor(rng.normal(size=(4, 2, 3, 3)), dtype=torch.float32)
            return {"loss": (model(batch) - target).square().mean()}

        return Stage(name, 20, loss, {model: 0.05}, optimiser(), stepped(0.5))

    def stages():
        yield stage("first", 1.0)
        yield stage("second", model(torch.rand(1, 2, 3, 3)).sum().item())

    train(stages(), seed, on_progress, state_folder=folder)
    return model.state_dict()


@pytest.mark.parametrize("optimiser", [adam, sgd])
@pytest.mark.parametrize("stop", [("first", 7), ("first", 20), ("second", 11)])
def test_an_interrupted_run_ends_with_the_weights_of_an_unbroken_one(tmp_path, stop, optimiser):
    def interrupt(progress):
        if (progress.stage, progress.done) == stop:
            raise Cancelled

    with pytest.raises(Cancelled):
        two_stage_run(interrupt, tmp_path, optimiser=optimiser)
    steps = []
    resumed = two_stage_run(steps.append, tmp_path, optimiser=optimiser)
    torch.testing.assert_close(resumed, two_stage_run(optimiser=optimiser), rtol=0, atol=0)
    assert len(steps) <= 40 - 6


def test_a_restored_stage_lets_go_of_its_file(tmp_path):
    """Windows cannot replace a file that is still mapped. Elsewhere the mapping shows when it is written."""
    model, state = nn.Linear(1, 1), tmp_path / "stage.safetensors"
    optimiser = adam()([{"params": list(model.parameters())}])
    model(torch.ones(1)).backward()
    optimiser.step()
    save_stage(state, model, optimiser, 1)
    restore_stage(state, model, optimiser)
    with state.open("r+b") as file:
        file.write(bytes(state.stat().st_size))
    assert optimiser.state[model.weight]["step"] == 1


def test_the_seed_decides_and_the_global_generator_is_left_alone():
    before = torch.get_rng_state()
    first, other = two_stage_run(seed=1), two_stage_run(seed=2)
    assert torch.equal(torch.get_rng_state(), before)
    assert not torch.equal(first["0.weight"], other["0.weight"])


def test_each_module_moves_at_its_own_scheduled_rate_and_others_stay():
    fast, slow, still = (nn.Linear(1, 1, bias=False) for _ in range(3))
    for module in (fast, slow, still):
        nn.init.zeros_(module.weight)

    def loss(rng):
        return {"loss": (fast.weight + slow.weight + still.weight).sum()}

    train([Stage("stage", 4, loss, {fast: 1.0, slow: 0.1}, sgd(momentum=0), stepped(0.5))])
    np.testing.assert_allclose([each.weight.item() for each in (fast, slow, still)], [-3, -0.3, 0], rtol=1e-6)


def test_progress_carries_the_losses_and_validation_runs_in_evaluation_mode():
    model, reports = nn.Linear(1, 1), []

    def loss(rng):
        return {"loss": model.weight.sum(), "training": torch.tensor(float(model.training))}

    stage = Stage("stage", 30, loss, {model: 0.1}, sgd())
    train([stage], on_progress=reports.append, validate=lambda: {"validating": float(not model.training)})
    assert [(report.done, report.total) for report in reports] == [(done, 30) for done in range(1, 31)]
    assert reports[-1].metrics["loss"] < reports[0].metrics["loss"]
    assert reports[-1].metrics["training"] == pytest.approx(1)
    assert reports[-1].metrics["validating"] == 1


def test_a_step_of_several_draws_averages_them():
    model, slopes, reports = nn.Linear(1, 1, bias=False), iter([1, 2, 6]), []
    nn.init.ones_(model.weight)
    stage = Stage(
        "stage", 1, lambda rng: {"loss": next(slopes) * model.weight.sum()}, {model: 1}, sgd(), draws=3
    )
    train([stage], on_progress=reports.append)
    assert (reports[0].metrics["loss"], model.weight.item()) == pytest.approx((3, -2))


def test_a_run_that_diverges_stops_with_a_message():
    model = nn.Linear(1, 1)
    stage = Stage("stage", 3, lambda rng: {"loss": model.weight.sum() * torch.nan}, {model: 0.1}, sgd())
    with pytest.raises(UserError, match="stopped being a number"):
        train([stage])


def test_a_stage_takes_its_share_of_a_budget():
    stage = Stage("stage", 10_000, dict, {}, sgd(), images=50, share=0.25)
    assert (stage.within(2000).steps, stage.within(1).steps) == (10, 1)
