"""Time differences of arrival (TDOA) by generalised cross-correlation (Knapp and Carter 1976).

The caller normalises and weighs the cross-spectra. A delay is positive at a microphone that hears
the sound later, and is in the unit that the frequencies, in radians, are per.
"""

import math

import numpy as np

from streambss.dsp import TINY, Complex, Real
from streambss.dsp.kernel import kernel

REACH_MS = 3  # microphones up to a metre apart
STARTS, SWEEPS = 2, 2  # of the search for delays that suit all pairs


@kernel
def _ascend(correlations: Real, mics: int) -> Real:
    """Coordinate ascent: each microphone in turn takes the lag that suits those already placed."""
    stack, pairs, count = correlations.shape
    both = np.zeros((2, pairs, 3 * count), np.float32)  # for the first of a pair, and the second
    out, total = np.zeros((stack, mics), np.float32), np.empty(count, np.float32)
    for s in range(stack):
        for p in range(pairs):
            for n in range(count):
                both[0, p, 2 * count - 1 - n] = both[1, p, count + n] = correlations[s, p, n]
        most = -np.inf
        for start in range(min(STARTS, mics - 1)):
            lags, first, score = np.zeros(mics, np.intp), start * mics // STARTS, 0.0
            for turn in range(1, SWEEPS * mics):
                m, peak = (first + turn) % mics, 0
                total[:] = 0
                for other in range(mics):
                    if other != m and (other - first) % mics < turn:
                        pair = max(m, other) * (max(m, other) - 1) // 2 + min(m, other)
                        row = both[int(m < other), pair, count - lags[other] :]
                        for n in range(count):
                            total[n] += row[n]
                for n in range(count):
                    peak = n if total[n] > total[peak] else peak
                lags[m] = peak - count // 2
                score += total[peak] * (turn >= (SWEEPS - 1) * mics)
            if score > most:
                most = score
                for m in range(mics):
                    out[s, m] = lags[m] - lags.sum() / mics
    return out


class Gcc:
    """For these frequencies, at lags of `spacing` out to `reach` on both sides."""

    def __init__(self, radians: Real, reach: float, spacing: float) -> None:
        steps = round(reach / spacing)
        self.lags = np.arange(-steps, steps + 1, dtype=np.float32) * np.float32(spacing)
        self._turns = steering(self.lags, radians).view(np.float32).T

    def correlate(self, cross: Complex) -> Real:
        """From (..., bins) of conj(one) x other, to (..., lags) by which the other is later."""
        flat = (
            np.ascontiguousarray(cross, np.complex64).reshape(-1, cross.shape[-1]).view(np.float32)
        )
        return np.reshape(flat @ self._turns, (*cross.shape[:-1], len(self.lags)))

    def delays(self, cross: Complex) -> Real:
        """From a stack of `pairs`, each one's strongest sound: (stack, microphones)."""
        mics = math.isqrt(2 * cross.shape[1]) + 1
        return np.asarray(_ascend(self.correlate(cross), mics) * (self.lags[1] - self.lags[0]))


def pairs(covariances: Complex) -> Complex:
    """(..., pairs, bins): the lower triangle, row by row."""
    return covariances[..., *np.tril_indices(covariances.shape[-2], -1), :]


def phases(values: Complex) -> Complex:
    """The phase transform."""
    return np.asarray(values / (np.abs(values) + np.float32(TINY)))


def steering(delays: Real, radians: Real) -> Complex:
    """What a sound with these (..., microphones) delays is multiplied by in each bin."""
    angles = np.multiply.outer(delays, radians).astype(np.float32)
    return np.asarray(np.cos(angles) - 1j * np.sin(angles))
