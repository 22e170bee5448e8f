import json
import sys

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from fsgui.__main__ import cli

COLOURS = {"red": (200, 40, 40), "green": (40, 200, 40), "blue": (40, 40, 200), "grey": (120, 120, 120)}


def write_classes(folder, names, count):
    rng = np.random.default_rng(count)
    for name in names:
        (folder / name).mkdir(parents=True)
        for number in range(count):
            pixels = COLOURS[name] + rng.integers(-30, 30, (16, 16, 3))
            Image.fromarray(pixels.astype(np.uint8)).save(folder / name / f"{number}.png")
    return folder


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_classes(tmp_path_factory.mktemp("colours"), COLOURS, 4)


def run(*arguments):
    return CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False)


def test_a_trained_checkpoint_is_evaluated_beside_a_method(folder, tmp_path):
    support, model = write_classes(tmp_path / "support", ["green", "red"], 3), tmp_path / "mine.safetensors"
    trained = run(
        "train", support, "--method", "protonet:shots=1", "--size", 16, "--images", 900, "--out", model
    )
    assert "after 960 images" in trained.stdout

    options = ["--protocol", "split", "--support", support, "--unknown-ways", 0, "--unknown-ways", 2]
    result = run("evaluate", folder, "--method", "prototype", "--checkpoint", model, *options, "--json")
    rows = json.loads(result.stdout)
    assert [(row["method"], row["openness"] > 0) for row in rows] == [
        ("prototype", False),
        ("mine", False),
        ("prototype", True),
        ("mine", True),
    ]
    assert rows[3]["measures"]["accuracy"] == {"mean": 1, "margin": None}
    assert rows[3]["measures"]["auroc"]["mean"] == 1
    assert rows[3]["measures"]["parameters"]["mean"] > 100_000


def test_a_checkpoint_is_told_from_the_method_of_its_name(folder, tmp_path):
    model = tmp_path / "protonet.safetensors"
    run("train", folder, "--method", "protonet:shots=1", "--size", 16, "--images", 1, "--out", model)
    options = ["--ways", 2, "--shots", 1, "--tasks", 1, "--json"]
    result = run("evaluate", folder, "--method", "protonet", "--checkpoint", model, *options)
    assert [row["method"] for row in json.loads(result.stdout)] == ["protonet", str(model)]


def test_settings_that_come_to_the_same_are_measured_once(folder):
    options = ["--ways", 2, "--shots", 1, "--tasks", 1, "--unknown-ways", 5, "--unknown-ways", 15, "--json"]
    [row] = json.loads(run("evaluate", folder, "--method", "prototype", *options).stdout)
    assert row["setting"].endswith("2 known and 2 unknown classes")


def test_a_split_does_not_test_on_its_own_examples(folder):
    assert "keep the two apart" in run("evaluate", folder, "--protocol", "split", "--support", folder).stderr


@pytest.mark.parametrize("protocol", ["episodes", "folder", "generalised"])
def test_each_protocol_prints_a_table(folder, protocol):
    options = ["--protocol", protocol, "--ways", 2, "--shots", 2, "--queries", 1, "--tasks", 2]
    title, _, head, _, row = run("evaluate", folder, "--method", "prototype", *options).stdout.splitlines()
    cells = dict(zip(head.replace(" ", "").split("|"), row.replace(" ", "").split("|"), strict=True))
    assert title.startswith(f"{protocol}, 2-shot")
    assert (cells["method"], cells["accuracy"]) == ("prototype", "100.0±0.0")


def test_a_plot_is_drawn_and_never_over_a_file(folder, tmp_path):
    arguments = ["evaluate", folder, "--ways", 2, "--shots", 1, "--tasks", 2, "--plot", tmp_path / "plot.svg"]
    assert run(*arguments).exit_code == 0
    assert "prototype" in (tmp_path / "plot.svg").read_text()
    assert run(*arguments).exit_code == 2


def test_a_plot_without_its_extra_is_refused_before_any_work(folder, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    outcome = run("evaluate", folder, "--plot", tmp_path / "plot.svg")
    assert (outcome.exit_code, outcome.stdout) == (1, "")
    assert "pip install matplotlib" in outcome.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["evaluate", "--shots", 1], "ask for fewer ways"),
        (["evaluate", "--protocol", "split"], "support folder"),
        (["evaluate", "--checkpoint", "absent.safetensors"], "not a whole checkpoint"),
        (["train", "--method", "prototype"], "nothing to train"),
    ],
)
def test_a_mistake_gets_one_sentence(folder, arguments, message):
    result = run(*arguments, folder)
    assert result.exit_code == 1
    assert message in result.stderr
