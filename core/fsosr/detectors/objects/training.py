"""Training the detector."""

from concurrent.futures import ThreadPoolExecutor
from math import ceil
from typing import NamedTuple

import numpy as np
from numpy.random import Generator, default_rng
from scipy.special import expit

from fsosr.arrays import Floats
from fsosr.detectors.detector import read_picture
from fsosr.detectors.objects.examples import Boxed, Crop, Example, random_crop, scales_for
from fsosr.detectors.objects.network import OUTPUTS, Weights, Whitening, activations, neighbourhoods
from fsosr.detectors.objects.pictures import ScaledPicture, side_at
from fsosr.detectors.objects.template import with_guesses
from fsosr.features.feature_maps import FeatureMaps
from fsosr.features.workers import core_count
from fsosr.images.decode import UnreadableImage
from fsosr.methods.linear import one_thread
from fsosr.progress import OnProgress, Progress, tracked

STAGE = "Teaching the detector"
_CROPS, _FEW_CROPS, _MOST_CROPS = 32, 48, 192
"""How many crops a complete image brings, and how many there are at least and at most."""
_CORRECTIONS_PER_IMAGE = 5
"""This many drawn or removed boxes bring as many crops as a complete image."""
_MOST_GUESSED = 2
"""In how many images the template guesses, while none is complete."""
_STEPS_PER_CROP = 3.5
_BATCH, _WIDE, _NARROW = 256, 128, 64
_RATE, _DECAY, _DROPOUT = 4e-3, 0.05, 0.3
_STEPS_PER_DRAW = 60
_BOX_WEIGHTS = np.array([0.5, 0.5, 1.5, 1.5])
"""Of the losses of a box's offsets and sides, where that of the heat has 1."""
_MISTAKES_FROM, _LEAST_KEPT_HEAT = 0.4, 0.15
"""The share of the steps after which the wrong boxes join, and the least heat that is then held in place."""


class _Cells(NamedTuple):
    """A row for each cell: what the network is given, and the heat and the box that it should give."""

    inputs: Floats
    heat: Floats
    boxes: Floats


@one_thread
def train(examples: list[Example], maps: FeatureMaps, on_progress: OnProgress) -> Weights | None:
    """None if no object could be read. The same examples always give the same weights."""
    if not any(len(each.objects) for each in examples):
        return None
    maps.prepare(on_progress)
    scales = scales_for(examples)
    guessed = []
    if not any(each.is_complete and len(each.objects) for each in examples):
        guessed = sorted(range(len(examples)), key=lambda row: -len(examples[row].objects))[:_MOST_GUESSED]
    shares = np.array([_share(each, row in guessed) for row, each in enumerate(examples)])
    counts = np.ceil(shares / shares.sum() * np.clip(_CROPS * shares.sum(), _FEW_CROPS, _MOST_CROPS))

    def cut(row: int) -> list[Crop]:
        on_progress(Progress(STAGE))
        return _crops(examples[row], scales, int(counts[row]), maps if row in guessed else None)

    def see(first: int) -> Floats:
        on_progress(Progress(STAGE))
        return maps.of_many([crop.pixels for crop in crops[first : first + maps.batch]])

    with ThreadPoolExecutor(core_count()) as pool:
        crops = [crop for some in pool.map(cut, range(len(examples))) for crop in some]
        if not any(crop.heat.any() for crop in crops):
            return None
        features = np.concatenate(list(pool.map(see, range(0, len(crops), maps.batch))))
    whitening = Whitening.fit(features)
    heat, boxes, is_known, is_mistake, is_around = map(np.concatenate, list(zip(*crops, strict=True))[1:])
    inputs = neighbourhoods(whitening(features)).reshape(len(heat), -1)
    known = _Cells(inputs[is_known], heat[is_known], boxes[is_known])
    mistakes, around = inputs[is_mistake], inputs[is_around]
    del inputs
    layers = _fitted(known, mistakes, around, round(_STEPS_PER_CROP * len(crops)), on_progress)
    return Weights(scales, *whitening, *layers)


def _share(example: Example, is_guessed: bool) -> float:
    """Its part of the crops, where a complete image has 1."""
    if example.is_complete or is_guessed:
        return 1 if len(example.objects) else 0.5
    return min((len(example.objects) + len(example.mistakes)) / _CORRECTIONS_PER_IMAGE, 1)


def _crops(example: Example, scales: Floats, count: int, maps_to_guess: FeatureMaps | None) -> list[Crop]:
    frame, scale = example.frame, float(scales[0])
    try:
        picture = ScaledPicture.of(frame, read_picture(frame, side_at(frame, scale)), scale)
    except UnreadableImage:
        return []
    boxed, random = Boxed.of(example, picture), default_rng(frame.id)
    if maps_to_guess and len(boxed.objects):
        boxed = with_guesses(boxed, maps_to_guess)
    has_lessons = len(boxed.objects) or len(boxed.mistakes) or len(boxed.known)
    return [random_crop(boxed, scales[-1], random) for _ in range(count if has_lessons else 0)]


def _fitted(
    known: _Cells, mistakes: Floats, around: Floats, steps: int, on_progress: OnProgress
) -> list[Floats]:
    """AdamW on the log loss of the heat, and a Huber loss of the boxes near the centres.

    `mistakes` are the inputs of the cells in the middle of wrong boxes, and `around` of the cells near those.
    """
    (inputs, heat, boxes), random = known, default_rng(0)
    joining = _STEPS_PER_DRAW * ceil(_MISTAKES_FROM * steps / _STEPS_PER_DRAW)
    layers = _initial_layers(inputs.shape[1], random)
    momenta, energies = ([np.zeros_like(each) for each in layers] for _ in range(2))
    chances = np.where(heat > 0.05, 1, 0.15)
    for step in tracked(STAGE, range(steps), on_progress, steps, every=20):
        if step == joining and len(mistakes):
            inputs, heat, boxes = _with_mistakes(known, mistakes, around, layers)
        if step % _STEPS_PER_DRAW == 0:
            # Nearly all cells are easy background, so the hard ones are drawn more often and weighed less.
            if step:
                chances = (
                    np.abs(expit(activations(tuple(layers), inputs)[2][:, 0]) - heat) + 0.3 * heat + 0.02
                )
            batches = random.choice(len(inputs), (_STEPS_PER_DRAW, _BATCH), p=chances / chances.sum())
        rows = batches[step % _STEPS_PER_DRAW]
        weights = 1 / chances[rows]
        batch = _with_dropout(inputs[rows], random)
        gradients = _gradients(layers, batch, heat[rows], boxes[rows], weights / weights.sum())
        rate = _RATE * min((step + 1) / 20, 1) * (1 - step / steps)
        for layer, gradient, momentum, energy in zip(layers, gradients, momenta, energies, strict=True):
            momentum += 0.1 * (gradient - momentum)
            energy += max(0.02, 1 / (step + 1)) * (gradient**2 - energy)
            layer -= rate * (momentum / (np.sqrt(energy) + 1e-8) + _DECAY * layer)
    return layers


def _with_mistakes(known: _Cells, mistakes: Floats, around: Floats, layers: list[Floats]) -> _Cells:
    """Add the wrong boxes as background, and as objects whatever the network so far finds around them.

    A picture that is not finished would otherwise teach only what is no object. The network would then give
    up that picture's real objects too.
    """
    outputs = activations(tuple(layers), around)[2]
    heat = expit(outputs[:, 0])
    is_kept = heat > _LEAST_KEPT_HEAT
    background = _Cells(mistakes, np.zeros(len(mistakes)), np.zeros((len(mistakes), 4)))
    kept = _Cells(around[is_kept], heat[is_kept], outputs[is_kept, 1:])
    return _Cells(*map(np.concatenate, zip(known, background, kept, strict=True)))


def _initial_layers(inputs: int, random: Generator) -> list[Floats]:
    layers = [
        *(random.normal(0, 0.5 / np.sqrt(inputs), (inputs, _WIDE)), np.zeros(_WIDE)),
        *(random.normal(0, np.sqrt(2 / _WIDE), (_WIDE, _NARROW)), np.zeros(_NARROW)),
        # It starts by taking every cell for background.
        *(np.zeros((_NARROW, OUTPUTS)), -2 * np.eye(OUTPUTS)[0]),
    ]
    return [each.astype(np.float32) for each in layers]


def _with_dropout(inputs: Floats, random: Generator) -> Floats:
    """A channel is dropped in all nine cells at once, or its neighbours would stand in for it."""
    cells = inputs.reshape(len(inputs), 9, -1)
    is_kept = random.random((len(inputs), 1, cells.shape[2])) > _DROPOUT
    return (cells * (is_kept / (1 - _DROPOUT)).astype(np.float32)).reshape(inputs.shape)


def _gradients(
    layers: list[Floats], inputs: Floats, heat: Floats, boxes: Floats, weights: Floats
) -> list[Floats]:
    wide, narrow, outputs = activations(tuple(layers), inputs)
    of_boxes = (outputs[:, 1:] - boxes).clip(-0.5, 0.5) * heat[:, None] * _BOX_WEIGHTS
    of_outputs = (np.column_stack([expit(outputs[:, 0]) - heat, of_boxes]) * weights[:, None]).astype(
        np.float32
    )
    of_narrow = of_outputs @ layers[4].T * (narrow > 0)
    of_wide = of_narrow @ layers[2].T * (wide > 0)
    pairs = (inputs, of_wide), (wide, of_narrow), (narrow, of_outputs)
    return [each for before, after in pairs for each in (before.T @ after, after.sum(axis=0))]
