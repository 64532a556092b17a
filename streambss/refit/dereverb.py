"""WPE for one piece after another. Spectra begin `depth` frames early, and results do not."""

import numpy as np

from streambss.dsp import TINY, Complex, Real
from streambss.dsp.levels import smooth
from streambss.dsp.linalg import covariance, power, trace, weighed
from streambss.dsp.stft import Stft
from streambss.models.wpe import Predictor

DELAY, UNKNOWNS, MOST_TAPS = 2, 40, 16
TUNING = 3, 1e-3, 0.03, 0.5  # see `Predictor`
MEMORY_FRAMES = 500
EARLIER = 0.5, 0.06  # the weight of what is remembered, for the room and for the talker
OUTSIDE, OTHERS, VARIANCE_FLOOR = 0.1, 0.1, 0.01  # the frames around the turn, and the rest in it


class Dereverb:
    def __init__(self, mics: int, stft: Stft) -> None:
        taps = min(max(round(UNKNOWNS / mics), 2), MOST_TAPS)
        self._predictor = Predictor(stft, range(DELAY, DELAY + taps), *TUNING)
        self.depth = DELAY + taps - 1
        self._filters = np.zeros((taps * mics, mics, stft.bins), np.complex64)
        self._sums = np.zeros(((taps + 1) * mics, (taps + 1) * mics, stft.bins), np.complex64)
        self._frames = 0.0

    def room(self, spectra: Complex) -> Complex:
        """By a filter for everyone who has spoken lately."""
        sums, frames = self._predictor.own_statistics(spectra, self._filters), len(spectra)
        self._filters = self._solve(sums, frames, EARLIER[0])
        kept = float(np.exp(-frames / MEMORY_FRAMES))
        self._sums *= kept
        self._sums += sums
        self._frames = kept * self._frames + frames
        return self._predictor.dereverberated(spectra, self._filters)[self.depth :]

    def talker(self, spectra: Complex, dry: Complex, variance: Real, inside: Real) -> Complex:
        """By a filter for the one with this `variance`, as they sat in the frames `inside`."""
        everyone = smooth(power(dry).mean(axis=1), 3)
        everyone *= OTHERS / (everyone.mean(axis=0) + TINY)
        weights = np.zeros(spectra.shape[::2], np.float32)
        weights[self.depth :] = (inside + OUTSIDE) / (variance + everyone + VARIANCE_FLOOR)
        sums, frames = covariance(spectra, weights, [*self._predictor.lags, 0]), float(inside.sum())
        sums = weighed(sums, frames / self._frames * trace(self._sums) / (trace(sums) + TINY))
        filters = self._solve(sums, frames, EARLIER[1])
        return self._predictor.dereverberated(spectra, filters)[self.depth :]

    def _solve(self, sums: Complex, frames: float, earlier: float) -> Complex:
        total = (self._sums.view(np.float32) * earlier).view(np.complex64)
        total += sums
        return self._predictor.solve(total, len(self._filters), frames + earlier * self._frames)
