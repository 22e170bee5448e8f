import json

import numpy as np
import pytest
import safetensors.numpy
import torch
from PIL import Image

from fsosr.errors import Cancelled, UserError
from fsosr.features import Features
from fsosr.features.encoders.catalogue import create_encoder, load_encoder
from fsosr.features.trained import checkpoint_method, is_checkpoint, read_record
from fsosr.methods.recogniser import Recogniser
from fsosr.methods.registry import create_method
from fsosr.research.training.pictures import augmented
from fsosr.research.training.published import Plan, Sources, train_as_published

COLOURS = np.array(
    [(200, 40, 40), (40, 200, 40), (40, 40, 200), (200, 200, 40), (40, 200, 200), (200, 40, 200)]
)
SHORT = Plan("protonet", {"shots": 2, "queries": 2}, size=16, images=240)


def pictures(truth, seed=0):
    return (
        COLOURS[truth, None, None] + np.random.default_rng(seed).integers(-40, 40, (len(truth), 16, 16, 3))
    ).astype(np.uint8)


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    folder = tmp_path_factory.mktemp("colours")
    truth = np.repeat(range(4), [20, 20, 8, 2])
    for number, picture in enumerate(pictures(truth)):
        (folder / str(truth[number])).mkdir(exist_ok=True)
        Image.fromarray(picture).save(folder / str(truth[number]) / f"{number}.png")
    return Sources(folder)


@pytest.fixture(scope="module")
def checkpoint(sources, tmp_path_factory):
    path = tmp_path_factory.mktemp("trained") / "model.safetensors"
    train_as_published(SHORT, sources, path, "cpu")
    return path


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("protonet", {}),
        ("fdol", {}),
        ("mask-graph", {"episodes": 1}),
        ("icor", {}),
        ("pmal", {}),
        ("gcr", {}),
    ],
)
def test_a_checkpoint_of_each_method_recognises_classes_that_it_never_saw(sources, tmp_path, name, settings):
    out, reports = tmp_path / "model.safetensors", []
    train_as_published(Plan(name, settings, "conv4", 16, images=300), sources, out, "cpu", reports.append)
    assert {"loss", "validation_accuracy", "validation_auroc"} <= reports[-1].metrics.keys()
    assert list(tmp_path.iterdir()) == [out]

    truth = np.repeat([4, 5], 6)
    with torch.no_grad():
        tensors = load_encoder(out)(torch.tensor(pictures(truth)).movedim(-1, 1) / 255)
    saved_name, saved_settings, weights = checkpoint_method(out)
    method = create_method(saved_name, **saved_settings)
    embedded = method.embed(weights, Features(*(part.numpy() for part in tensors)))
    # These ids are also targets of the training, and must not be taken for them.
    ids = truth - 4
    recogniser = Recogniser.learn(method, weights, embedded, np.where(np.arange(12) % 2, ids, -1))
    assert (recogniser.judge(embedded).best == ids).all()


def test_an_interrupted_run_goes_on_and_a_different_one_is_refused(sources, checkpoint, tmp_path):
    def interrupt(progress):
        if progress.metrics and progress.done == 2:
            raise Cancelled

    out, reports = tmp_path / "model.safetensors", []
    with pytest.raises(Cancelled):
        train_as_published(SHORT, sources, out, "cpu", interrupt)
    with pytest.raises(UserError, match="other images or options"):
        train_as_published(Plan("protonet", size=16, images=10), sources, out, "cpu")
    train_as_published(SHORT, sources, out, "cpu", reports.append)
    assert next(report.done for report in reports if report.metrics) == 3
    assert out.read_bytes() == checkpoint.read_bytes()


def test_a_run_that_saved_nothing_does_not_block_the_next(sources, checkpoint, tmp_path):
    out = tmp_path / "model.safetensors"
    with pytest.raises(UserError, match="at least one way"):
        train_as_published(Plan("protonet", {"shots": 0}, size=16), sources, out, "cpu")
    train_as_published(SHORT, sources, out, "cpu")
    assert out.read_bytes() == checkpoint.read_bytes()


@pytest.mark.parametrize(("method", "message"), [("fdol", "no image in"), ("gcr", "does not learn from neg")])
def test_negatives_that_would_teach_nothing_are_refused(sources, tmp_path, method, message):
    with pytest.raises(UserError, match=message):
        train_as_published(Plan(method), sources._replace(negatives=tmp_path), tmp_path / "model", "cpu")


def test_the_record_says_how_far_the_budget_is_from_the_papers(checkpoint):
    record = read_record(checkpoint)
    assert (record.classes, record.images, record.paper_images) == (["0", "1", "2", "3"], 240, 800_000)


@pytest.mark.parametrize(
    ("plan", "message"),
    [
        (Plan("auto"), "nothing to train"),
        (Plan("protonet", encoder="hf-hub:someone/model"), "no encoder"),
        (Plan("mask-graph", size=16), "another size"),
    ],
)
def test_a_plan_that_cannot_work_is_refused_and_leaves_nothing(sources, tmp_path, plan, message):
    with pytest.raises(UserError, match=message):
        train_as_published(plan, sources, tmp_path / "model.safetensors", "cpu")
    assert not list(tmp_path.iterdir())


def test_a_checkpoint_is_never_overwritten(sources, checkpoint):
    with pytest.raises(UserError, match="exists already"):
        train_as_published(SHORT, sources, checkpoint, "cpu")


def test_a_checkpoint_that_does_not_fit_gives_a_clear_error(checkpoint, tmp_path):
    path, tensors = tmp_path / "other.safetensors", safetensors.numpy.load_file(checkpoint)
    path.write_bytes(checkpoint.read_bytes()[:-100])
    assert not is_checkpoint(path)
    with pytest.raises(UserError, match="not a whole checkpoint"):
        load_encoder(path)

    safetensors.numpy.save_file(tensors, path, {"fsgui": "[]"})
    with pytest.raises(UserError, match="another version"):
        load_encoder(path)

    record = vars(read_record(checkpoint)) | {"encoder": "multiscale", "size": 32}
    safetensors.numpy.save_file(tensors, path, {"fsgui": json.dumps(record)})
    with pytest.raises(UserError, match="do not fit a multiscale"):
        load_encoder(path)
    with pytest.raises(UserError, match="do not fit Fdol"):
        create_method("fdol").head(checkpoint_method(path)[2])
    with pytest.raises(UserError, match="no switch"):
        create_method("protonet", colour="red")


@pytest.mark.parametrize(
    ("name", "size", "tokens", "patches", "millions"),
    [
        ("conv4", 84, (1, 2, 1600), (1, 1, 1600), 0.1),
        ("resnet12", 84, (1, 2, 640), (5, 5, 640), 12.4),
        ("multiscale", 84, (3, 2, 160), (2, 2, 160), 0.9),
        ("mobilenetv3_small_100", 64, (1, 2, 576), (2, 2, 576), 1.5),
        ("vit_tiny_patch16_224", 32, (1, 2, 192), (2, 2, 192), 5.5),
    ],
)
def test_encoders_have_their_papers_shapes(name, size, tokens, patches, millions):
    with torch.device("meta"):
        encoder = create_encoder(name, size, pretrained=False)
        features = encoder(torch.zeros(1, 3, size, size))
    assert (features.tokens.shape[1:], features.patches.shape[1:]) == (tokens, patches)
    assert round(sum(weight.numel() for weight in encoder.parameters()) / 1e6, 1) == millions


def test_augmentation_shifts_and_mirrors_each_picture_within_itself():
    image, down, across = np.indices((40, 16, 16))
    moved = augmented(np.stack([image, down, across], axis=-1).astype(np.uint8), np.random.default_rng(0))
    assert (moved[..., 0] == image).all()
    assert set(moved[:, 8, 8, 1]) == {6, 7, 8, 9, 10}
    assert set(moved[:, 8, 8, 2].astype(int) - moved[:, 8, 7, 2]) == {-1, 1}
