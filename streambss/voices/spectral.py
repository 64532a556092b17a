"""A voice print that needs no training: the pitch, and statistics of the mel cepstrum.

The mean and the upper envelope tell most, but the room colours them, so their finest detail is left
out. The pitch and the coefficients' correlation do not depend on the room, but need more speech.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import fft, ndimage

from streambss.dsp import TINY, Real
from streambss.voices.filterbank import BANDS, FRAME, HOP, RATE
from streambss.voices.prints import Calibration, Model

LIFTER = (np.arange(BANDS) + 3) ** 0.8 / 20  # evens out the coefficients' sizes
ENVELOPE = 0.8  # the quantile of each band
NOISE = 6.0  # nepers under a band's peaks, where the correlation would be the noise's
CORRELATED = 16
PITCH_FRAME, PITCH_BINS, ENVELOPE_BINS = 1024, 128, 25  # harmonics are read up to 2 kHz
PITCHES_HZ = np.geomspace(65, 420, 96)
COMBS = np.cos(2 * np.pi * fft.rfftfreq(PITCH_FRAME, 1 / RATE)[:PITCH_BINS, None] / PITCHES_HZ)
VOICED = 0.3  # the fit to a comb from which a frame counts towards the pitch
# Where each statistic starts in a print, and its weight: the mean's tilt and its formants, the
# envelope, the correlation and the pitch.
STARTS = 0, 5, 23, 49, 169
WEIGHTS = np.array([0.1, 0.2, 0.3, 0.27, 0.13])
ALIKE = np.array([0.1, 0.3, 1.0, 0.5, 0.03])  # square distances that two prints are seldom within


class Spectral(Model):
    name = "spectral-1"
    calibration = Calibration(slope=(12.6, 14.0), offset=(34.1, 7.9))
    alone_odds, naming_odds = -3.0, 5.0

    def _embed(self, speech: Real, bank: Real, loud: NDArray[np.intp]) -> Real:
        levels = bank[loud].mean(axis=0), np.quantile(bank[loud], ENVELOPE, axis=0)
        mean, envelope = fft.dct(levels, norm="ortho") * LIFTER
        clear = np.logaddexp(bank[loud], np.quantile(bank, 0.9, axis=0) - NOISE)
        moves = fft.dct(clear - clear.mean(axis=0), norm="ortho")[:, 1 : 1 + CORRELATED]
        moves /= np.linalg.norm(moves, axis=0) + 1e-3
        correlation = (moves.T @ moves)[np.triu_indices(CORRELATED, 1)]
        statistics = mean[1:24], envelope[4:30], correlation, _pitches(speech, loud[::2])
        return np.concatenate(statistics, dtype=np.float32)

    def _likeness(self, first: Real, second: Real) -> float:
        return -float(WEIGHTS @ np.log(np.add.reduceat((first - second) ** 2, STARTS) + ALIKE))


def _pitches(speech: Real, frames: NDArray[np.intp]) -> Real:
    """The root of their histogram, from the comb that fits each frame's harmonics best."""
    wide = sliding_window_view(np.pad(speech, (PITCH_FRAME - FRAME) // 2), PITCH_FRAME)
    window = np.hanning(PITCH_FRAME).astype(np.float32)
    spectra = np.abs(fft.rfft(wide[frames * HOP] * window)[:, :PITCH_BINS])
    envelopes = ndimage.uniform_filter1d(spectra, ENVELOPE_BINS, axis=1).clip(1e-9)
    fine = (spectra / envelopes - 1) * envelopes**0.3
    fine[:, :4] = 0  # under any pitch
    fits = fine @ COMBS / np.sqrt(np.square(fine).sum(axis=1)[:, None] * PITCH_BINS / 2 + TINY)
    counts = np.bincount(fits.argmax(axis=1), (fits.max(axis=1) - VOICED).clip(0), len(PITCHES_HZ))
    shares = ndimage.gaussian_filter1d(counts, 4)[::4]
    return np.asarray(np.sqrt(shares / (shares.sum() + TINY)), np.float32)
