"""Block-online WPE in the masks' own frames, with more taps than a linear filter has room for."""

import numpy as np

from streambss.dsp import Complex
from streambss.dsp.stft import Stft
from streambss.live.masks.front import HOP_MS
from streambss.models.wpe import Predictor

DELAY, UNKNOWNS = 2, 40  # frames; per bin, which sets the number of taps
BINS, FLOOR, LOADING, CAUTION = 3, 1e-3, 0.03, 0.5  # as for recordings
MEMORY_S = 20.0  # of speech
GROWTH, LONGEST_WAIT_S = 0.25, 1.5  # it learns again after this much more


class Reverberation:
    def __init__(self, stft: Stft, mics: int) -> None:
        lags = range(DELAY, DELAY + round(UNKNOWNS / mics))
        self._predictor = Predictor(stft, lags, BINS, FLOOR, LOADING, CAUTION)
        unknowns = len(lags) * mics
        self._sums = np.zeros((unknowns + mics, unknowns + mics, stft.bins), np.complex64)
        self._filters = np.zeros((unknowns, mics, stft.bins), np.complex64)
        self._seconds = 0.0

    @property
    def late(self) -> tuple[Predictor, Complex]:
        return self._predictor, self._filters

    @property
    def wait_s(self) -> float:
        return min(GROWTH * max(self._seconds, 2), LONGEST_WAIT_S)

    def learn(self, wet: Complex) -> None:
        """From frames that come after as many as it looks back on."""
        predictor, depth = self._predictor, self._predictor.lags[-1]
        seconds = (len(wet) - depth) * HOP_MS / 1000
        kept = 1 - seconds / MEMORY_S
        self._sums *= np.float32(kept)
        self._sums += predictor.own_statistics(wet, self._filters)
        self._seconds = kept * self._seconds + seconds
        frames = self._seconds * 1000 / HOP_MS
        self._filters = predictor.solve(self._sums, len(self._filters), frames)
