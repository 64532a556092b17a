"""A fast Fourier transform that kernels can call, for blocks too short to pay for a library call.

A row of 2N real samples is a polynomial, which is evaluated at the N roots of z^N = i. Modulo
z^N - i, the row's first half is the real part and its second the imaginary, so nothing needs
packing. Each stage splits z^n - c into z^(n/2) - sqrt(c) and z^(n/2) + sqrt(c), in Pease's
constant geometry, where every loop is long and contiguous.

A spectrum is N real parts and then N imaginary parts. Its bins lie halfway between the DFT's, in
the order of `frequencies`. A product of spectra is a convolution that wraps with a change of sign.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from streambss.dsp import Real
from streambss.dsp.kernel import kernel


def _angles(count: int) -> NDArray[np.float64]:
    """Of the roots of z^count = i."""
    if count == 1:
        return np.array([np.pi / 2])
    return (_angles(count // 2)[:, None] / 2 + [0, np.pi]).ravel()


def frequencies(size: int) -> NDArray[np.float64]:
    """Of each bin, in cycles per sample, for rows of `size`: a power of two."""
    turns = _angles(size // 2) / (2 * np.pi)
    return np.minimum(turns, 1 - turns)


@cache
def twiddles(size: int) -> Real:
    """(stages, cosine and sine, butterflies)."""
    counts = [2**stage for stage in range(size.bit_length() - 2)]
    angles = np.array([np.resize(_angles(count) / 2, size // 4) for count in counts])
    return np.stack([np.cos(angles), np.sin(angles)], axis=1).astype(np.float32)


@kernel
def transform(rows: Real, turns: Real) -> Real:
    """The spectra of (rows, samples), which are overwritten. `turns` are the `twiddles`."""
    stages, _, n = turns.shape
    x, spare = rows.reshape(len(rows), 4, n), np.empty((len(rows), 4, n), np.float32)
    for s in range(stages):
        y = spare.reshape(len(rows), 2, 2 * n)
        for r in range(len(rows)):
            for j in range(n):  # one loop for both parts would not be vectorised
                a, b = x[r, 0, j], x[r, 1, j] * turns[s, 0, j] - x[r, 3, j] * turns[s, 1, j]
                y[r, 0, 2 * j], y[r, 0, 2 * j + 1] = a + b, a - b
            for j in range(n):
                a, b = x[r, 2, j], x[r, 1, j] * turns[s, 1, j] + x[r, 3, j] * turns[s, 0, j]
                y[r, 1, 2 * j], y[r, 1, 2 * j + 1] = a + b, a - b
        x, spare = spare, x
    return x.reshape(rows.shape)


@kernel
def invert(spectra: Real, turns: Real) -> Real:
    """N times the rows that have these spectra, which are overwritten."""
    # Unsigned, since the compiler vectorises this loop only if no index can be negative.
    y, x, n, one = spectra, np.empty_like(spectra), np.uint64(turns.shape[2]), np.uint64(1)
    for s in range(len(turns) - 1, -1, -1):
        for r in range(len(y)):
            for j in range(n):
                a_re, b_re = y[r, j + j], y[r, j + j + one]
                a_im, b_im = y[r, n + n + j + j], y[r, n + n + j + j + one]
                re, im, cos, sin = a_re - b_re, a_im - b_im, turns[s, 0, j], turns[s, 1, j]
                x[r, j], x[r, n + n + j] = a_re + b_re, a_im + b_im
                x[r, n + j], x[r, n + n + n + j] = re * cos + im * sin, im * cos - re * sin
        x, y = y, x
    return y
