"""What is measured on a fifth of a second of raw input, for `Health` to judge.

Microphones are compared by their envelopes, which do not depend on how far apart they are.
Envelopes are taken from the slopes (first differences), so that rumble does not set them.
"""

import numpy as np
from numpy.typing import NDArray

from streambss.dsp import TINY, Real
from streambss.dsp.kernel import kernel

LARGEST = 1e10  # no recorder's scale is larger, and float32 would overflow on its square
BLOCKS = 12  # of an envelope: 16 ms each, longer than the delay across a table
SLOPE_STEPS = 3072  # in a spell: a slope spans 1/16 ms, so that higher rates add no hiss to it
RANGE_DB = 60.0  # of an envelope, so that a block of digital silence does not outweigh the rest
ALIKE_DB = 15.0  # a channel further below another only overhears it, as a second headset does
FLAT_TOPS = 3  # repeated samples at the peak
NEAR_PEAK = 0.9999  # an integer format's two rails differ by one step
FINE_STEPS = 64  # quantisation steps below the peak; with fewer, flat tops come by chance


class Survey:
    """Of (channels, samples). All but `all_levels_db` has one row per microphone."""

    def __init__(self, spell: Real, microphones: NDArray[np.intp]) -> None:
        signals, slopes, power, finite, at_peak = _survey(spell)
        self._spell, self._microphones, self._at_peak = spell, microphones, at_peak
        self._signals, self._slopes = signals, slopes
        levels_db = 10 * np.log10(power + 1e-20, dtype=float)
        self.all_levels_db: list[float] = levels_db.round(1).tolist()
        self.levels_db: list[float] = levels_db[microphones].tolist()
        self.finite: list[bool] = finite[microphones].tolist()
        figures, self.likeness = _envelopes(signals, levels_db, microphones)
        self.slope_db: list[float] = figures[0].tolist()  # -inf if the channel is constant
        self.background_db: list[float] = figures[1].tolist()  # the envelope's lowest block
        self.swing_db: list[float] = figures[2].tolist()  # its standard deviation
        self.smoothness: list[float] = figures[3].tolist()  # -0.5 for white noise
        self.twinning: list[float] = _twinning(slopes, microphones).tolist()

    @property
    def signals(self) -> Real:
        return self._signals[self._microphones]

    @property
    def slopes(self) -> Real:
        return self._slopes[self._microphones]

    def clips(self, microphone: int) -> bool:
        channel = self._microphones[microphone]
        return self._at_peak[channel] > FLAT_TOPS and _clips(
            self._spell[channel], self._slopes[channel]
        )


@kernel
def _survey(spell: Real) -> tuple[Real, Real, Real, NDArray[np.bool_], NDArray[np.int64]]:
    """Of (channels, samples) with what is not a number silenced: those signals, centred; their
    slopes; each one's power; whether it was all numbers; and its samples at the peak."""
    channels, length = spell.shape
    signals = np.empty((channels, length), np.float32)
    slopes, power = np.empty((channels, length - 1), np.float32), np.empty(channels, np.float32)
    finite, at_peak = np.empty(channels, np.bool_), np.empty(channels, np.int64)
    for c in range(channels):
        x, total, energy = signals[c], np.float32(0), np.float32(0)
        numbers = tops = 0
        for n in range(length):
            x[n] = spell[c, n]
        for n in range(length):
            numbers += abs(x[n]) < np.float32(LARGEST)
            x[n] = x[n] if abs(x[n]) < np.float32(LARGEST) else np.float32(0)
            total += x[n]
        magnitudes, largest = x.view(np.int32), np.int32(0)
        for n in range(length):  # as integers, whose maximum is vectorised
            largest = max(largest, np.int32(magnitudes[n] & 0x7FFFFFFF))
        peak = np.int32(largest).view(np.float32)
        for n in range(length - 1):
            slopes[c, n] = x[n + 1] - x[n]
        top, mean = np.float32(NEAR_PEAK) * peak, total / np.float32(length)
        for n in range(length):
            tops += abs(x[n]) >= top
            x[n] -= mean
            energy += x[n] * x[n]
        power[c], finite[c], at_peak[c] = energy / length, numbers == length, tops
    return signals, slopes, power, finite, at_peak


@kernel
def _envelopes(
    signals: Real, levels_db: NDArray[np.float64], among: NDArray[np.intp]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """As four rows: each envelope's level, lowest block and standard deviation in dB, and the
    correlation of successive slopes. Then the correlation of each pair of envelopes, which is 0
    where their levels are not alike."""
    lag = max(1, round(signals.shape[1] / SLOPE_STEPS))
    count, length = len(among), signals.shape[1] - 2 * lag
    envelopes, figures = np.empty((count, BLOCKS)), np.empty((4, count))
    likeness = np.zeros((count, count))
    for i in range(count):
        envelope, lagged, total = envelopes[i], np.float32(0), 0.0
        for block in range(BLOCKS):
            start, stop = block * length // BLOCKS, (block + 1) * length // BLOCKS
            signal, energy = signals[among[i]], np.float32(0)
            x, y, z = signal[start:stop], signal[start + lag :], signal[start + 2 * lag :]
            for n in range(len(x)):
                energy += (y[n] - x[n]) * (y[n] - x[n])
                lagged += (y[n] - x[n]) * (z[n] - y[n])
            total += float(energy)
            envelope[block] = energy / len(x)
        power, mean, lowest, variance = envelope.sum() / BLOCKS, 0.0, np.inf, 0.0
        floor = power * 10 ** (-RANGE_DB / 10) + TINY
        for block in range(BLOCKS):
            lowest = min(lowest, envelope[block])
            envelope[block] = 10 * np.log10(envelope[block] + floor)
            mean += envelope[block] / BLOCKS
        for block in range(BLOCKS):
            envelope[block] -= mean
            variance += envelope[block] ** 2 / BLOCKS
        figures[0, i], figures[1, i] = 10 * np.log10(power), 10 * np.log10(lowest)
        figures[2, i], figures[3, i] = np.sqrt(variance), lagged / (total + TINY)
        for j in range(i):
            if abs(levels_db[among[i]] - levels_db[among[j]]) < ALIKE_DB:
                covariance = 0.0
                for block in range(BLOCKS):
                    covariance += envelope[block] * envelopes[j, block] / BLOCKS
                scale = figures[2, i] * figures[2, j] + 1e-6
                likeness[i, j] = likeness[j, i] = covariance / scale
    return figures, likeness


@kernel
def _twinning(slopes: Real, among: NDArray[np.intp]) -> Real:
    """Each one's greatest correlation with an earlier one, sample by sample."""
    lengths, greatest = np.empty(len(among)), np.zeros(len(among), np.float32)
    for i in range(len(among)):
        for j in range(i, -1, -1):
            x, y, product = slopes[among[i]], slopes[among[j]], np.float32(0)
            for n in range(len(x)):
                product += x[n] * y[n]
            if j == i:
                lengths[i] = np.sqrt(product) + TINY
            else:
                greatest[i] = max(greatest[i], abs(product) / lengths[i] / lengths[j])
    return greatest


def _clips(signal: Real, slopes: Real) -> bool:
    flat = signal[1:][slopes == 0]
    tops = max(np.sum(flat == signal.max()), np.sum(flat == signal.min()))
    if tops < FLAT_TOPS or tops > len(signal) / 2 or not flat.any():
        return False
    rails = flat[(flat == signal.max()) | (flat == signal.min())]
    finest = np.abs(slopes[slopes != 0]).min(initial=np.inf)
    return bool(np.abs(rails).max() > FINE_STEPS * finest)
