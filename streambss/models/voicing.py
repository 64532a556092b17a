"""Voice activity detection for one sound among several, from the bands that it owns.

A voice has harmonics, a pitch that glides and formants that move. Noise lacks the first, a note the
second and a motor the third. A sound that owns little of the power may only borrow them from a
talker elsewhere. Each of the four has a logistic model, and the evidence rises with their product.
"""

import numpy as np

from streambss.dsp import TINY, Real
from streambss.dsp.kernel import kernel
from streambss.dsp.levels import smooth
from streambss.dsp.linalg import power
from streambss.dsp.stft import Stft

RATE = 8000  # all the cues lie in the telephone band
FRAME_MS, HOP_MS = 64, 24  # resolves a low voice's harmonics; two hops make a slot
ENVELOPE_BINS = 25  # 390 Hz, which spans the gap between any voice's harmonics
STEPS = 56  # to the octave: on such an axis a glide is a shift, of 1.2 % a step
AXIS_HZ = (250 * 2 ** (np.arange(216) / STEPS)).astype(np.float32)  # up to 3.6 kHz
PITCHES_HZ = 70 * 2 ** (np.arange(144, dtype=np.float32) / STEPS)  # up to 410 Hz
KNEE_HZ, COMB_HZ = 1500, 2500  # glides smear harmonics, so they count less and then not at all
GLIDE_STEPS, CLEAR_GLIDE = 4, 0.1  # a voice's most in a hop, and a gain in fit that leaves no doubt
ELSEWHERE = 1.5  # times the power
LEAST_SPREAD, LEAST_SHARE = 0.05, 0.01  # under the logarithms, where less is only chance

# Each model's bias and weights, fitted together to talkers and other sounds in rooms.
VOICED = -0.02, 2.16, 13.66, -2.94, -2.79  # salience, sharpness, rise, pitch
GLIDING = 6.03, 30.2, -11.07  # glide, contrast
ARTICULATED = 4.68, 20.1, 7.99, 5.06  # comb, flux, relief
DOMINANT = 6.96, 1.96  # share of the power
LEAST, MOST = -0.6, 3.4  # nepers; uneven, as most of a talker's slots lack one of the cues


@kernel
def _warp(roots: Real, envelopes: Real, bins: Real) -> Real:
    """(frames, 4, steps): the fine structure, its slope, the envelope and the magnitude."""
    out, fine = np.empty((len(roots), 4, len(bins)), np.float32), roots / envelopes
    for i in range(len(bins)):
        f, part = np.uint32(bins[i]), bins[i] - np.floor(bins[i])
        for t in range(len(out)):
            slope = fine[t, f + 1] - fine[t, f]
            out[t, 0, i], out[t, 1, i] = fine[t, f] + slope * part - np.float32(1), slope
            out[t, 2, i], out[t, 3, i] = envelopes[t, f] ** 2, roots[t, f] ** 2
    return out


@kernel
def _dot(first: Real, second: Real, third: Real) -> float:
    total = np.float32(0)
    for i in range(min(len(first), len(second))):
        total += first[i] * second[i] * third[i]
    return float(total)


@kernel
def _rms(values: Real, weights: Real) -> float:
    return float(np.sqrt(_dot(values, values, weights) + 1e-8))


@kernel
def _log_spread(values: Real, weights: Real) -> float:
    return float(np.log(_rms(values - (values * weights).sum(), weights) + LEAST_SPREAD))


@kernel
def _logistic(model: tuple[float, ...], cues: tuple[float, ...]) -> float:
    odds = model[0] + (np.array(model)[1:] * np.array(cues)).sum()
    return float(1 + np.tanh(odds / 2)) / 2


@kernel
def _judge(frames: Real, share: Real, hertz: Real, combs: Real) -> float:
    """From three frames of `_warp`, with the envelope in nepers."""
    owned, even = share[0] + share[1] + share[2], np.empty_like(AXIS_HZ)
    for i, at in enumerate((AXIS_HZ - hertz[0]) / (hertz[1] - hertz[0])):
        f = min(max(int(at + 0.5), 1), len(owned) - 2)
        even[i] = ((owned[f - 1] + owned[f] + owned[f + 1]) / 9 + 1e-5) * AXIS_HZ[i]
    now, before, magnitude = frames[2, 0], frames[1, 0], frames[2, 3] / frames[2, 3].max()
    dominance = _dot(magnitude, magnitude, even) / _dot(magnitude, magnitude, AXIS_HZ)
    weights = even / (AXIS_HZ + np.float32(KNEE_HZ))
    even, weights = even / even.sum(), weights / weights.sum()

    size, weighed = _rms(now, weights), now * weights
    fits = combs @ weighed[: combs.shape[1]]
    comb, pitch = fits.max() / size, float(PITCHES_HZ[fits.argmax()])
    salience = comb / np.sqrt((weights * weights).sum())  # in standard deviations of chance
    sharpness = _rms(frames[2, 1], weights) / size  # low for the smooth spectrum of a click
    contrast = _rms(frames[0, 0], weights)  # high for pure tones
    shifted = -1e9
    for s in range(1, GLIDE_STEPS + 1):
        shifted = max(shifted, _dot(now[s:], before, weights[s:]), _dot(now, before[s:], weights))
    glide = (shifted - _dot(now, before, weights)) / (size * _rms(before, weights))
    change = frames[2, 2] - frames[0, 2]
    rise = float((change * even).sum())  # high for whatever is struck
    flux, relief = _log_spread(change, even), _log_spread(frames[2, 2], even)

    voiced = _logistic(VOICED, (salience, sharpness, rise, np.log(pitch)))
    voice = voiced * _logistic(GLIDING, (min(glide, CLEAR_GLIDE), contrast))
    voice *= _logistic(ARTICULATED, (comb, flux, relief))
    voice *= _logistic(DOMINANT, (np.log(dominance + LEAST_SHARE),))
    return LEAST + (MOST - LEAST) * voice


class Voicing:
    """Keeps no state. `rate` is 8 or 16 kHz, and a slot is a whole number of hops."""

    def __init__(self, rate: int, slot_ms: int) -> None:
        self._stft, self._stride = Stft.of(RATE, FRAME_MS, HOP_MS), rate // RATE
        self._hops, self._bins = slot_ms // HOP_MS, AXIS_HZ * np.float32(FRAME_MS / 1000)
        self._combs = np.cos(2 * np.pi * AXIS_HZ[AXIS_HZ < COMB_HZ] / PITCHES_HZ[:, None])
        self.history = (FRAME_MS + 2 * HOP_MS - slot_ms) * rate // 1000  # samples before the slots

    def analyse(self, signals: Real) -> Real:
        """The features of (microphones, `history` and whole slots), for `judge`."""
        # Two microphones even out the room's ripple, with any that hears far more than they do.
        levels, apart = np.vecdot(signals, signals), (len(signals) + 1) // 2
        used = levels > ELSEWHERE * levels[::apart].max()
        used[::apart] = True
        some, stride = signals[used], self._stride  # a vowel has little to alias
        spectra = self._stft.analyse(some[:, ::stride] + some[:, stride - 1 :: stride])
        roots = np.sqrt(np.sqrt(power(spectra).sum(axis=1) + np.float32(TINY)))
        features = _warp(roots, smooth(roots, ENVELOPE_BINS), self._bins)
        features[:, 2] = np.log(features[:, 2])
        return features

    def judge(self, features: Real, slot: int, share: Real, hertz: Real) -> float:
        """The evidence in nepers that a sound is a voice, from its (3 frames, bins) `share` of the
        slot's points at evenly spaced `hertz`."""
        return _judge(features[slot * self._hops :][:3], share, hertz, self._combs)
