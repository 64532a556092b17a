"""When one recorder started against another, from the sound that both heard."""

import numpy as np
from scipy import fft

from streambss.audio.clocks.coherence import centre
from streambss.dsp import TINY, Real

RATE = 4000  # of the signals that are compared
BAND_HZ = 150, 1800
PIECE_S, PIECES = 2.0, 12  # the loudest, which are looked for all through the other signal
CHECK_S = 1.0  # the pieces in which a lag is then checked
NEAR_S = 0.03  # sound crosses a large room in this time, and clocks drift no further
CLEAR = 5.5  # a correlation's peak, in its standard deviations; chance stays under 4.5
LOUD = 0.7  # the quantile above which pieces must be heard by both
EARLIEST = 5  # pieces that give the lag, before it has drifted


def search(first: Real, other: Real) -> float | None:
    """The seconds by which a sound comes later in `other`, or None if they share none."""
    size = round(PIECE_S * RATE)
    pieces, lags, peaks = _pieces(first, size), [], []
    if not len(pieces) or len(other) < size:
        return None
    length = fft.next_fast_len(len(other) + size, real=True)
    whole = fft.rfft(fft.irfft(_whitened(_pieces(other, size), size)).ravel(), length)
    for n in np.argsort(-_levels(pieces))[:PIECES]:
        piece = fft.irfft(_whitened(pieces[n], size))
        correlation = np.abs(fft.irfft(whole * fft.rfft(piece, length).conj(), length))
        lags.append((correlation.argmax() - n * size) / RATE)
        peaks.append(correlation.max())
    votes = (np.abs(np.subtract.outer(lags, lags)) < NEAR_S) @ np.square(peaks)
    return confirm(first, other, lags[votes.argmax()])


def confirm(first: Real, other: Real, lag_s: float) -> float | None:
    """The exact lag, if it is near that one. Each must hear the other's loudest sounds there,
    which the two sides of a call do not, even if one has an echo of the other."""
    lag, size, near = round(lag_s * RATE), round(CHECK_S * RATE), round(NEAR_S * RATE)
    pair = _pieces(first[max(0, -lag) :], size), _pieces(other[max(0, lag) :], size)
    ones, others = (pieces[: min(map(len, pair))] for pieces in pair)
    if len(ones) < 2:
        return None
    cross = _whitened(others, size) * _whitened(ones, size).conj()
    correlations = np.abs(fft.irfft(cross))
    nearby = np.roll(correlations, near, axis=1)[:, : 2 * near]
    shared = nearby.max(axis=1) > CLEAR * np.sqrt(np.square(correlations).mean(axis=1))
    for levels in _levels(ones), _levels(others):
        if shared[levels >= np.quantile(levels, LOUD)].mean() <= 0.5:
            return None
    direct_s = float(np.median(nearby[shared][:EARLIEST].argmax(axis=1)) - near) / RATE
    hertz = np.asarray(fft.rfftfreq(size, 1 / RATE), float)
    return lag / RATE + centre(cross[shared][:EARLIEST].sum(axis=0), hertz, direct_s)[0]


def _pieces(signal: Real, size: int) -> Real:
    return signal[: len(signal) // size * size].reshape(-1, size)


def _levels(pieces: Real) -> Real:
    return np.asarray(np.diff(pieces).var(axis=1))


def _whitened(pieces: Real, size: int) -> Real:
    """Their spectra, with only the phases kept. They fade, for a cut is a click that all share."""
    fade = np.minimum(1, np.minimum(np.arange(size), np.arange(size)[::-1]) / (0.05 * size))
    spectra, hertz = fft.rfft(pieces * fade.astype(np.float32)), fft.rfftfreq(size, 1 / RATE)
    band = (hertz > BAND_HZ[0]) & (hertz < BAND_HZ[1])
    return np.asarray(spectra * band / (np.abs(spectra) + np.float32(TINY)))
