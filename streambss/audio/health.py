"""Which channels can be trusted: finds silent, duplicated, clipping and non-finite ones."""

from collections import deque
from math import log10
from statistics import median

import numpy as np
from numpy.typing import NDArray

from streambss.dsp import TINY, Real
from streambss.dsp.kernel import kernel

LARGEST = 1e10  # no recorder's scale is larger, and float32 would overflow on its square
SMALLEST = 1e-12  # below this a decaying value would turn denormal, which is slow
DC_CUTOFF_HZ = 15.0
SPIKE, PEAK_S = 300.0, 1.0  # times the recent peak: no sound rises so far in one sample
SPIKE_GROWTH = 4.0  # of that peak at each spike, so that a change of gain loses only a few samples

SILENT_DB = -30.0  # against the other microphones
FAINT_DB = -10.0  # against them too: a channel as loud as they are is not silent
LIVELY, LIFELESS = 0.5, 0.1  # a microphone's best correlation with another, in a sounding room
DUPLICATE = 0.9999  # the correlation of two channels' slopes
FLAT_TOPS = 3  # repeated samples at the peak
NEAR_PEAK = 0.9999  # an integer format's two rails differ by one step
FINE_STEPS = 64  # quantisation steps below the peak; with fewer, flat tops come by chance
VOTES = {"non-finite": 1, "silent": 2, "duplicate": 2, "clipping": 2}
HABIT_EVERY, HABIT_KEPT, HABIT_LOADING = 5, 0.97, 1e-2  # spells between samples of the correlations
FORGIVEN_AFTER = 25  # spells of sound without the fault


@kernel
def _clean(
    samples: Real, channels: NDArray[np.intp], state: NDArray[np.float64], pole: float, kept: float
) -> Real:
    out, means, peaks = np.empty((len(channels), len(samples)), np.float32), state[0], state[1]
    for n in range(len(samples)):  # outermost, so that the channels' recursions overlap
        for c in range(len(channels)):
            value, mean = samples[n, channels[c]] * 1.0, means[c]
            if not abs(value) < LARGEST:
                value = 0
            elif np.isnan(mean):
                means[c], value = value, 0
            elif abs(value - mean) > SPIKE * peaks[c] > SMALLEST:
                peaks[c], value = SPIKE_GROWTH * peaks[c], 0
            else:
                means[c] = mean = mean + pole * (value - mean)
                value -= mean
                peaks[c] = max(kept * peaks[c], abs(value))
            out[c, n] = value if abs(value) > SMALLEST else 0
    for c in range(len(channels)):
        means[c] = 0 if abs(means[c]) < SMALLEST else means[c]
        peaks[c] = 0 if peaks[c] < SMALLEST / SPIKE else peaks[c]
    return out


class Cleaner:
    """Picks channels, removes their DC, and silences spikes and what is not a number."""

    def __init__(self, channels: list[int], rate: int) -> None:
        self.channels = np.array(channels)
        self._state = np.stack([np.full(len(channels), np.nan), np.zeros(len(channels))])
        self._rates = 2 * np.pi * DC_CUTOFF_HZ / rate, 1 - 1 / (PEAK_S * rate)

    def process(self, samples: Real) -> Real:
        """(samples, all channels) to (channels, samples)."""
        return _clean(samples, self.channels, self._state, *self._rates)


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
def _likeness(signals: Real, among: NDArray[np.intp]) -> tuple[Real, Real]:
    """Each one's greatest correlation with any other, and with an earlier one."""
    lengths = np.empty(len(among))
    other, earlier = np.zeros(len(among), np.float32), np.zeros(len(among), np.float32)
    for i in range(len(among)):
        for j in range(i, -1, -1):
            x, y, product = signals[among[i]], signals[among[j]], np.float32(0)
            for n in range(len(x)):
                product += x[n] * y[n]
            if j == i:
                lengths[i] = np.sqrt(product) + TINY
            else:
                correlation = abs(product) / lengths[i] / lengths[j]
                other[i] = earlier[i] = max(earlier[i], correlation)
                other[j] = max(other[j], correlation)
    return other, earlier


def _correlations(signals: Real) -> NDArray[np.float64]:
    products = (signals @ signals.T).astype(float)
    lengths = np.sqrt(np.diag(products)) + TINY
    return np.asarray(products / lengths / lengths[:, None])


def _clips(signal: Real, slopes: Real) -> bool:
    flat = signal[1:][slopes == 0]
    tops = max(np.sum(flat == signal.max()), np.sum(flat == signal.min()))
    if tops < FLAT_TOPS or tops > len(signal) / 2 or not flat.any():
        return False
    rails = flat[(flat == signal.max()) | (flat == signal.min())]
    finest = np.abs(slopes[slopes != 0]).min(initial=np.inf)
    return bool(np.abs(rails).max() > FINE_STEPS * finest)


class Health:
    """Judges the raw input a spell at a time; a fifth of a second suits it."""

    def __init__(self, channels: int, microphones: list[int]) -> None:
        self.faults: dict[int, str] = {}
        self.levels_db = [-200.0] * channels
        self._microphones = microphones
        self._votes: dict[int, int] = dict.fromkeys(microphones, 0)
        self._clean: dict[int, int] = dict.fromkeys(microphones, 0)
        self._habit, self._spells = np.zeros((len(microphones),) * 2), 0  # their correlations
        self._oddness = np.zeros(len(microphones))  # of the others, if this one is the copy
        self._recent: deque[float] = deque(maxlen=16)

    @property
    def usable(self) -> list[int]:
        """The microphones to separate with. Flawed ones stay while they are not the few."""
        faults = self.faults
        sound = [m for m in self._microphones if m not in faults]
        alive = [m for m in self._microphones if faults.get(m) not in ("silent", "duplicate")]
        return (sound if len(sound) >= max(2, len(alive) / 2) else alive) or self._microphones

    def judge(self, spell: Real) -> None:
        """Take (channels, samples)."""
        centred, slopes, power, finite, at_peak = _survey(spell)
        levels = [10 * log10(value + 1e-20) for value in power.tolist()]
        self.levels_db = [round(level, 1) for level in levels]

        mics, among = self._microphones, np.array(self._microphones)
        ranked = sorted(levels[channel] for channel in mics)
        usual = ranked[-2] if len(mics) > 2 and ranked[-2] > -190 else ranked[-1]
        self._recent.append(usual)
        company, twins = _likeness(centred, among)[0].tolist(), _likeness(slopes, among)[1]
        lively = median(company) > LIVELY
        sounding = usual > -190 and (lively or usual > min(self._recent) + 6)
        faults, copies = dict(self.faults), np.flatnonzero(twins > DUPLICATE).tolist()
        if len(copies) == 1 and self._habit.any():
            copies[0], original = self._tell_apart(copies[0], centred[among], slopes[among], lively)
            if faults.get(mics[original]) == "duplicate":
                del faults[mics[original]]
        elif lively and not faults:
            self._remember(centred, among)
        for n, channel in enumerate(mics):
            lifeless = lively and company[n] < LIFELESS
            if not finite[channel]:
                fault = "non-finite"
            elif levels[channel] < usual + (FAINT_DB if lifeless else SILENT_DB):
                fault = "silent"
            elif n in copies:
                fault = "duplicate"
            elif at_peak[channel] > FLAT_TOPS and _clips(spell[channel], slopes[channel]):
                fault = "clipping"
            else:
                self._clean[channel] += sounding
                if self._clean[channel] >= (FORGIVEN_AFTER if channel in faults else 5):
                    self._votes[channel] = 0
                    faults.pop(channel, None)
                continue
            self._votes[channel] += 1
            self._clean[channel] = 0
            if self._votes[channel] >= VOTES[fault]:
                faults.setdefault(channel, fault)
        self.faults = faults

    def _remember(self, centred: Real, among: NDArray[np.intp]) -> None:
        self._spells, self._oddness[:] = self._spells + 1, 0
        if self._spells % HABIT_EVERY == 0:
            self._habit = HABIT_KEPT * self._habit + _correlations(centred[among])

    def _tell_apart(self, later: int, centred: Real, slopes: Real, lively: bool) -> tuple[int, int]:
        """Which of two like microphones is the copy, and which the original. Keeping the copy
        would put a microphone in another's place. It is the one that breaks its habits."""
        pair = later, int(np.abs(_correlations(slopes))[later, :later].argmax())
        now = _correlations(centred)
        for n in pair if lively else ():
            rest = np.ix_(*[np.arange(len(now)) != n] * 2)
            habit = self._habit[rest] / self._habit.max() + HABIT_LOADING * np.eye(len(now) - 1)
            self._oddness[n] += (
                np.trace(np.linalg.solve(habit, now[rest])) + np.linalg.slogdet(habit)[1]
            )
        copy, original = sorted(pair, key=self._oddness.item)
        return copy, original
