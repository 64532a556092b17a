"""Random signals that have a recording's spectra and cross-spectra, block by block.

This is the circulant embedding of a multitaper estimate (Chandna and Walden 2013). A block's
estimated covariances end at its own length, so the circulant of twice that size holds them exactly,
and its eigenvalues are the estimate itself. That is a mean of the tapered transforms' outer
products, so a random mix of the transforms has just that spectrum, with no matrix to factor.
"""

import numpy as np
from scipy import fft

from streambss.dsp import Real

BLOCK_MS, TAPERS = 30, 8  # speech is about stationary for so long
# These have a complex normal's first two moments, and are far quicker to draw. Each sample sums
# thousands of them, and so is as good as Gaussian.
WEIGHTS = np.array([1 + 1j, 1 - 1j, -1 + 1j, -1 - 1j], np.complex64)
PIECE = 32  # blocks at a time, so that the temporaries stay in the cache


def sine_tapers(size: int) -> Real:
    """(TAPERS, size), orthonormal (Riedel and Sidorenko 1995)."""
    angles = np.pi / (size + 1) * np.outer(np.arange(1, TAPERS + 1), np.arange(1, size + 1))
    return np.asarray(np.sqrt(2 / (size + 1)) * np.sin(angles), np.float32)


def surrogate(signals: Real, rate: int, rng: np.random.Generator) -> Real:
    """One draw, shaped as the (channels, samples) are."""
    size, length = rate * BLOCK_MS // 1000, signals.shape[1]
    blocks = np.pad(signals, ((0, 0), (0, -length % size))).reshape(len(signals), -1, size)
    tapers = sine_tapers(size) * np.float32(np.sqrt(size / TAPERS))
    for first in range(0, blocks.shape[1], PIECE):
        piece = blocks[:, first : first + PIECE]
        transforms = fft.rfft(piece[:, :, None] * tapers, 2 * size)
        transforms *= WEIGHTS.take(rng.integers(4, size=transforms.shape[1:], dtype=np.uint8))
        mixed = transforms.sum(axis=2)
        mixed[..., [0, -1]] *= np.float32(np.sqrt(2))  # these two lose their imaginary parts
        piece[:] = fft.irfft(mixed)[..., :size]
    return blocks.reshape(len(signals), -1)[:, :length]
