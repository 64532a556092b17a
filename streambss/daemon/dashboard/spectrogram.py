"""Columns of pixels from signals that arrive in pieces."""

import numpy as np
from numpy.typing import NDArray

from streambss.dsp import TINY, Real
from streambss.dsp.stft import Stft

HOP_MS = 16
BANDS = 96
KNEE_HZ = 700  # as in the mel scale: bands are even below it, and logarithmic above
RANGE_DB = 58
TOP_FALL_DB_PER_S = 0.5  # the brightest colour follows the loudest recent sound
LOWEST_TOP_DB = -65.0  # but a quiet room stays dark


class Spectrogram:
    def __init__(self, tracks: int, rate: int) -> None:
        self.tracks = tracks
        self._stft = stft = Stft.of(rate, 2 * HOP_MS, HOP_MS)
        edges_hz = np.geomspace(KNEE_HZ + 80, KNEE_HZ + rate / 2, BANDS + 1)[:-1] - KNEE_HZ
        self._edges = np.round(edges_hz / rate * stft.size).astype(int)
        tilt = np.sqrt(1 + edges_hz / KNEE_HZ)  # speech falls with pitch
        self._gains = (tilt / stft.window.sum()).astype(np.float32)
        self._held: Real = np.zeros((tracks, stft.overlap), np.float32)
        self._top_db = LOWEST_TOP_DB

    def process(self, signals: Real) -> NDArray[np.uint8]:
        """(tracks, columns, BANDS) of brightness, on one scale so that tracks can be compared."""
        held, hop = np.hstack([self._held, signals]), self._stft.hop
        columns = held.shape[1] // hop - 1
        self._held = held[:, columns * hop :]
        if not columns:
            return np.zeros((self.tracks, 0, BANDS), np.uint8)
        magnitudes = np.abs(self._stft.analyse(held)).swapaxes(0, 1)
        levels = 20 * np.log10(np.maximum.reduceat(magnitudes, self._edges, 2) * self._gains + TINY)
        fallen_db = self._top_db - TOP_FALL_DB_PER_S * HOP_MS / 1000 * columns
        self._top_db = max(fallen_db, min(float(levels.max()), 0.0), LOWEST_TOP_DB)
        return np.asarray(255 * np.clip(1 + (levels - self._top_db) / RANGE_DB, 0, 1), np.uint8)
