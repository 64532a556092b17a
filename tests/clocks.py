"""What recorders on different clocks make of one sound."""

import numpy as np
from scipy import signal

FINE = 16  # the oversampling, between whose samples a straight line will do


def retimed(mix, lags):
    """(samples, channels), each sample later by its entry of `lags`. Where all are 0, as it was."""
    out, now = mix.copy(), np.arange(len(mix))
    for channel in np.flatnonzero(lags.any(axis=0)):
        fine = signal.resample_poly(mix[:, channel], FINE, 1, window=("kaiser", 8))
        out[:, channel] = np.interp(
            FINE * (now - lags[:, channel]), np.arange(len(fine)), fine, 0, 0
        )
    return out


def drifted(mix, ppm, offsets=0):
    """Each channel on a clock that is so many ppm fast, and late by its offset in samples."""
    drifts = 1e-6 * np.array(ppm)
    return retimed(mix, np.arange(len(mix))[:, None] * drifts / (1 + drifts) + offsets)


def lag(one, other):
    """The samples by which `other` is later, to a sixteenth."""
    window = np.hanning(len(one))
    cross = np.fft.rfft(other * window) * np.fft.rfft(one * window).conj()
    size = FINE * len(one)
    return ((np.fft.irfft(cross, size).argmax() + size // 2) % size - size // 2) / FINE
