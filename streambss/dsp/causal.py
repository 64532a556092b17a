"""The filter with a short look-ahead that comes nearest to an unconstrained one."""

import numpy as np
from scipy import fft

from streambss.dsp import TINY, Complex, Real
from streambss.dsp.fir import Fir
from streambss.dsp.linalg import invert, loaded, matmul, trace, weighed

LOADING = 1e-4  # bounds what the filter may do in directions that held no sound


def causal_filter(
    ideal: Complex, covariance: Complex, lead: int, history: int, iterations: int
) -> Fir:
    """Minimise the output's error on signals of this covariance, by conjugate gradients.

    Merely cutting the impulse response short would undo the nulls. This moves what is cut to
    the taps that remain. Each bin counts by its amplitude, so that quiet bands matter too.
    """
    size = 2 * (ideal.shape[2] - 1)
    allowed = np.zeros(size, np.float32)
    allowed[: history + 1] = allowed[size - lead :] = 1
    level = trace(covariance) + TINY
    level += 1e-8 * level.max()
    metric = weighed(loaded(covariance, LOADING), 1 / np.sqrt(level) / np.sqrt(level.max()))
    metric[range(len(metric)), range(len(metric))] += 1e-9
    preconditioner = invert(metric, 0)[0]

    def times(matrix: Complex, taps: Real) -> Real:
        product: Real = fft.irfft(matmul(matrix, fft.rfft(taps)))
        product *= allowed
        return product

    def dot(a: Real, b: Real) -> Real:
        return np.asarray(np.vecdot(a, b).sum(axis=0)[:, None] + TINY)

    target = fft.irfft(ideal)
    taps = allowed * target
    residual = times(metric, target - taps)
    direction, energy = np.zeros_like(taps), np.ones((1, 1), np.float32)
    for _ in range(iterations):
        guess = times(preconditioner, residual)
        before, energy = energy, dot(residual, guess)
        direction = guess + energy / before * direction
        image = times(metric, direction)
        step = energy / dot(direction, image)
        taps += step * direction
        residual -= step * image
    return Fir(np.roll(taps, lead, axis=2)[..., : lead + history + 1], lead)
