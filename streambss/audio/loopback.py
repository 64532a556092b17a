"""Where an array's loopback channels are, when its driver may start on any channel.

The microphones of a compact array hear low frequencies in phase, be it speech or the room's hum. A
loopback is silent, or lacks the room's response.
"""

import numpy as np
from scipy import fft

from streambss.dsp import TINY, Real

BAND_HZ = 150, 600
IN_PHASE = 0.55  # the mean cosine between two microphones up to about 15 cm apart
KEPT = 0.7  # of the evidence, at each spell
SPELLS = 2  # in a row that must agree
LEAST_MICROPHONES = 4


class LoopbackSearch:
    """`orders` has the channels that the microphones would be on, for each rotation."""

    def __init__(self, orders: list[list[int]], rate: int) -> None:
        self._orders, self._rate = orders, rate
        self._channels = sorted({channel for order in orders for channel in order})
        self._likeness = np.zeros((len(self._channels),) * 2)
        self._weight, self._last, self._agreed = 0.0, -1, 0

    def hear(self, spell: Real) -> int | None:
        """Of raw (channels, samples): the rotation, once it is clear."""
        low, high = (hertz * spell.shape[1] // self._rate for hertz in BAND_HZ)
        with np.errstate(all="ignore"):
            signals = spell[self._channels] * np.hanning(spell.shape[1]).astype(np.float32)
            spectra = fft.rfft(signals)[:, low:high]
            phases = np.nan_to_num(spectra / (np.abs(spectra) + TINY))
        self._likeness = KEPT * self._likeness + (phases @ phases.conj().T).real / (high - low)
        self._weight = KEPT * self._weight + 1
        alike = self._likeness > IN_PHASE * self._weight
        room = {
            self._channels[n] for n in np.flatnonzero(alike.sum(axis=1) >= LEAST_MICROPHONES - 1)
        }
        # One microphone may be dead. Drivers shift by whole stereo frames, so even rotations win.
        fits = [
            by
            for by, order in enumerate(self._orders)
            if room <= set(order) and len(room) >= max(len(order) - 1, LEAST_MICROPHONES)
        ]
        found = min(fits, key=lambda by: (by % 2, by), default=-1)
        self._last, self._agreed = found, self._agreed + 1 if found == self._last else 1
        return found if fits and self._agreed >= SPELLS else None
