"""Which channels can be trusted: finds silent, noisy, duplicated, clipping and non-finite ones.

A working microphone's envelope rises and falls with a voice. Microphones whose envelopes have
moved together are neighbours, as in an array, and each should hear what the others hear. One that
has had a voice to itself and has no neighbours is independent, as a headset or one side of a call
is, and nothing follows from its being quiet.
"""

import numpy as np
from numpy.typing import NDArray

from streambss.audio.duplicates import Duplicates
from streambss.audio.hearing import ALIKE, Hearing
from streambss.audio.survey import LARGEST, Survey
from streambss.dsp import Real
from streambss.dsp.kernel import kernel

SMALLEST = 1e-12  # below this a decaying value would turn denormal, which is slow
DC_CUTOFF_HZ = 15.0
SPIKE, PEAK_S = 300.0, 1.0  # times the recent peak: no sound rises so far in one sample
SPIKE_GROWTH = 4.0  # of that peak at each spike, so that a change of gain loses only a few samples

NEIGHBOUR_RATE = 0.1  # a spell's weight in the average likeness of two microphones
SAME_GAIN_DB = 0.1  # of a mono source on two channels; any more is panning
INDEPENDENT_AFTER = 3  # spells of a voice that no other microphone has
VOTES = {"non-finite": 1, "silent": 2, "duplicate": 2, "clipping": 2, "noisy": 3}
ACQUITTED_AFTER, FORGIVEN_AFTER = 5, 25  # spells of sound that clear a suspicion, and a fault
USELESS = ("silent", "noisy", "duplicate")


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

    def reorder(self, channels: list[int]) -> None:
        """Pick these from now on. One that was picked before goes on as it was."""
        before = self.channels.tolist()
        self._state[:] = self._state[:, [before.index(c) if c in before else 0 for c in channels]]
        self.channels[:] = channels

    def process(self, samples: Real) -> Real:
        """(samples, all channels) to (channels, samples)."""
        return _clean(samples, self.channels, self._state, *self._rates)


class Health:
    """Judges the raw input a spell at a time; a fifth of a second suits it."""

    def __init__(self, channels: int, microphones: list[int]) -> None:
        self.faults: dict[int, str] = {}
        self.levels_db = [-200.0] * channels
        self._microphones, count = microphones, len(microphones)
        self._channels = np.array(microphones, np.intp)
        self._duplicates = Duplicates(count)
        self._neighbours = np.zeros((count, count))  # the average likeness of their envelopes
        self._speech_db: float | None = None
        self._panned = False  # two channels that a mixer made, and not two microphones
        self._alone, self._votes, self._clean = [0] * count, [0] * count, [0] * count  # spells

    @property
    def usable(self) -> list[int]:
        """The microphones to separate with. Flawed ones stay while they are not the few.
        Of two, one that was always silent may be a call's side that has yet to speak."""
        faults = self.faults
        if len(self._microphones) == 2 and not self._neighbours.any():
            faults = {channel: fault for channel, fault in faults.items() if fault != "silent"}
        sound = [m for m in self._microphones if m not in faults]
        alive = [m for m in self._microphones if faults.get(m) not in USELESS]
        return (sound if len(sound) >= max(2, len(alive) / 2) else alive) or self._microphones

    @property
    def independent(self) -> list[int]:
        """The microphones that have a talker of their own, who would be lost without them."""
        return [m for n, m in enumerate(self._microphones) if self._is_independent(n)]

    def judge(self, spell: Real) -> None:
        """Take (channels, samples)."""
        survey = Survey(spell, self._channels)
        hearing = Hearing(survey, self._speech_db)
        self.levels_db, self._speech_db = survey.all_levels_db, hearing.speech_db
        faults = dict(self.faults)
        copies, original = self._duplicates.find(survey, bool(hearing.voices))
        if original is not None and faults.get(self._microphones[original]) == "duplicate":
            del faults[self._microphones[original]]
        if copies and len(self._microphones) == 2:
            self._panned |= abs(survey.slope_db[0] - survey.slope_db[1]) > SAME_GAIN_DB
        trusted = []
        for n, channel in enumerate(self._microphones):
            symptom = self._symptom(n, survey, hearing, n in copies)
            if self._is_refuted(n, faults.get(channel), symptom, hearing):
                self._panned |= len(self._microphones) == 2 and faults[channel] != "noisy"
                self._alone[n], self._votes[n] = INDEPENDENT_AFTER, 0
                del faults[channel]
            elif symptom:
                self._votes[n], self._clean[n], self._alone[n] = self._votes[n] + 1, 0, 0
                if self._votes[n] >= VOTES[symptom]:
                    faults.setdefault(channel, symptom)
            else:
                if hearing.is_alone(n):
                    self._alone[n], self._votes[n] = self._alone[n] + 1, 0
                self._clean[n] += not hearing.is_noise(n)
                if self._clean[n] >= (FORGIVEN_AFTER if channel in faults else ACQUITTED_AFTER):
                    self._votes[n] = 0
                    faults.pop(channel, None)
            trusted.append(not symptom and channel not in faults)
        self.faults = faults
        voices = np.array(hearing.voices, np.intp)
        _average(self._neighbours, survey.likeness, voices, np.array(trusted))
        if hearing.voices and all(trusted):
            self._duplicates.learn(survey)

    def _symptom(self, n: int, survey: Survey, hearing: Hearing, is_copy: bool) -> str | None:
        if not survey.finite[n]:
            return "non-finite"
        if is_copy and not self._is_independent(n):
            return "duplicate"
        if survey.clips(n):
            return "clipping"
        if hearing.is_noisy(n) and not self._is_independent(n):
            return "noisy"
        if hearing.is_silent(n, self._neighbours) and not self._is_independent(n):
            return "silent"
        return None

    def _is_refuted(self, n: int, fault: str | None, symptom: str | None, hearing: Hearing) -> bool:
        """A channel that was never part of an array needs only to show a sound of its own."""
        if fault not in USELESS or symptom == fault or self._has_neighbours(n):
            return False
        if fault == "noisy":  # static can pass for a voice once
            return self._is_independent(n)
        return bool(hearing.voices) if len(self._microphones) == 2 else hearing.is_alone(n)

    def _is_independent(self, n: int) -> bool:
        return self._panned or (self._alone[n] >= INDEPENDENT_AFTER and not self._has_neighbours(n))

    def _has_neighbours(self, n: int) -> bool:
        return bool(self._neighbours[n].max() > ALIKE)


@kernel
def _average(
    neighbours: NDArray[np.float64],
    likeness: NDArray[np.float64],
    voices: NDArray[np.intp],
    trusted: NDArray[np.bool_],
) -> None:
    """Over the trusted pairs that hear a voice, so that a suspect keeps its neighbours."""
    for i in range(len(trusted)):
        for j in range(len(trusted)):
            if trusted[i] and trusted[j] and (i in voices or j in voices):
                neighbours[i, j] += NEIGHBOUR_RATE * (likeness[i, j] - neighbours[i, j])
                neighbours[i, j] = neighbours[i, j] if neighbours[i, j] ** 2 > SMALLEST else 0
