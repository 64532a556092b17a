"""Puts every channel on one clock, live or with hindsight. On one clock, samples are untouched."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from streambss.audio.clocks.coherence import LEAST_DOUBT_S, Floats
from streambss.audio.clocks.estimate import LONGEST_LAG_S, Clocks
from streambss.audio.recording import Recording
from streambss.audio.ring import Ring
from streambss.dsp import Real
from streambss.dsp.resample import DELAY_REACH, delayed

SPARE_S = 0.0003, 0.0025  # the least and the most by which the wait exceeds the latest lag
SOON = 0.4  # with no more of that range left, the wait is changed at the next pause
PAUSE, POWER_KEPT = 0.1, 0.95  # of the usual power, which is kept by this much at each spell
AHEAD_S = 60  # of hindsight
NOTICE_S = 3  # that it takes to see a slip
JUMP_S = 0.0005  # a change of a lag that is more than the noise of its estimate
NEW_DRIFT_MS_S = 0.03  # and of a drift that smears what the filters learn


@dataclass(frozen=True, eq=False)
class Jump:
    """The channels were delayed by so much more at once, having drifted uncorrected so fast."""

    delays_ms: Floats
    drifts_ms_s: Floats

    def since(self, seconds: float) -> Floats:
        """By how much the delays of a sound that was heard so long before have changed."""
        return self.delays_ms + self.drifts_ms_s * seconds


class Synchroniser:
    """Live, a channel can only be delayed, so the others wait for the latest. That wait grows in
    steps, and between them the output runs on the first microphone's clock."""

    def __init__(self, channels: int, microphones: list[int], rate: int, spell: int) -> None:
        self.clocks = Clocks(channels, microphones, rate, spell)
        self._rate, self._spell, self._microphones = rate, spell, microphones
        self._ring: Ring | None = None  # until there is a second clock
        self._from, self._to = np.zeros((2, channels))  # the delays at the ends of this spell
        self._wait = self._place = 0
        self._power = 0.0
        self.jump: Jump | None = None  # the latest
        self._slopes = np.zeros(channels)  # of the lags, as they were corrected before this spell
        # Compiled now, and not when the audio is waiting for it.
        delayed(np.zeros((1, 1), np.float32), 0, 0, self._to, self._to, 0)

    def process(self, samples: Real) -> Real:
        """(samples, channels) that do not cross the end of a spell."""
        if not self._ring:
            return samples
        start, slope = self._ring.end, (self._to - self._from) / self._spell
        self._ring.write(samples.T)
        delays, self._place = self._from + slope * self._place, self._place + len(samples)
        return delayed(self._ring.samples, start, len(samples), delays, slope, 0).T

    def end_spell(self, raw: Real) -> Real:
        """Takes the spell as it came, (channels, samples). Returns it lined up to the nearest
        sample, so that its values are still the device's own."""
        if self._ring:
            jump = Jump(
                (self._to - self._from) * 1000 / self._rate,
                1000 * (self.clocks.slopes - self._slopes),
            )
            if np.ptp(jump.delays_ms) > 1000 * JUMP_S or np.ptp(jump.drifts_ms_s) > NEW_DRIFT_MS_S:
                self.jump = jump
            self._slopes = self.clocks.slopes.copy()
        spell, delays = raw, np.round(self._to)
        if self._ring:
            spell = _shifted(self._ring, self._ring.end - self._spell, self._spell, delays)
        self.clocks.hear(spell, -delays)
        if self.clocks.several:
            if not self._ring:
                self._ring = _ring(len(raw), self._rate, 0)
                self._ring.write(raw)
            lags = self.clocks.lags + self.clocks.slopes * self._spell
            latest = lags.argmax()
            self._keep_waiting(lags[latest], self.clocks.drifts[latest], self._is_pause(spell))
            self._from, self._to, self._place = self._to, self._wait - lags, 0
        return spell

    def _is_pause(self, spell: Real) -> bool:
        with np.errstate(all="ignore"):
            power = float(np.nan_to_num(np.diff(spell[self._microphones]).var(), posinf=0))
        self._power = POWER_KEPT * self._power + (1 - POWER_KEPT) * power
        return power <= PAUSE * self._power

    def _keep_waiting(self, lag: float, drift: float, pause: bool) -> None:
        least, most = (spare_s * self._rate for spare_s in SPARE_S)
        # How much of the range the drift has used up. A refined lag may undo a little of that.
        used = (self._wait - lag - least) / (most - least)
        used = 1 - used if drift > 0 else used
        if lag <= 0:
            self._wait = 0
        elif not -0.1 < used < (1 - SOON if pause else 1):
            self._wait = round(lag + (most if drift > 0 else least))


def synchronised(
    recording: Recording, microphones: list[int], spell: int
) -> Iterator[tuple[Real, Real]]:
    """The recording on its first microphone's clock, a spell at a time: (samples, channels), and
    the same to the nearest sample. In the end the other clocks are noted in the recording."""
    rate, channels = recording.rate, recording.channels
    clocks, ring = Clocks(channels, microphones, rate, spell), _ring(channels, rate, AHEAD_S)
    # What was thought at the end of each spell that is still to be given.
    estimates: deque[tuple[int, int, Floats]] = deque()
    lags, changes, done = np.zeros(channels), 0, 0

    def give(count: int, drifts: Floats) -> tuple[Real, Real]:
        nonlocal lags, changes, done
        start, done = done, done + count
        if not clocks.several:
            samples = ring.read(start, done).T
            return samples, samples
        while len(estimates) > 1 and (
            estimates[0][0] < start + NOTICE_S * rate or estimates[0][1] != clocks.changes
        ):
            estimates.popleft()
        then, _, later = estimates[0]
        wanted = later - drifts * (then - start)
        if not start:  # the channels began together, unless they are far from it
            wanted[np.abs(wanted) < LEAST_DOUBT_S * rate] = 0
        if changes != clocks.changes or np.abs(wanted - lags).max() > JUMP_S * rate:
            lags, changes = wanted, clocks.changes
        delays, lags = -lags, lags + drifts * count
        exact = delayed(ring.samples, start, count, delays, -drifts, ring.samples.shape[1])
        return exact.T, _shifted(ring, start, count, np.round(delays)).T

    for samples in recording.chunks(spell):
        ring.write(samples.T)
        if len(samples) == spell:
            delays = np.round(clocks.lags.max() - clocks.lags)
            clocks.hear(_shifted(ring, ring.end - spell, spell, delays), -delays)
        if clocks.several:
            estimates.append((ring.end, clocks.changes, clocks.lags))
        if ring.end - done > AHEAD_S * rate:
            yield give(spell, clocks.slopes)
    end, silence = ring.end, int(max(clocks.lags.max(), 0)) + spell + DELAY_REACH
    ring.write(np.zeros((channels, silence), np.float32))
    while done < end:
        yield give(min(spell, end - done), clocks.drifts)
    recording.clocks = clocks.others


def _ring(channels: int, rate: int, ahead_s: float) -> Ring:
    return Ring(channels, int((ahead_s + 2 * LONGEST_LAG_S + 1) * rate))


def _shifted(ring: Ring, start: int, count: int, delays: Floats) -> Real:
    """With these whole delays, by channel."""
    if not delays.any():
        return ring.read(start, start + count)
    return delayed(ring.samples, start, count, delays, np.zeros_like(delays), ring.samples.shape[1])
