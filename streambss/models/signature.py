"""A place's spatial signature: how sound from there differs from the room's diffuse sound.

A signature is the mean outer product of onset frames, whitened by the background and less its
trace. It needs no geometry, and a quarter of a second of speech tells two places apart. Unlike
a cACG shape it is linear in the frames, so two talkers at once never pass for one.

Frames fall alternately into two halves, each with its own sums: (2, mics, mics, bins). A frame
is only ever compared with the other half, so noise does not look like evidence.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from streambss.dsp import TINY, Complex, Real
from streambss.dsp.kernel import kernel
from streambss.dsp.lanes import WIDTH, lanes, load, store, tile
from streambss.dsp.levels import Levels, smooth
from streambss.dsp.linalg import (
    covariance,
    form,
    gather,
    invert,
    matmul,
    power,
    quadratic,
    trace,
    weighed,
)
from streambss.dsp.stft import Stft

FRAME_MS, HOP_MS = 16, 8  # short enough that one talker rules most frames
BAND_HZ = 875, 4875  # lower, all places look alike to a small array; higher, speech is faint
HALF_FRAMES = 6  # in a row for each half; neighbouring frames are not independent
ABOVE_FLOOR = 4.0  # a point counts if it is this far above the noise
ABOVE_TAIL = 0.5  # and is not just dying away
BACKGROUND_MEMORY_S = 10.0
BACKGROUND_LOADING = 0.03
WHITENER_GROWTH, WHITENER_WAIT_S = 0.25, 1.5  # it is renewed after this much more has been heard
POOLED_BINS = 7
PRIOR_WEIGHT = 2.0  # a bin's signature is shrunk to nothing by this many imagined points


@dataclass(frozen=True)
class Onsets:
    spectra: Complex  # (frames, mics, bins), of whitened length sqrt(weight)
    weights: Real  # (frames, bins): 1 for a clear onset, 0 for noise or reverberation
    levels: Real  # (frames, bins): whitened power
    half: NDArray[np.bool_]  # (frames,)

    @classmethod
    def silent(cls, frames: int, mics: int, bins: int) -> "Onsets":
        weights, levels = np.zeros((2, frames, bins), np.float32)
        return cls(
            np.zeros((frames, mics, bins), np.complex64), weights, levels, np.zeros(frames, bool)
        )

    def __getitem__(self, frames: slice) -> "Onsets":
        return Onsets(*(array[frames] for array in vars(self).values()))

    def __setitem__(self, frames: slice, other: "Onsets") -> None:
        for array, values in zip(vars(self).values(), vars(other).values(), strict=True):
            array[frames] = values

    def sums(self, shares: Real, earlier: Complex, kept: float = 1.0) -> Complex:
        """The sums of a place that has these shares of the frames, on top of earlier ones."""
        return _sums(self.spectra, shares, self.half, earlier, kept)


@kernel
def _sums(
    x: Complex, shares: Real, half: NDArray[np.bool_], earlier: Complex, kept: float
) -> Complex:
    """Most frames are no part of a place, so unlike `covariance` this goes frame by frame."""
    frames, mics, bins = x.shape
    out, frame, sums = np.empty_like(earlier), tile(mics), tile(2, mics, mics)
    for low in range(0, bins, WIDTH):
        sums[:] = lanes(0)
        for t in range(frames):
            for i in range(mics if shares[t] else 0):
                frame[i] = load(x, (t, i, low))
                own, left = int(not half[t]), np.conj(frame[i]) * shares[t]
                for j in range(i + 1):
                    sums[own, i, j] += left * frame[j]
        for own in range(2):
            for i in range(mics):
                for j in range(mics):
                    new = sums[own, i, j] if j <= i else np.conj(sums[own, j, i])
                    store(out, (own, i, j, low), load(earlier, (own, i, j, low)) * kept + new)
    return out


@dataclass(frozen=True)
class Signature:
    halves: Complex  # (2, mics, mics, bins)
    probes: Complex  # the same, for frames that are not whitened
    sizes: Real  # (2, bins): each half's inner product with itself

    def gains(self, onsets: Onsets) -> Real:
        """Per frame, how much of its own signature this one explains, as squared error saved."""
        return _gains(onsets.spectra, onsets.weights, onsets.half, self.probes, self.sizes)


@kernel
def _gains(
    x: Complex, weights: Real, half: NDArray[np.bool_], probes: Complex, sizes: Real
) -> Real:
    frames, mics, bins = x.shape
    gains, frame, probe = np.zeros((frames, WIDTH), np.float32), tile(mics), tile(2, mics, mics)
    for low in range(0, bins, WIDTH):
        for other in range(2):
            gather(probes[other], 0, low, probe[other])
        for t in range(frames):
            for m in range(mics):
                frame[m] = load(x, (t, m, low))
            other = int(half[t])
            error = load(weights, (t, low)) * load(sizes, (other, low))
            store(gains, (t, 0), load(gains, (t, 0)) + form(frame, probe[other]) * 2 - error)
    return _row_sums(gains)


@kernel
def _row_sums(rows: Real) -> Real:
    sums = np.zeros(len(rows), np.float32)
    for t in range(len(rows)):
        total = np.float32(0)
        for n in range(rows.shape[1]):
            total += rows[t, n]
        sums[t] = total
    return sums


@kernel
def _traceless(whitened: Complex) -> Real:
    """Make signatures of whitened sums, in place. Returns their sizes."""
    _, mics, _, bins = whitened.shape
    sizes, matrix = np.empty((2, bins), np.float32), tile(mics, mics)
    for half in range(2):
        for low in range(0, bins, WIDTH):
            gather(whitened[half], 0, low, matrix)
            mass = size = lanes(0)
            for i in range(mics):
                mass += np.real(matrix[i, i])
            for i in range(mics):
                matrix[i, i] -= mass / mics
            scale = lanes(1) / (mass + PRIOR_WEIGHT)
            for i in range(mics):
                for j in range(mics):
                    store(whitened, (half, i, j, low), matrix[j, i] * np.real(scale))
                    size += matrix[i, j] * matrix[j, i]
            store(sizes, (half, low), size * scale * scale)
    return sizes


@dataclass(frozen=True)
class Echo:
    signals: Real  # what was subtracted from the microphones
    miss: float  # the share of its power that may have been left in them


def overlap(a: Complex, b: Complex) -> Real:
    """The inner product of two signatures, or of stacks of them, bin by bin."""
    return np.asarray((a * b.swapaxes(-2, -3)).real.sum(axis=(-2, -3)))


class Listener:
    """Finds the onsets in a stream, and keeps the background that signatures are relative to."""

    def __init__(self, mics: int, rate: int) -> None:
        self.stft = Stft.of(rate, FRAME_MS, HOP_MS)
        low, high = (min(hz * FRAME_MS // 1000, self.stft.bins - 2) for hz in BAND_HZ)
        self.band = slice(low, high)
        self.hertz = np.arange(low, high) * 1000 / FRAME_MS
        self.background = np.zeros((mics, mics, high - low), np.complex64)
        self._whitener = self._source = self.background.copy()
        self._levels = Levels(high - low, HOP_MS / 1000)
        self._frames = self._whitened = 0  # heard so far, and when the whitener was made

    def hear(self, signals: Real, echo: Echo | None = None) -> Onsets:
        spectra = self._analyse(signals)
        unit = 1 / (power(spectra).sum(axis=1) + TINY)
        wait = min(WHITENER_GROWTH * self._whitened, WHITENER_WAIT_S * 1000 / HOP_MS)
        if self.background is not self._source or self._frames - self._whitened > wait:
            self._whiten(spectra, unit)
        lengths = np.maximum(quadratic(spectra, self._whitener), TINY)
        levels = smooth(lengths, 3)
        floor, tail = self._levels.follow(levels)
        if echo is not None:
            left = echo.miss * smooth(power(self._analyse(echo.signals)).sum(axis=1), 3)
            floor += left * levels / smooth(1 / unit, 3)
        weights = (
            np.maximum(0, levels - np.maximum(ABOVE_FLOOR * floor, ABOVE_TAIL * tail)) / levels
        )
        if spectra.any():
            self.background *= np.float32(1 - len(spectra) * HOP_MS / 1000 / BACKGROUND_MEMORY_S)
            self.background += covariance(spectra, (weights == 0) * unit)
        half = (self._frames + np.arange(len(spectra))) // HALF_FRAMES % 2 == 0
        self._frames += len(spectra)
        return Onsets(weighed(spectra, np.sqrt(weights / lengths)), weights, levels, half)

    def sums(self, signals: Real) -> Complex:
        """The sums of a source that is heard alone in these signals."""
        spectra = self._analyse(signals)
        lengths = quadratic(spectra, self._whitener)
        weights = (lengths > lengths.mean(axis=0)) / (lengths + TINY)
        return np.stack([covariance(spectra[half::2], weights[half::2]) for half in (0, 1)])

    def signature(self, sums: Complex) -> Signature:
        halves = np.array([matmul(self._whitener, half) for half in smooth(sums, POOLED_BINS)])
        sizes = _traceless(halves)
        probes = matmul(halves.reshape(-1, *sums.shape[2:]), self._whitener)
        return Signature(halves, probes.reshape(sums.shape), sizes)

    def _whiten(self, spectra: Complex, unit: Real) -> None:
        if not self.background.any():
            self.background, self._frames = covariance(spectra, unit), 0
        pooled = smooth(self.background, 3)
        self._whitener = invert(weighed(pooled, 1 / (trace(pooled) + TINY)), BACKGROUND_LOADING)[0]
        self._source, self._whitened = self.background, self._frames

    def _analyse(self, signals: Real) -> Complex:
        return np.ascontiguousarray(self.stft.analyse(signals)[:, :, self.band])
