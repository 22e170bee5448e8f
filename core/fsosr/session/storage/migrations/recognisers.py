"""The saved recognisers, from format 2 to format 3.

Format 2 kept fitted arrays, which mean something only to the formulas of versions 0.2.0 and 0.3.0. Those
formulas are kept here, and are recorded as graphs, so that each recogniser goes on giving its verdicts.
A live one answers in that way until its session has fitted or learnt again.
"""

import json
from math import prod
from typing import Any

import numpy as np
from safetensors.numpy import load, save
from sqlalchemy import Connection

from fsosr.array_api import Array, as_float32, gather, log_add_exp, namespace, softmax, squared_norm, top_k
from fsosr.arrays import Arrays, Floats, cautious_logistic, logistic, unit
from fsosr.features import Features
from fsosr.methods.method import Evidence
from fsosr.methods.sizes import weighed_by_size
from fsosr.scoring.events import pooled
from fsosr.scoring.judge import Judge
from fsosr.scoring.pass_line import SCORES, look_up
from fsosr.scoring.scorer import RecordedMethod, record_judge

_Bundle = tuple[dict[str, Any], Arrays]


def migrate(connection: Connection) -> None:
    names = connection.exec_driver_sql("SELECT name FROM bundles WHERE name LIKE '%model'").scalars().all()
    for start in (name.removesuffix("model") for name in names):
        model, recogniser = _read(connection, f"{start}model"), _read(connection, f"{start}recogniser")
        assert model is not None
        if formulas := _FORMULAS.get(model[0]["method"]):
            _write(connection, f"{start}model", _recorded_model(formulas, model, recogniser))
        if recogniser:
            _write(
                connection,
                f"{start}recogniser",
                _recorded_recogniser(model[0], *recogniser, formulas is None),
            )
        if finder := _read(connection, f"{start}finder"):
            about = finder[0] | {"shades": [1.3, 1.9], "finds_still": False, "skips_bars": False}
            _write(connection, f"{start}finder", (about, finder[1]))
        if not start:
            _tie_threshold_to_look(connection, model[0]["space"].endswith("-close"))


def _tie_threshold_to_look(connection: Connection, of_crops: bool) -> None:
    statement = "INSERT INTO settings SELECT 'threshold_of_crops', ? FROM settings WHERE name = 'threshold'"
    connection.exec_driver_sql(statement, (json.dumps(of_crops),))


def _read(connection: Connection, name: str) -> _Bundle | None:
    row = connection.exec_driver_sql("SELECT about, safetensors FROM bundles WHERE name = ?", (name,)).first()
    return (json.loads(row.about), load(row.safetensors)) if row else None


def _write(connection: Connection, name: str, bundle: _Bundle) -> None:
    statement = "UPDATE bundles SET about = ?, safetensors = ? WHERE name = ?"
    connection.exec_driver_sql(statement, (json.dumps(bundle[0]), save(bundle[1]), name))


def _recorded_model(formulas: "_Auto", model: _Bundle, recogniser: _Bundle | None) -> _Bundle:
    about, weights = model
    if recogniser is None:
        # It has no verdicts to keep, so the method that needs no fit stands in until the next one.
        return about | {"method": "prototype", "fingerprint": about["space"], "second": ""}, {}
    graphs = RecordedMethod.of(formulas, weights, _part(recogniser[1], "memory."), "guess" in weights).graphs
    return about | {"method": "auto"}, {
        f"recorded.{name}": graph.as_array() for name, graph in graphs.items()
    }


def _recorded_recogniser(
    model: dict[str, Any], about: dict[str, Any], arrays: Arrays, keeps_memory: bool
) -> _Bundle:
    calibration, background = _part(arrays, "calibration."), about.get("background")
    blank_filter = None if background is None else _BlankFilter(arrays["gate.head"], arrays["gate.scales"])
    is_background, pools_events = arrays["classes"] == background, model["space"].endswith("-close")
    judge = record_judge(_Judge(calibration, blank_filter, is_background, pools_events, _calibrated))
    about = about | {
        "background": background,
        "support": [0, 0, background is not None and bool(np.isfinite(arrays["gate.scales"]).any())],
        "by_name": about.get("by_name", []),
        "threshold": calibration["threshold"].item(),
        "usually_flagged": calibration["flagged"].item(),
        "uses_sizes": "size_means" in calibration,
    }
    memory = {name: array for name, array in arrays.items() if keeps_memory and name.startswith("memory.")}
    return about, memory | {"classes": arrays["classes"], "judge": judge.as_array()}


def _part(arrays: Arrays, start: str) -> Arrays:
    return {name.removeprefix(start): array for name, array in arrays.items() if name.startswith(start)}


# The formulas of versions 0.2.0 and 0.3.0. Saved sessions depend on every number, so none may change.


def _calibrated(calibration: Arrays, evidence: Evidence, sizes: Array) -> tuple[Array, Array]:
    (logits, novelty), xp = evidence, namespace(sizes)
    if "allowances" in calibration:
        novelty = novelty - gather(calibration["allowances"], xp.argmax(logits, axis=1))
    centre, slope = calibration["boundary"][0], calibration["boundary"][1]
    unknown = logistic(4 * xp.asinh(slope * (novelty - centre) / 4))
    probabilities = softmax(logits / calibration["temperature"]) * (1 - unknown)[:, None]
    if "size_means" in calibration:
        probabilities = weighed_by_size(probabilities, calibration, sizes)
    return probabilities, unknown


class _Judge(Judge):
    def leads_as_background(self, subject: Array, likeliest: Array) -> Array:
        return subject < 0.25


class _BlankFilter:
    """`scales` has a row for the images whose first signal is their motion, distance or likeness.

    A row has the three signals' weights, four normal distributions of their sum, and the prior log-odds.
    """

    def __init__(self, head: Floats, scales: Floats) -> None:
        self._head, self._scales = as_float32(head), scales

    def judge(self, directions: Array, peaks: Array, events: Array) -> tuple[Array, Array, Array]:
        xp, likeness = namespace(peaks), directions @ self._head[:-1] + 0.5 * self._head[-1]
        signals = xp.concat([xp.log(peaks + np.array([0.01, 0.2], np.float32)), likeness[:, None]], axis=1)
        known, is_still = xp.where(xp.isnan(signals), 0.0, signals), xp.isnan(peaks[:, :1])
        is_still = is_still & ~xp.isnan(peaks[:, 1:])
        known = xp.where(is_still, pooled(known, events, as_float32(is_still[:, 0])), known)
        found = xp.full_like(peaks, np.nan)
        for signal in np.flatnonzero(np.isfinite(self._scales[:, 0])).tolist()[::-1]:
            row = self._scales[signal]
            scores = (xp.sum(known * as_float32(row[:3]), axis=1) - float(row[3])) / float(row[4])
            found = xp.where(xp.isnan(signals[:, signal, None]), found, look_up(self._table(row), scores))
        return found[:, 0], found[:, 1], xp.full_like(peaks[:, 0], np.nan)

    def _table(self, row: Floats) -> Floats:
        from scipy.special import stdtr

        (mean, spread, _), _, (subject_mean, subject_spread, _), _ = normals = row[3:-1].reshape(4, 3)
        scores, variance = mean + spread * SCORES, (spread**2 + subject_spread**2) / 2
        upper, lower, subjects, guess = (
            stdtr(max(scenes - 1, 2), (scores - centre) / (width * np.sqrt(1 + 1 / scenes)))
            for centre, width, scenes in normals
        )
        slope = max(subject_mean - mean, 0.1 * np.sqrt(variance)) / variance
        subject = cautious_logistic(slope * (scores - (mean + subject_mean) / 2) + row[-1], 2)
        quieter = np.where(scores < mean, lower, upper)
        missed = np.where(quieter > 0.995, 1, np.minimum(3 * quieter * np.maximum(subjects, guess), 1))
        return np.column_stack([subject, missed])


class _Auto:
    """The method `auto`. An embedded row has these columns, as in the caches that those versions left.

    0-95: the smoothed direction. 96-191: the whitened main axes. 192-351: further axes. 352: a constant.
    353: the unexplained energy. 354: the isolation. 355-362: the neighbours. 363-370: their weights.
    """

    explains = False

    def explain(self, weights: Arrays, memory: Arrays, embedded: Array) -> Arrays:
        return {}

    def embed(self, weights: Arrays, features: Features) -> Array:
        xp, anchors = namespace(features.tokens), weights["anchors"]
        joined = self._joined(weights, features)
        projected = joined @ weights["axes"]
        main = projected[:, :96]
        whitened = (main - weights["origin"]) @ weights["whitening"]
        unexplained = weights["gain"] * xp.clip(squared_norm(joined) - squared_norm(main), 0.0, None)
        isolation = xp.log(self._room(whitened, anchors) + unexplained + 1e-4)
        neighbours, pulls = self._neighbours(whitened, anchors)
        smoothed = unit(whitened + xp.sum(pulls[..., None] * gather(anchors, neighbours), axis=1))
        scalars = xp.stack([xp.full_like(isolation, 0.5), unexplained, isolation], axis=1)
        columns = [smoothed, whitened, projected[:, 96:], scalars, xp.astype(neighbours, xp.float32), pulls]
        return xp.concat(columns, axis=1)

    def evidence(self, weights: Arrays, memory: Arrays, embedded: Array) -> Evidence:
        xp, logits = namespace(embedded), embedded[:, :353] @ memory["heads"]
        mean, size = (gather(memory[name], xp.argmax(logits, axis=1)) for name in ("means", "sizes"))
        distance = xp.log(squared_norm(embedded[:, 96:192] - mean) / (1 + 1 / size) + embedded[:, 353] + 1e-4)
        signs = xp.stack(
            [-xp.max(logits, axis=1), -xp.sum(logits, axis=1), distance, embedded[:, 354]], axis=1
        )
        of_neighbours = gather(memory["company"], xp.astype(embedded[:, 355:363], xp.int64))
        blended = signs @ memory["blend"] + xp.sum(embedded[:, 363:371] * of_neighbours, axis=1)
        return Evidence(logits, log_add_exp(blended, signs @ memory["glaring"][:-1] + memory["glaring"][-1]))

    def directions(self, embedded: Array) -> Array:
        return embedded[:, :96]

    def _joined(self, weights: Arrays, features: Features) -> Array:
        xp, centre = namespace(features.tokens), weights["centre"]
        first = xp.reshape((features.tokens - centre) * weights["scale"][..., None], (-1, prod(centre.shape)))
        if features.second is None:
            return first
        read = (unit(features.second) - weights["second_centre"]) * weights["second_scale"]
        guessed = first @ weights["first_axes"] @ weights["guess"]
        is_read = xp.any(features.second != 0, axis=1, keepdims=True)
        return xp.concat([first, xp.where(is_read, read, guessed)], axis=1)

    def _room(self, whitened: Array, anchors: Array) -> Array:
        xp, landmarks = namespace(whitened), anchors[:: -(-anchors.shape[0] // 600), :]
        count = min(12, landmarks.shape[0] // 4 + 1)
        closeness = whitened @ (2 * landmarks.T) - squared_norm(landmarks)
        nearest = top_k(closeness, min(count + 1, landmarks.shape[0]))[0]
        squares = xp.clip(squared_norm(whitened)[:, None] - nearest, 0.0, None)
        return (xp.sum(squares, axis=1) - squares[:, 0]) / count

    def _neighbours(self, whitened: Array, anchors: Array) -> tuple[Array, Array]:
        """The eight nearest anchors after the very nearest. Anchors of zero length fill up a tiny folder."""
        xp, count = namespace(whitened), anchors.shape[0]
        padded = xp.concat([unit(anchors), xp.zeros((max(9 - count, 0), 96), dtype=xp.float32)])
        cosines, rows = top_k(
            unit(whitened) @ padded.T - 2 * (np.arange(max(count, 9)) >= count).astype("f"), 9
        )
        pulls = xp.clip(cosines[:, 1:], 0.0, None) ** 3
        return rows[:, 1:] % count, pulls / (xp.sum(pulls, axis=1, keepdims=True) + 0.05)


class _FixedCamera(_Auto):
    """The method `fixed-camera` of 0.2.0: `auto` on the patches that differ from the camera's background."""

    def embed(self, weights: Arrays, features: Features) -> Array:
        from scipy.ndimage import gaussian_filter1d

        frames: Array = features.patches
        xp, backgrounds = namespace(frames), weights["backgrounds"]
        count, height, width, dim = backgrounds.shape

        def layouts(patches: Array) -> Array:
            some = patches[..., ::4]
            some = unit(some - xp.mean(some, axis=(1, 2), keepdims=True))
            return unit(xp.reshape(some, (-1, height * width * len(range(0, dim, 4)))))

        # The first background is that of all frames, for a picture from no known camera.
        likeness = xp.where(xp.arange(count) == 0, 0.45, layouts(frames) @ layouts(backgrounds).T)
        behind = gather(backgrounds, xp.argmax(likeness, axis=1))
        down, across = (
            xp.asarray(gaussian_filter1d(np.eye(side, dtype=np.float32), 0.9, axis=0, mode="nearest"))
            for side in (height, width)
        )
        heat = down @ squared_norm(frames - behind) @ across.T + 1e-6
        focus = (heat / xp.max(heat, axis=(1, 2), keepdims=True)) ** 8
        focus = focus / xp.sum(focus, axis=(1, 2), keepdims=True)
        subject = xp.sum(focus[..., None] * (frames - 0.4 * behind), axis=(1, 2))
        return super().embed(weights, Features(xp.stack([subject, subject], axis=1)[:, None, ...]))


_FORMULAS = {"auto": _Auto(), "fixed-camera": _FixedCamera()}
