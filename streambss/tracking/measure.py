"""From frames to measurements of the direct sounds in them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from streambss.dsp import TINY, Complex, Real
from streambss.dsp.kernel import kernel
from streambss.dsp.levels import Levels, smooth
from streambss.dsp.linalg import covariance, identity, invert, power, quadratic, weighed
from streambss.dsp.stft import Stft
from streambss.models import direct_path
from streambss.models.gcc_phat import REACH_MS, Gcc
from streambss.models.voicing import Voicing
from streambss.tracking.place import Aperture

FRAME_MS, HOP_MS, SLOT_MS = 32, 16, 48  # one talker rules most slots, even in crosstalk
SLOT_S, SLOT_FRAMES = SLOT_MS / 1000, SLOT_MS // HOP_MS
BAND_HZ = 250, 7250
ABOVE_FLOOR, ABOVE_TAIL = 2.5, 1.0  # only points that rise above both are direct sound
IMAGES = 1e-5  # of a frame's peak: what a resampler mirrors into an empty band, with false delays
LEAST_ONSETS = 4.0  # points in a slot
LEAST_STRENGTH, CLEAR = 3.0, 3.0  # and the multiple of it at which the delays are no chance
SPACED_REACH_MS = 8  # a quarter of a frame; further away than that, only the level tells
PLAYING = 0.01  # of the amplitude; less echo than this is none
SAME = 0.12  # the distance within which two sounds at once are one
BACKGROUND_S, BACKGROUND_BINS, BACKGROUND_LOADING = 10.0, 5, 0.01
RENEWED_S = 0.75  # of the background's inverse, once it has been heard for a while
SUBTRACTED = 0.5  # of the background, from the correlations; all of it would hide a lasting talker


@dataclass(frozen=True)
class Measurement:
    place: Real
    strength: float  # the log-likelihood that it adds to its slot, in nepers per fitted delay
    share: float  # of the strength of all that slot's measurements
    voicing: float = 0.0  # above zero for a voice, and below for a steady tone
    playing: bool = False  # whether some of the loudspeaker's echo may be left


@kernel
def _steerings(places: Real, microphones: NDArray[np.intp]) -> Real:
    """Delays and gains of the places that are known at all these microphones, and a spare row."""
    out, count = np.zeros((len(places), 2, len(microphones)), np.float32), 0
    for k in range(len(places)):
        for n, m in enumerate(microphones):
            out[count, 0, n], out[count, 1, n] = places[k, 0, m], 10 ** (places[k, 1, m] / 20)
        count += not np.isnan(out[count]).any()
    return out[: count + 1]


@kernel
def _places(steerings: Real, microphones: NDArray[np.intp], unknown: Real) -> Real:
    out = np.full((len(steerings), *unknown.shape), np.nan, np.float32)
    for k in range(len(steerings)):
        for n, m in enumerate(microphones):
            out[k, 0, m], out[k, 1, m] = steerings[k, 0, n], 20 * np.log10(steerings[k, 1, n])
    return out


class Measurer:
    """Works with the microphones in use. The places of the others are NaN."""

    def __init__(self, microphones: list[int], count: int, rate: int, aperture: Aperture) -> None:
        self._microphones, self._aperture = np.array(microphones), aperture
        self._unknown = np.full((2, count), np.nan, np.float32)
        self._stft, self._voicing = Stft.of(rate, FRAME_MS, HOP_MS), Voicing(rate, SLOT_MS)
        low, high = (min(hz, rate * 15 // 32) * FRAME_MS // 1000 for hz in BAND_HZ)
        self._band = slice(low, high)
        self._hertz = np.arange(low, high, dtype=np.float32) * np.float32(1000 / FRAME_MS)
        self._radians = self._hertz * np.float32(2 * np.pi / 1000)  # per millisecond
        reaches = (REACH_MS, 500 / rate), (SPACED_REACH_MS, 1000 / rate)
        self._gccs = [Gcc(self._radians, *reach) for reach in reaches]
        self._levels = Levels(high - low, HOP_MS / 1000)
        self._sums = identity(len(microphones), high - low)  # of the points that are no onsets
        self._heard_s = self._renew_s = 0.0
        self.history = self._voicing.history  # samples that `measure` needs before its slots

    def measure(
        self, signals: Real, expected: list[Real], echo: Real | None = None
    ) -> list[list[Measurement]]:
        """Each slot's measurements, strongest first. Sound is looked for at the `expected` places,
        and at one more. `echo` is as loud as any that may be left in the signals."""
        spectra = self._analyse(signals)
        level = power(spectra).mean(axis=1) + np.float32(TINY)
        unit = weighed(spectra, level**-0.5)
        self._renew_background(unit)
        forms = quadratic(unit, self._inverse)
        weights, steady = self._onsets(level, forms, echo)
        if unit.any():
            self._sums *= np.float32(1 - len(unit) * HOP_MS / 1000 / BACKGROUND_S)
            noise, tails = covariance(unit, np.stack([steady, (weights == 0) & ~steady]))
            self._sums += noise + tails.real  # diffuse sound has a real coherence
            self._heard_s += len(unit) * HOP_MS / 1000
        slots = weights.reshape(-1, SLOT_FRAMES, weights.shape[1])
        found: list[list[Measurement]] = [[] for _ in slots]
        sounding = np.flatnonzero(slots.sum(axis=(1, 2)) >= LEAST_ONSETS)
        if not len(sounding) or len(self._microphones) < 2:
            return found
        forms = forms.reshape(slots.shape)
        units = unit.reshape(len(slots), SLOT_FRAMES, *unit.shape[1:])
        less, tilt = SUBTRACTED * self._background, np.sqrt(self._radians)
        cross, gains = direct_path.cross_spectra(units[sounding], slots[sounding], less, tilt)
        candidates = _steerings(np.array([*expected, self._unknown]), self._microphones)
        free, features = len(self._microphones) - 1, self._voicing.analyse(signals)
        least, near_ms = LEAST_STRENGTH * free, SAME * self._aperture.size_ms
        playing = echo is not None and bool(echo.std() > PLAYING * signals.std())
        delays = self._gccs[self._aperture.spaced].delays(cross)
        each = zip(sounding.tolist(), delays, gains, strict=True)
        for n, candidates[-1, 0], candidates[-1, 1] in each:
            window = units[n], slots[n], forms[n], self._inverse, self._radians
            steerings, gained, shares = direct_path.peel(window, candidates, least, near_ms)
            places, total = (
                _places(steerings, self._microphones, self._unknown),
                sum(gained.tolist()),
            )
            if len(gained) and gained[0] > CLEAR * least:
                self._aperture.hear(steerings[0, 0])
            for k, gain in enumerate(gained.tolist()):
                voicing = self._voicing.judge(features, n, shares[k], self._hertz)
                found[n].append(Measurement(places[k], gain / free, gain / total, voicing, playing))
        return found

    def _analyse(self, signals: Real) -> Complex:
        spectra = self._stft.analyse(signals[:, self.history - self._stft.overlap :])
        return np.ascontiguousarray(spectra[..., self._band])

    def _onsets(
        self, level: Real, forms: Real, echo: Real | None
    ) -> tuple[Real, NDArray[np.bool_]]:
        """(frames, bins): 1 for a clear onset, and 0 for noise, echo or reverberation. Also which
        points are noise. Whitened by the background, that is steadier."""
        whitened = smooth(level * forms, 3) + np.float32(TINY)
        floor, tail = self._levels.follow(whitened)
        explained = (
            np.minimum(np.maximum(ABOVE_FLOOR * floor, ABOVE_TAIL * tail), whitened) / whitened
        )
        level = smooth(level, 3)
        explained[level < IMAGES * level.max(axis=1, keepdims=True)] = 1
        if echo is not None:
            explained += smooth(power(self._analyse(echo)).mean(axis=1), 3) / level
        return np.maximum(0, 1 - explained), whitened < ABOVE_FLOOR * floor

    def _renew_background(self, unit: Complex) -> None:
        if self._heard_s >= self._renew_s:
            self._renew_s = self._heard_s + min(self._heard_s / 4, RENEWED_S)
            first = 0 if self._heard_s else covariance(unit).real
            sums = smooth(self._sums + first, BACKGROUND_BINS)
            self._background = weighed(sums, len(sums) / (np.trace(sums.real) + TINY))
            self._inverse = invert(self._background, BACKGROUND_LOADING)[0]
            self._aperture.estimate(self._background, self._radians)
