"""A function that is written with the helpers gives the same on numpy, in an ONNX graph and under torch."""

import ndonnx as ndx
import numpy as np
import onnxruntime
import torch

from fsosr.array_api import gather, log_add_exp, softmax, top_k
from fsosr.arrays import logistic, unit

_RANDOM = np.random.default_rng(0)
BATCH, TABLE = _RANDOM.standard_normal((7, 5), np.float32), _RANDOM.standard_normal((9, 5), np.float32)


def score(batch, table):
    cosines, neighbours = top_k(unit(batch) @ unit(table).T, 3)
    smoothed = (softmax(cosines)[:, None, :] @ gather(table, neighbours))[:, 0, :]
    return log_add_exp(200 * smoothed, batch) + logistic(200 * batch)


def test_a_recorded_graph_computes_what_numpy_does():
    batch = ndx.argument(shape=("images", 5), dtype=ndx.float32)
    graph = ndx.build({"batch": batch}, {"scores": score(batch, ndx.asarray(TABLE))})
    [scores] = onnxruntime.InferenceSession(graph.SerializeToString()).run(None, {"batch": BATCH})
    np.testing.assert_allclose(scores, score(BATCH, TABLE), atol=1e-3)


def test_torch_computes_the_same_and_can_differentiate_it():
    table = torch.tensor(TABLE, requires_grad=True)
    scores = score(torch.tensor(BATCH), table)
    scores.sum().backward()
    np.testing.assert_allclose(scores.detach(), score(BATCH, TABLE), atol=1e-3)
    assert table.grad.isfinite().all()
    assert table.grad.any()
