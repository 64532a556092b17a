"""How well each drift explains the way in which cross-spectra turn from block to block.

Someone who moves changes the delays too, but scrambles the room's late reflections before the
delay has changed by a sample. Only a clock shifts that pattern and leaves it whole. And only a
clock shifts the diffuse background, which a compact array hears alike however it is turned.
"""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from streambss.audio.clocks.coherence import BACKGROUND, LATE, POOLED, Floats
from streambss.dsp import Complex, Real

SPANS = 32  # each block is compared with so many before it
KEPT = 0.99  # of the evidence, at each block
STEPS = 250  # drifts that are tried on either side of none
INDEPENDENT = 0.6  # the share of bins that are, after the windows
LEAST_SHIFT_S = 70e-6  # a head beside a microphone can move this far and keep its reflections
RESIDUE = 0.2  # of a pair's score, which a steady walker can leave by chance
LOW_BANDS, HIGH_BANDS = slice(16), slice(32, None)  # under 1.5 kHz, and over 2.8
COHERENT, DIFFUSE = (
    0.005,
    0.25,
)  # a background's least coherence in the low, and its most in the high
NEAR = 0.35  # the share of the spans that count as short

Mask = NDArray[np.bool_]


class Meter:
    """For blocks that are `period` samples apart, and drifts that are `step` apart. Scores are in
    standard deviations of what unrelated blocks give. `shape` counts parts and microphones."""

    def __init__(
        self, shape: tuple[int, int], radians: Floats, period: int, step: float, rate: int
    ) -> None:
        self.drifts: Floats = np.linspace(-STEPS * step, STEPS * step, 2 * STEPS + 1)
        self.blocks, self._shift = 0, LEAST_SHIFT_S * rate
        self._apart = period * np.arange(1.0, SPANS + 1)  # samples
        self._radians = radians.reshape(-1, POOLED).mean(axis=1)
        self._scale = np.sqrt(2 * INDEPENDENT * len(radians))
        self._past = np.zeros((SPANS, *shape, len(radians)), np.complex64)
        self._turns = np.zeros((SPANS, *shape, len(self._radians)), np.complex64)
        self._pairs = np.zeros(SPANS)
        self._steering = _steering(tuple(self._radians), round(period * step, 9))

    @property
    def least(self) -> float:
        """The smallest drift that can be told from movement by now."""
        return float(self._shift / self._apart[min(max(self.blocks - 2, 0), SPANS - 1)])

    def add(self, block: Complex) -> None:
        pooled = (*block.shape[:2], -1, POOLED)
        count = min(self.blocks, SPANS)
        turns = np.vecdot(
            self._past[:count].reshape(count, *self._turns.shape[1:], POOLED), block.reshape(pooled)
        )
        self._turns *= KEPT
        self._turns += np.float32(1e-12)  # never denormal
        self._turns[:count] += turns[(self.blocks - 1 - np.arange(count)) % SPANS]
        self._pairs *= KEPT
        self._pairs[:count] += 1
        self._past[self.blocks % SPANS] = block
        self.blocks += 1

    def scores(self) -> Floats:
        """(parts, microphones, drifts)."""
        sums = self._sums(self._turns, slice(min(self.blocks, SPANS)))
        return np.asarray(sums * self._scale / np.sqrt(max(self._pairs.sum(), 1)))

    def background(self) -> tuple[Floats, Floats]:
        """Each microphone's drift by blocks that are near in time, and by those far apart."""
        count = min(self.blocks - 1, SPANS)
        middle, turns = max(2, int(NEAR * count)), self._turns[:, BACKGROUND]
        near, far = self._sums(turns, slice(middle)), self._sums(turns, slice(middle, SPANS))
        return np.array([*map(self.peak, near)]), np.array([*map(self.peak, far)])

    def is_diffuse(self, members: Mask) -> bool:
        """Whether they share a background, and at low frequencies only."""
        coherence = np.abs(self._turns[:, BACKGROUND, members]).sum(axis=0).mean(axis=0)
        low, high = coherence[LOW_BANDS], coherence[HIGH_BANDS]
        return bool(low.sum() > COHERENT * self._pairs.sum() and high.mean() < DIFFUSE * low.mean())

    def peak(self, scores: Floats) -> float:
        """The best drift, between the steps."""
        n = int(np.clip(scores.argmax(), 1, len(scores) - 2))
        before, best, after = scores[n - 1 : n + 2]
        part = np.clip((after - before) / (4 * best - 2 * before - 2 * after + 1e-12), -1, 1)
        return float(self.drifts[n] + part * (self.drifts[1] - self.drifts[0]))

    def proof(self, members: Mask, drift: float, instead: float) -> float:
        """By how much one drift beats another for these microphones, on the late reflections of
        blocks that the two would set further apart than movement can."""
        far = abs(drift - instead) * self._apart >= self._shift
        pairs, turns = self._pairs[far].sum() * members.sum(), self._turns[:, LATE, members].sum(1)
        angles = np.multiply.outer([drift, instead], np.outer(self._apart[far], self._radians))
        new, old = (turns[far] * np.exp(1j * angles)).real.sum(axis=(1, 2))
        return float((self._scale * (new - max(old, 0)) - RESIDUE * pairs) / np.sqrt(max(pairs, 1)))

    def _sums(self, turns: Complex, spans: slice) -> Floats:
        """From (spans, ..., bands) to (..., drifts), over those spans."""
        rows = np.moveaxis(turns[spans], 0, -2).reshape(np.prod(turns.shape[1:-1]), -1)
        cosines, sines = self._steering[:, spans].reshape(2, -1, STEPS + 1)
        even, odd = rows.real.copy() @ cosines, rows.imag.copy() @ sines
        sums = np.hstack([(even + odd)[:, :0:-1], even - odd], dtype=float)
        return sums.reshape(*turns.shape[1:-1], -1)


@lru_cache(2)
def _steering(radians: tuple[float, ...], shift: float) -> Real:
    """Cosines and sines, (2, spans, bands, drifts from none up), if a step is that shift a span."""
    turns = np.outer(shift * np.arange(1, SPANS + 1), radians).astype(np.float32)
    angles = turns[..., None] * np.arange(STEPS + 1, dtype=np.float32)
    return np.stack([np.cos(angles), np.sin(angles)])
