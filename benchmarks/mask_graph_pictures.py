"""The mask graph's pictures for the docs, from the runs that `published.py` left in OUT.

python benchmarks/mask_graph_pictures.py OUT PICTURE.png
"""

import json
import sys
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from sklearn.decomposition import PCA
from sklearn.manifold import TSNE

from fsosr.arrays import Floats, Ints
from fsosr.features.extractor import Extractor, extract_files
from fsosr.features.trained import checkpoint_method
from fsosr.learning.episodes import Episode, EpisodeShape
from fsosr.methods.mask_graph import GraphTrace, MaskGraph
from fsosr.progress import silent
from fsosr.research.evaluation.labelled_set import ClassFolders, members_of
from fsosr.research.training.pictures import read_pixels

_EPISODES = 41
_COLOURS = np.array([f"C{number}" for number in range(5)])


class Model:
    def __init__(self, out: Path, run: str, images: ClassFolders) -> None:
        checkpoint = out / f"{run}.safetensors"
        _, settings, self.weights = checkpoint_method(checkpoint)
        self.method = MaskGraph(**settings)
        self.embedded = self.method.embed(
            self.weights, extract_files(images.paths, Extractor(str(checkpoint)))
        )

    def trace(self, episode: Episode) -> GraphTrace:
        support, queries = self.embedded[episode.support], self.embedded[episode.queries]
        return self.method.trace(self.weights, support, episode.support_targets, queries)

    def accuracy(self, episode: Episode) -> float:
        memory = self.method.fit_head(self.weights, self.embedded[episode.support], episode.support_targets)
        logits, _ = self.method.evidence(self.weights, memory, self.embedded[episode.queries])
        return float((logits.argmax(axis=1) == episode.query_targets).mean())


def draw_tsne(axes: Axes, title: str, vectors: Floats, episode: Episode) -> None:
    points = TSNE(perplexity=15, random_state=0).fit_transform(vectors)
    support, queries = np.split(points, [len(episode.support)])
    axes.scatter(*support.T, c=_COLOURS[episode.support_targets], marker="o")
    axes.scatter(*queries.T, c=_COLOURS[episode.query_targets], marker="x", s=18)
    axes.set(title=title, xticks=[], yticks=[])


def draw_edges(row: list[Axes], title: str, trace: GraphTrace, episode: Episode) -> None:
    """From each query to the examples, scaled by the query's strongest edge."""
    size = len(episode.support)
    edges = trace.edges[:, size:, :size]
    truth = episode.query_targets[:, None] == episode.support_targets
    titles = [*(f"{title}: round {number}" for number in (1, 2, 3)), "true edges"]
    for axes, name, matrix in zip(
        row, titles, [*edges / edges.max(axis=2, keepdims=True), truth], strict=True
    ):
        axes.imshow(matrix, cmap="coolwarm", vmin=0, vmax=1, aspect="auto", interpolation="nearest")
        axes.set(title=name, xlabel="examples", ylabel="queries", xticks=[], yticks=[])


def draw_prototypes(axes: Axes, model: Model, nodes: Floats, targets: Ints) -> None:
    weights, points = model.method.contributions(nodes, targets), PCA(2).fit_transform(nodes)
    axes.scatter(*points.T, c=_COLOURS[targets], s=40 * weights, alpha=0.6)
    for label, marker, shares in [("plain", "+", np.ones(len(nodes))), ("weighted", "x", weights)]:
        means = [np.average(points[rows], axis=0, weights=shares[rows]) for rows in members_of(targets)]
        axes.scatter(*np.transpose(means), c="black", marker=marker, s=70, linewidths=0.8, label=label)
    axes.set(title="prototypes of the examples (PCA)", xticks=[], yticks=[])
    axes.legend()


def draw_losses(axes: Axes, out: Path) -> None:
    for run, name, label in [
        ("no-mask-plain", "loss", "without exclusion"),
        ("no-mask", "loss", "with exclusion"),
        ("no-mask", "cross_entropy", "with exclusion: its cross-entropy"),
    ]:
        steps = json.loads((out / f"{run}.log.json").read_text())["steps"]
        axes.plot([step[name] for step in steps], label=label, linewidth=0.8)
    axes.set(title="training loss (graphs with no mask)", xlabel="episode", ylim=(0.8, 2.2))
    axes.legend()


def main(out: Path, picture: Path) -> None:
    images = ClassFolders.find(out / "novel-test").sampled(40)
    masked, unmasked = (Model(out, run, images) for run in ("graph-contribution-exclusion", "no-mask"))
    rng = np.random.default_rng(0)
    episodes = [EpisodeShape(5, 5, 15).draw(rng, members_of(images.truth)) for _ in range(_EPISODES)]
    episodes.sort(key=masked.accuracy)
    worst, median = episodes[0], episodes[_EPISODES // 2]
    trace, size = masked.trace(median), len(median.support)

    figure = Figure(figsize=(13, 11), layout="constrained")
    panels = figure.subplot_mosaic("abcd;efgh;ijkl;mmnn")
    pixels = read_pixels([images.paths[row] for row in median.rows], 32, silent)
    draw_tsne(panels["a"], "pixels", pixels.reshape(len(pixels), -1) / 255, median)
    draw_tsne(panels["b"], "before the graph", masked.embedded[median.rows], median)
    draw_tsne(panels["c"], "after the graph", trace.nodes[-1], median)
    draw_tsne(panels["d"], "after a graph with no mask", unmasked.trace(median).nodes[-1], median)
    for keys, name, episode in [("efgh", "median", median), ("ijkl", "worst", worst)]:
        title = f"{name} episode, {masked.accuracy(episode):.0%}"
        draw_edges([panels[key] for key in keys], title, masked.trace(episode), episode)
    draw_losses(panels["m"], out)
    draw_prototypes(panels["n"], masked, trace.nodes[-1, :size], median.support_targets)
    figure.savefig(picture, dpi=80)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
