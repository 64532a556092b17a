"""What each microphone has in common with a reference microphone, a block at a time."""

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from streambss.dsp import TINY, Complex, Real

BAND_HZ = 170, 5510
POOLED = 16  # bins that are too close for a drift to turn them differently
EARLY_S = 0.02  # reflections from floor and ceiling, and a voice's pitch, move with a walker
DIFFUSE_S = 0.004  # the lags that diffuse sound has between microphones that share it
ABOVE_FLOOR, FLOOR_RISE = 3.0, 1.01  # a band that is no louder is background; the rise is per spell
LOW_HZ, WIDEST_S = 600, 0.0007  # where a room is diffuse, and how far a talker is from its centre
LEAST_DOUBT_S = 0.0002  # one block of a near talker can be this far off, however coherent it is
PROFILE_KEPT = 0.7  # at each block
CLEAR = 15.0  # a peak of the profile, against its mean; chance reaches 10

# The parts of a block. The first and the last have unit length, and the background has the length
# of its coherence.
PARTS = LATE, BACKGROUND, WHOLE = range(3)

Floats = NDArray[np.float64]


class Coherence:
    """Sums the phases of cross-spectra (GCC-PHAT) over the spells of a block."""

    def __init__(self, microphones: int, rate: int, spell: int, reference: int) -> None:
        self.reference, self._size = reference, fft.next_fast_len(spell, real=True)
        low, high = (int(min(hz, 0.47 * rate) * self._size / rate) for hz in BAND_HZ)
        count = (high - low) // (2 * POOLED) * 2 * POOLED
        self._band = slice(low, low + count)
        self.radians = 2 * np.pi * np.arange(low, low + count) / self._size
        self._window, self._taper = _tukey(spell, 0.5), _tukey(count, 0.2)
        self._lags = fft.fftfreq(count, 1 / self._size)
        self._late, self._near = (
            np.abs(self._lags) > EARLY_S * rate,
            np.abs(self._lags) < DIFFUSE_S * rate,
        )
        self._floor = np.full(count // POOLED, np.inf)
        self._sums = np.zeros((2, microphones, count), np.complex64)  # the background, and all
        self._low = np.zeros((microphones, int(LOW_HZ * self._size / rate) - low), np.complex64)
        self._spells, self._rate = 0, rate
        self._profile = np.zeros((microphones, count), np.float32)  # power by lag
        self.peaks: Floats = np.full(microphones, np.nan)  # each one's strongest lag, if clear

    def add(self, spell: Real, lags: Floats) -> None:
        """Of (microphones, samples), as if each were earlier by its lag."""
        with np.errstate(all="ignore"):  # the input is raw
            spectra = fft.rfft(spell * self._window, self._size)[:, self._band]
            spectra[~np.isfinite(spectra.sum(axis=1))] = 0
            sizes = np.abs(spectra) + np.float32(TINY)
            spectra *= 1 / sizes
        power = np.square(sizes[self.reference], dtype=float).reshape(-1, POOLED).sum(axis=1)
        self._floor = np.where(
            self._floor > TINY, np.minimum(FLOOR_RISE * self._floor, power), power
        )
        spectra = self.delayed(spectra, -lags)
        spectra *= spectra[self.reference].conj()
        self._sums[0] += spectra * np.repeat(power < ABOVE_FLOOR * self._floor, POOLED)
        self._sums[1] += spectra
        self._spells += 1

    def take(self) -> Complex:
        """Ends the block: (parts, microphones, bins). The first part is what the room's late
        reflections add to the whole."""
        sums = self._sums * (self._taper / np.float32(self._spells * np.sqrt(len(self._taper))))
        self._low *= PROFILE_KEPT
        self._low += sums[1, :, : self._low.shape[1]] + np.float32(1e-20)
        self._sums[:] = sums[:, self.reference] = self._spells = 0
        background, correlation = fft.ifft(sums)
        self._profile *= PROFILE_KEPT
        self._profile += np.square(np.abs(correlation)) + np.float32(1e-20)  # never denormal
        best = self._profile.argmax(axis=1)
        clear = self._profile.max(axis=1) > CLEAR * self._profile.mean(axis=1)
        self.peaks = np.where(clear, self._lags[best], np.nan)
        around = np.arange(len(self._lags)) - best[:, None]
        lagged = np.stack([correlation * self._late[around], background * self._near[around]])
        parts = np.concatenate([fft.fft(lagged), sums[1:]])
        flat = parts.view(np.float32)[[LATE, WHOLE]]
        parts[[LATE, WHOLE]] *= 1 / (np.sqrt(np.vecdot(flat, flat))[..., None] + np.float32(1e-9))
        return parts

    def lag(self, members: NDArray[np.bool_]) -> tuple[float, float]:
        """Of those microphones together, some of which have a clear peak. Also how much of it may
        be a talker's delay, which is the more the further apart and so less coherent they are."""
        hertz = self.radians[: self._low.shape[1]] * self._rate / (2 * np.pi)
        near_s = float(np.nanmedian(self.peaks[members])) / self._rate
        lag_s, match = centre(self._low[members].mean(axis=0), hertz, near_s)
        coherence = match / self._low[self.reference].real.sum()
        return self._rate * lag_s, self._rate * (LEAST_DOUBT_S + WIDEST_S * (1 - coherence))

    def forget(self) -> None:
        """The lags have jumped."""
        self._sums[:] = self._profile[:] = self._low[:] = self._spells = 0
        self.peaks = np.full_like(self.peaks, np.nan)

    def delayed(self, spectra: Complex, lags: Floats) -> Complex:
        if not lags.any():
            return spectra
        angles = (np.outer(lags, self.radians) % (2 * np.pi)).astype(np.float32)
        return np.asarray(spectra * (np.cos(angles) - 1j * np.sin(angles)))


def centre(cross: Complex, hertz: Floats, near_s: float) -> tuple[float, float]:
    """The lag of a cross-spectrum's low frequencies, near that of its direct sound, and their sum
    there. They come from all sides, so little of one talker's delay is in it."""
    lags_s, low = near_s + np.linspace(-WIDEST_S, WIDEST_S, 71), hertz < LOW_HZ
    matches = np.abs((cross[low] @ np.exp(2j * np.pi * np.outer(hertz[low], lags_s))).real)
    return float(lags_s[matches.argmax()]), float(matches.max())


def _tukey(length: int, share: float) -> Real:
    edge = np.minimum(np.arange(length) + 0.5, np.arange(length)[::-1] + 0.5)
    return np.asarray(np.sin(np.pi / 2 * np.minimum(1, 2 * edge / share / length)) ** 2, np.float32)
