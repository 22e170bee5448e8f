"""Linear algebra in bounded memory and time."""

from collections.abc import Iterator

import numpy as np
from threadpoolctl import ThreadpoolController

from fsosr.arrays import Floats

_BLOCK = 512
_POWER_STEPS = 2
_NEGLIGIBLE = 1e-11

# A factorisation's threads wait for each other at every step. While a scan keeps the cores busy, that takes
# seconds, so one thread is faster.
one_thread = ThreadpoolController().wrap(limits=1, user_api="blas")


def blocks(count: int) -> Iterator[slice]:
    """Runs of rows short enough to compare with thousands of others at once."""
    return (slice(start, start + _BLOCK) for start in range(0, count, _BLOCK))


def spectrum(rows: Floats) -> tuple[Floats, Floats]:
    """The eigenvalues and eigenvectors of `rows.T @ rows`, largest first."""
    values, vectors = one_thread(np.linalg.eigh)(rows.T @ rows)
    return np.maximum(values[::-1], 0), np.ascontiguousarray(vectors[:, ::-1])


def regress(inputs: Floats, targets: Floats, penalty: float) -> Floats:
    """Plain ridge regression's coefficients."""
    gram = inputs.T @ inputs + penalty * np.eye(inputs.shape[1], dtype=np.float32)
    return one_thread(np.linalg.solve)(gram, inputs.T @ targets)


def principal_axes(rows: Floats, count: int) -> Floats:
    """(dim, count), by randomised subspace iteration. Axes beyond the rank of `rows` are zero."""
    axes = np.random.default_rng(0).standard_normal((rows.shape[1], min(count, *rows.shape)), np.float32)
    for _ in range(_POWER_STEPS):
        stretched = (rows.T @ (rows @ axes)).astype(np.float64)
        energy, turn = spectrum(stretched)
        real = energy > _NEGLIGIBLE * energy.max(initial=0)
        axes = stretched.astype(np.float32) @ (turn[:, real] / np.sqrt(energy[real])).astype(np.float32)
    return np.pad(axes @ spectrum(rows @ axes)[1], [(0, 0), (0, count - axes.shape[1])])
