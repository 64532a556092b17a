"""The short-time Fourier transform, framed so that it streams: no frame looks past its hop."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import fft

from streambss.dsp import Complex, Real
from streambss.dsp.kernel import kernel


@kernel
def _frames(signals: Real, window: Real, hop: int) -> Real:
    count = max(0, (signals.shape[1] - len(window)) // hop + 1)
    out = np.empty((count, len(signals), len(window)), np.float32)
    for m in range(len(signals)):
        for t in range(count):
            given, frame = signals[m, t * hop :], out[t, m]
            for n in range(len(window)):
                frame[n] = given[n] * window[n]
    return out


@dataclass(frozen=True)
class Stft:
    size: int
    hop: int  # divides `size`
    taper: float = 2.0  # the window is this power of a sine: 2 is Hann's

    @classmethod
    def of(cls, rate: int, size_ms: int, hop_ms: int, taper: float = 2.0) -> "Stft":
        return cls(rate * size_ms // 1000, rate * hop_ms // 1000, taper)

    @property
    def bins(self) -> int:
        return self.size // 2 + 1

    @property
    def overlap(self) -> int:
        """The samples that a frame needs from before its hop."""
        return self.size - self.hop

    @property
    def radians(self) -> Real:
        """Per sample, of each bin."""
        return np.linspace(0, np.pi, self.bins, dtype=np.float32)

    @cached_property
    def window(self) -> Real:
        return (np.sin(np.pi * np.arange(self.size) / self.size) ** self.taper).astype(np.float32)

    def analyse(self, signals: Real) -> Complex:
        """One frame per hop after the first `overlap` samples, which continue the last call."""
        packed = np.require(signals, np.float32, ["C", "W"])
        spectra: Complex = fft.rfft(_frames(packed, self.window, self.hop))
        return spectra

    @cached_property
    def _overlaps(self) -> Real:
        """Of the window with itself, at lags from -size to size - 1."""
        window = self.window
        return np.correlate(window, np.pad(window, (1, 0)), "full")[: 2 * self.size] / (
            window @ window
        )

    def response(self, gains: Complex) -> Real:
        """The time-invariant part of what these gains per bin do between `analyse` and
        `synthesise`: `size` taps on the future, then as many."""
        period: Real = fft.irfft(gains, self.size)
        taps = period[..., None, :] * self._overlaps.reshape(2, -1)
        return taps.reshape(*gains.shape[:-1], -1)

    def synthesise(self, spectra: Complex) -> Real:
        """The inverse of `analyse`, fading in and out over the first and last `overlap` samples."""
        gain = np.square(self.window).reshape(-1, self.hop).sum(axis=0)
        pieces = fft.irfft(spectra.swapaxes(0, 1), self.size) * self.window
        pieces = pieces.reshape(*pieces.shape[:2], -1, self.hop)
        channels, frames, parts, _ = pieces.shape
        signals = np.zeros((channels, frames + parts - 1, self.hop), np.float32)
        for part in range(parts):
            signals[:, part : part + frames] += pieces[:, :, part]
        signals /= gain
        return signals.reshape(channels, -1)
