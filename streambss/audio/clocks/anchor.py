"""Holds a corrected clock in place. Without it, a small error of the drift would add up for hours,
and everyone would seem to move."""

import numpy as np

from streambss.audio.clocks.coherence import Floats
from streambss.audio.clocks.meter import SPANS, Mask
from streambss.dsp import Complex

REACH_S, LAGS = 100e-6, 17  # a sound that matches the usual ones only further off is someone new
USUAL_KEPT, ERROR_KEPT = 0.9997, 0.89  # at each block: for half an hour, and for five seconds
RETURN_S = 20  # in which an error is taken out


class Anchor:
    """Compares each corrected block with the usual ones, once the drift has had time to settle."""

    def __init__(self, microphones: int, radians: Floats, rate: int) -> None:
        self._lags, self._rate = np.linspace(-REACH_S * rate, REACH_S * rate, LAGS), rate
        self._steering = np.exp(1j * np.outer(radians, self._lags)).astype(np.complex64)
        self._blocks = 0
        self._usual = np.zeros((microphones, len(radians)), np.complex64)
        self._errors = np.zeros(microphones)

    @property
    def drifts(self) -> Floats:
        """To add to each microphone's."""
        return self._errors / (RETURN_S * self._rate)

    def add(self, whole: Complex, clocks: list[Mask]) -> None:
        """Of those clocks that were heard in the block."""
        self._blocks += 1
        if self._blocks < SPANS:
            return
        self._errors *= ERROR_KEPT
        matches = ((whole * self._usual.conj()) @ self._steering).real
        for members in clocks:
            if 0 < (best := matches[members].sum(axis=0).argmax()) < LAGS - 1:
                self._errors[members] += (1 - ERROR_KEPT) * self._lags[best]
            self._usual[members] = USUAL_KEPT * self._usual[members] + whole[members]
