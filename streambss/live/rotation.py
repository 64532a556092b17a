"""Whether a device has come back with its channels rotated.

On a ring, delays cannot tell that from people having moved on by a seat. The filters can, for they
know each talker's reflections too.
"""

import numpy as np

from streambss.audio.ring import Ring
from streambss.dsp import TINY, Real
from streambss.dsp.levels import Levels, smooth
from streambss.dsp.linalg import power
from streambss.dsp.stft import Stft
from streambss.live.linear.backend import Linear
from streambss.live.masks.backend import Masks
from streambss.live.wiring import Wiring

FRAME_MS, HOP_MS = 16, 8  # short enough that one talker rules most frames
BINS = slice(14, 62)  # from 0.9 to 3.9 kHz, where places differ and speech is strong
ABOVE_FLOOR, ABOVE_TAIL = 8.0, 0.5
JUDGED_S = 1.4
HINT, PROOF = 100.0, 400.0  # onsets: about a syllable's will do to agree, and four to give up
FAINT, PATIENT_STEPS = 10.0, 20  # after so many steps with that many, no doubt holds up learning
FITS, MAY_FIT = 0.25, 0.55  # the share of them that no one filter takes: beyond doubt, and at most
CLEARLY = 0.75  # the best order's misses against the next best's


class OrderCheck:
    """Of the input from `start` on."""

    def __init__(self, ring: Ring, wiring: Wiring, start: int) -> None:
        self._ring, self._wiring, self.start = ring, wiring, start
        self._stft, self._tries = Stft.of(wiring.rate, FRAME_MS, HOP_MS), 0

    def find(self, backend: Linear | Masks, end: int) -> int | None:
        """By how many places the channels have rotated. None while that is unclear."""
        if not isinstance(backend, Linear):
            return 0
        wiring, fir = self._wiring, backend.analysis
        start = max(self.start, end - int(JUDGED_S * wiring.rate))
        signals = self._ring.read(start - fir.history, end)
        onsets = self._onsets(signals[:, fir.history :])
        count = float(onsets.sum())
        self._tries += count > FAINT
        if count < HINT:
            return 0 if self._tries > PATIENT_STEPS else None

        def missed(by: int) -> float:
            order = [wiring.channels.index(channel) for channel in wiring.rotated(by)]
            outputs = self._levels(fir.apply(np.pad(signals[order], ((0, 0), (0, fir.lead)))))
            taken = outputs[:, :-1].max(axis=1, initial=0) / (outputs.sum(axis=1) + TINY)
            return float(np.vdot(1 - taken, onsets)) / count

        if (unrotated := missed(0)) < FITS:
            return 0
        # The ring holds only the channels in use, so no other order can be tried.
        tried = [by for by in wiring.rotations if {*wiring.rotated(by)} == {*wiring.channels}]
        if len(tried) == 1:
            return 0
        each = [unrotated, *map(missed, tried[1:])]
        best, next_best = sorted(each)[:2]
        if best < min(CLEARLY * next_best, MAY_FIT):
            return tried[each.index(best)]
        return 0 if count >= PROOF or self._tries > PATIENT_STEPS else None

    def _levels(self, signals: Real) -> Real:
        return power(self._stft.analyse(signals)[..., BINS])

    def _onsets(self, signals: Real) -> Real:
        level: Real = smooth(self._levels(signals).sum(axis=1), 3) + np.float32(TINY)
        if not len(level):
            return level
        floor, tail = Levels(level.shape[1], HOP_MS / 1000).follow(level)
        explained = np.maximum(ABOVE_FLOOR * floor, ABOVE_TAIL * tail)
        return np.asarray(np.maximum(0, 1 - explained / level))
