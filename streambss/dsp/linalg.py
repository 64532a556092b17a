"""Linear algebra on one small matrix per frequency bin, with the bins as SIMD lanes.

Where `lags` are given, each frame stands for the frames that many before it, side by side. That
stack is never built, and before the first frame there is silence.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from streambss.dsp import TINY, Complex, Real
from streambss.dsp.kernel import kernel, packed
from streambss.dsp.lanes import WIDTH, lanes, load, store, tile

RUN = 16  # frames that are worked on together, so that they stay in the first cache
PIVOT_FLOOR = 1e-7  # of a pivot's starting value: below this float32 holds only rounding
ROUNDING = 1e-6  # times the root of a covariance's size: less loading is lost in its rounding
MARGIN = 4  # a pivot that is negative even so shows the rounding, and is set this far above it

Lags = NDArray[np.uintp]


@register_jitable
def gather(x: Complex, first: Any, low: int, run: Any) -> None:
    """Fill a (channels, frames) tile from that frame and bin on."""
    for t in range(min(run.shape[1], len(x) - first)):
        for m in range(len(run)):
            run[m, t] = load(x, (first + t, m, low)) if first + t >= 0 else lanes(0)


@kernel
def _covariance(x: Complex, weights: Real, lags: Lags) -> Complex:
    frames, channels, bins = x.shape
    sets, size, depth = len(weights), len(lags) * channels, np.intp(lags.max())
    out, starts = np.empty((sets, size, size, bins), np.complex64), lags.max() - lags
    run, sums = tile(channels, depth + RUN), tile(sets, size, size)
    weight, left, flat = tile(RUN), tile(RUN), weights.shape[2] == 1
    for low in range(0, bins, WIDTH):
        for first in range(0, max(frames, 1), RUN):
            gather(x, first - depth, low, run)
            count = min(RUN, frames - first)
            for k in range(sets):
                for t in range(count):
                    at = k, first + t, 0 if flat else low
                    weight[t] = lanes(weights[at]) if flat else load(weights, at)
                for i in range(size):
                    start, m, j = starts[i // channels], i % channels, 0
                    for t in range(count):
                        left[t] = np.conj(run[m, start + np.uintp(t)]) * np.real(weight[t])
                    for start in starts:
                        for m in range(min(channels, i + 1 - j)):
                            total = sums[k, i, j] if first else lanes(0)
                            for t in range(count):
                                total += left[t] * run[m, start + np.uintp(t)]
                            sums[k, i, j], j = total, j + 1
        for k in range(sets):
            for i in range(size):
                store(out, (k, i, i, low), np.real(sums[k, i, i]))
                for j in range(i):
                    store(out, (k, i, j, low), sums[k, i, j])
                    store(out, (k, j, i, low), np.conj(sums[k, i, j]))
    return out


@kernel
def _matmul(a: Complex, b: Complex, lags: Lags) -> Complex:
    frames, channels, bins = a.shape
    columns, depth, starts = b.shape[1], np.intp(lags.max()), lags.max() - lags
    out = np.empty((frames, columns, bins), np.complex64)
    run, right = tile(depth + RUN, channels), tile(columns, len(b))
    for low in range(0, bins, WIDTH):
        gather(b, 0, low, right)
        for first in range(0, frames, RUN):
            gather(a, first - depth, low, run.T)
            for j in range(columns):
                for t in range(min(RUN, frames - first)):
                    total = lanes(0)
                    for n, start in enumerate(starts):
                        for m in range(channels):
                            k = np.uintp(n * channels + m)
                            total += run[start + np.uintp(t), m] * right[j, k]
                    store(out, (first + t, j, low), total)
    return out


@register_jitable
def form(frame: Any, matrix: Any) -> Any:
    """x A x^H, for a tile of one frame and one of a Hermitian matrix's transpose."""
    total = lanes(0)
    for i in range(len(frame)):
        row = np.conj(frame[i]) * np.real(matrix[i, i]) * 0.5
        for j in range(i):
            row += np.conj(frame[j]) * matrix[j, i]
        total += np.real(frame[i] * row)
    return total * 2


@kernel
def _quadratic(x: Complex, matrices: Complex) -> Real:
    frames, channels, bins = x.shape
    out = np.empty((len(matrices), frames, bins), np.float32)
    frame, each = tile(channels), tile(len(matrices), channels, channels)
    for low in range(0, bins, WIDTH):
        for k in range(len(matrices)):
            gather(matrices[k], 0, low, each[k])
        for t in range(frames):
            for m in range(channels):
                frame[m] = load(x, (t, m, low))
            for k in range(len(matrices)):
                store(out, (k, t, low), form(frame, each[k]))
    return out


@kernel
def _solve(matrix: Complex, right: Complex, ridge: Real) -> tuple[Complex, Real]:
    """Cholesky, then both substitutions. Also returns the pivots, whose product is det.
    Rows past `size` hold right^H, which the factorisation forward-substitutes for free."""
    size, columns, bins = right.shape
    out, pivots = np.empty_like(right), np.empty((size, bins), np.float32)
    rows, inverse = tile(size + columns, size), tile(size)
    for low in range(0, bins, WIDTH):
        for j in range(size):
            for i in range(j, size):
                rows[i, j] = load(matrix, (i, j, low))
            for c in range(columns):
                rows[size + c, j] = np.conj(load(right, (j, c, low)))
        for j in range(size):
            for i in range(j, size + columns):
                rest = rows[i, j]
                for k in range(j):
                    rest -= rows[i, k] * np.conj(rows[j, k])
                if i == j:
                    floor = np.maximum(rows[j, j] * PIVOT_FLOOR, rest * -MARGIN)
                    pivot = np.maximum(rest, floor) + load(ridge, (low,))
                    store(pivots, (j, low), pivot)
                    inverse[j] = lanes(1) / np.sqrt(pivot)
                rows[i, j] = rest * np.real(inverse[j])
        for c in range(size, size + columns):
            for j in range(size - 1, -1, -1):
                rest = rows[c, j]
                for k in range(j + 1, size):
                    rest -= rows[c, k] * rows[k, j]
                rows[c, j] = rest * np.real(inverse[j])
                store(out, (j, c - size, low), np.conj(rows[c, j]))
    return out, pivots


@kernel
def _power(values: Complex) -> Real:
    out = np.empty(len(values), np.float32)
    for n in range(len(values)):
        out[n] = values[n].real ** 2 + values[n].imag ** 2
    return out


@kernel
def _weighed(x: Complex, gains: Real) -> Complex:
    out = np.empty_like(x)
    for t in range(len(x)):
        for m in range(x.shape[1]):
            for low in range(0, x.shape[2], WIDTH):
                store(out, (t, m, low), load(x, (t, m, low)) * load(gains, (t % len(gains), low)))
    return out


def covariance(
    spectra: Complex, weights: Real | float = 1.0, lags: Sequence[int] = (0,)
) -> Complex:
    """X^H diag(w) X, for weights of (frames, bins or 1), or a stack of them for each of several."""
    if np.ndim(weights) == 0:
        weights = np.full((len(spectra), 1), weights, np.float32)
    stack = np.require(weights, np.float32, ["C", "W"])
    sums = _covariance(packed(spectra), _stacked(stack, 3), np.array(lags, np.uintp))
    return sums.reshape(*stack.shape[:-2], *sums.shape[1:])


def matmul(a: Complex, b: Complex, lags: Sequence[int] = (0,)) -> Complex:
    return _matmul(packed(a), packed(b), np.array(lags, np.uintp))


def quadratic(spectra: Complex, matrix: Complex) -> Real:
    """x A x^H for each frame x and a Hermitian A, or each of several: (..., frames, bins)."""
    forms = _quadratic(packed(spectra), _stacked(packed(matrix), 4))
    return forms.reshape(*matrix.shape[:-3], *forms.shape[1:])


def weighed(values: Complex, gains: Real) -> Complex:
    """Frames or a matrix times real gains, of (frames, bins) or (bins,). NumPy would make the
    gains complex first, and take four times as long."""
    return _weighed(packed(values), np.ascontiguousarray(_stacked(gains, 2), np.float32))


def _stacked(array: NDArray[Any], axes: int) -> NDArray[Any]:
    return array if array.ndim == axes else array[None]


def adjoint(matrix: Complex) -> Complex:
    return np.conjugate(matrix.swapaxes(0, 1), order="C")


def power(values: Complex) -> Real:
    return _power(packed(values).ravel()).reshape(values.shape)


def powers(spectra: Complex, filters: Complex, pooled: bool = False) -> Real:
    """Of each filter's output: (outputs, frames, bins), or summed into one bin."""
    outputs = matmul(spectra, filters)
    each = np.vecdot(outputs, outputs).real[..., None] if pooled else power(outputs)
    return np.ascontiguousarray(each.swapaxes(0, 1))


def trace(matrix: Complex) -> Real:
    total: Real = np.trace(matrix.real)
    return total


def identity(size: int, bins: int) -> Complex:
    return np.repeat(np.eye(size, dtype=np.complex64)[..., None], bins, axis=2)


def regrouped(matrices: Complex, origins: list[int]) -> Complex:
    """Covariances of other channels, each given by its old index. A new one, -1, is taken to
    have been as loud as the rest and unrelated to them, so that filters pass it over at first."""
    result = np.ascontiguousarray(matrices[..., origins, :, :][..., origins, :])
    for new in np.flatnonzero(np.less(origins, 0)):
        result[..., new, :, :] = result[..., new, :] = 0
        result[..., new, new, :] = np.trace(matrices, axis1=-3, axis2=-2) / matrices.shape[-2]
    return result


def _ridge(matrix: Complex, loading: Real | float) -> Real:
    loading = np.maximum(loading, ROUNDING * len(matrix) ** 0.5)
    return np.asarray(loading * trace(matrix) / len(matrix) + TINY, np.float32)


def loaded(matrix: Complex, loading: Real | float) -> Complex:
    """The matrix with `loading` times its mean diagonal added to its diagonal."""
    result, diagonal = matrix.copy(), np.arange(len(matrix))
    result[diagonal, diagonal] += _ridge(matrix, loading)
    return result


def solve(matrix: Complex, right: Complex, loading: Real | float) -> Complex:
    """loaded(matrix)^-1 right, for a Hermitian positive semi-definite matrix.
    Any columns beyond its square are ignored."""
    return _solve(packed(matrix), packed(right), _ridge(matrix, loading))[0]


def invert(matrix: Complex, loading: Real | float) -> tuple[Complex, Real]:
    """The inverse of loaded(matrix), and its log-determinant."""
    right = identity(*matrix.shape[1:])
    inverse, pivots = _solve(packed(matrix), right, _ridge(matrix, loading))
    return inverse, np.log(pivots).sum(axis=0)
