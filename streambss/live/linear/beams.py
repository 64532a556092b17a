"""Beams steered at a talker's direct path, for when what was learnt of them no longer holds.

They are MVDR beams of a few milliseconds. They know nothing of reflections, so they follow a
walker at once.
"""

import numpy as np
from scipy import ndimage

from streambss.audio.ring import Ring
from streambss.dsp import TINY, Complex
from streambss.dsp.causal import causal_filter
from streambss.dsp.fir import Fir
from streambss.dsp.levels import smooth
from streambss.dsp.linalg import adjoint, covariance, matmul, power, solve, trace, weighed
from streambss.dsp.stft import Stft
from streambss.live.source import Source
from streambss.live.timing import Timing
from streambss.models.gcc_phat import steering
from streambss.models.overiva import output_power
from streambss.tracking.measure import SLOT_MS

FRAME_MS, HOP_MS = 32, 16
STEPS = 16  # of input that they learn what to reject from, 3 s
CALIBRATING = slice(4, 32)  # under 1 kHz the microphones' levels differ only by their gains
FIRST_LOADING, LOADING = 0.03, 1e-3  # of the beam that finds the talker's pauses, and of the next
POOLED_BINS, VARIANCE_FLOOR = 5, 0.02
NEAR_SLOTS, HEARD, ABSENT = 7, 0.15, 0.1  # far from their speech, this share of a beam's is theirs
DESIGN_ITERATIONS = 2


class Beams:
    def __init__(self, ring: Ring, timing: Timing, microphones: list[int]) -> None:
        self._ring, self._timing, self._microphones = ring, timing, microphones
        self._stft = Stft.of(timing.rate, FRAME_MS, HOP_MS, 1.0)
        self._spectra = np.zeros((0, len(microphones), self._stft.bins), np.complex64)
        self._end = 0

    def hear(self, end: int, front: Fir) -> None:
        """Catch up with the input, through the front end."""
        span, stft = STEPS * self._timing.step, self._stft
        if (start := max(self._end, end - span)) < end:
            new = stft.analyse(front.read(self._ring.read, start - stft.overlap, end))
            self._spectra, self._end = (
                np.concatenate([self._spectra, new])[-span // stft.hop :],
                end,
            )

    def steer(self, source: Source, reference: int) -> Fir:
        """The talker's direct sound as that microphone hears it. What is rejected is weighed
        as in OverIVA, by the inverse of their own power, so that the beam does not cancel them."""
        spectra, mixture = self._spectra, covariance(self._spectra)
        levels = np.log(np.diagonal(mixture.real)[CALIBRATING] + TINY).mean(axis=0)
        delays = source.talker.place[0, self._microphones] * self._timing.rate / 1000
        path = np.nan_to_num(steering(delays - delays[reference], self._stft.radians))
        path = (path * np.exp((levels - levels[reference]) / 2)[:, None])[None]

        near = ndimage.maximum_filter1d(source.talker.activity, NEAR_SLOTS) > HEARD
        near = near[np.arange(-len(spectra), 0) * HOP_MS // SLOT_MS]
        variance = smooth(
            power(matmul(spectra, _mvdr(mixture, path, FIRST_LOADING)))[:, 0], POOLED_BINS
        )
        variance[~near] *= ABSENT
        variance += VARIANCE_FLOOR * variance[near | ~near.any()].mean(axis=0) + TINY
        recency = np.exp(np.linspace(-1, 0, len(spectra), dtype=np.float32))[:, None]
        others = covariance(spectra, np.asarray(recency / variance))
        others = smooth(weighed(others, 1 / (trace(others) + TINY)), POOLED_BINS)
        beam = _mvdr(others, path, LOADING)
        # Where the microphones are no compact array, no direct path fits and the beam may run wild.
        heard = mixture[reference, reference].real
        beam *= np.sqrt(np.minimum(heard / (output_power(beam, mixture) + TINY), 1))
        lead, history = min(self._timing.lead, self._stft.size // 4), self._stft.size // 2
        return causal_filter(beam, mixture, lead, history, DESIGN_ITERATIONS)


def _mvdr(others: Complex, path: Complex, loading: float) -> Complex:
    beam = solve(others, adjoint(path), loading)
    beam /= np.abs(beam).max(axis=0) + TINY
    return np.asarray(beam / (matmul(path, beam).real + TINY))
