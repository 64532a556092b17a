"""All that has been learnt about the room, and the order in which its parts learn."""

from collections import deque

import numpy as np

from streambss.audio.ring import Ring
from streambss.dsp import TINY, Real
from streambss.dsp.linalg import power
from streambss.live.gate import BAND_EDGES_HZ
from streambss.live.linear.backup import SCANT_S, Backup
from streambss.live.linear.filters import Filters
from streambss.live.talkers.census import Candidate, Census
from streambss.live.talkers.roster import Roster
from streambss.live.talkers.seats import locate
from streambss.live.talkers.talker import STEP_FRAMES, Talker
from streambss.live.timing import Timing
from streambss.live.update import Step
from streambss.live.wiring import Wiring
from streambss.models.signature import Onsets

# A newcomer must be unlike the known places, and the filters must fail to account for them.
# The clearer the one, the less is asked of the other: (novelty, strength, remainder's share).
NEWCOMERS = (0.3, 1.5, 0.32), (0.7, 0.9, 0.45)
CHECKED_FRAMES = 192  # the latest 1.5 s
USUAL_REMAINDER = 0.08  # its share of an onset by a known talker, at most
SURPRISE = 40.0  # onsets' worth of remainder beyond that, to set off a search
SHOCK = 100.0  # and to brook no delay, in searching or in fitting
SURPRISE_STEPS = 4
FAMILIAR, SEARCH_STEPS = 0.15, 3  # after a search that finds less novelty, the next waits so long
CLEAN_STEPS = 24  # a microphone has been sound for longer than this when it returns
AT_ONCE = 2  # talkers; sound that is spread over more filters belongs to none of them
SETTLING_S = 1.5  # until a newcomer's filter works, their own speech looks like one more stranger's
FORMING_S = 4.0  # of speech, during which a place may still turn out to be two
LOCATING_GROWTH, LOCATING_WAIT_S = 0.5, 2.0  # more speech after which a direction is renewed


class Model:
    def __init__(self, ring: Ring, timing: Timing, wiring: Wiring, dereverb: bool) -> None:
        self._ring, self._timing, self.wiring = ring, timing, wiring
        self.census = Census(len(wiring.microphones), timing.rate)
        self.roster = Roster(self.census, wiring)
        self.filters = Filters(ring, timing, wiring, dereverb)
        self._bands = np.digitize(self.census.listener.hertz, BAND_EDGES_HZ[1:])  # the gate's
        self._strange, self._next_search = deque([0.0], SURPRISE_STEPS), 0
        self.misses = 0.0, 0.0  # roughly as `missed` by those speaking, in the latest sounding step
        self._backup: Backup | None = None  # while a microphone is out
        self._forgotten = 0  # the input before this is not to be heard again

    def hear(self, step: Step) -> bool:
        """Take in one more step. False if it held no sound of note."""
        end = step.end
        if set(step.usable) != set(self.filters.microphones):
            self._change_microphones(step)
        onsets = self._listen(end)
        strange = 0.0
        if onsets:
            shares, weights = self._measure(step)
            excess = self._remainder(shares, weights) - USUAL_REMAINDER
            strange = float(np.vdot(np.maximum(excess, 0), weights))
            self.misses = _missed(shares, weights, self.roster.speaking)
        self._strange.append(strange)
        return onsets is not None

    def learn(self, end: int, sounding: bool) -> None:
        roster, surprise = self.roster, sum(self._strange)
        forming = any(t.speech_s < FORMING_S and not t.silent_s for t in roster.talkers)
        wanted = surprise > SHOCK or (end >= self._next_search and (forming or surprise > SURPRISE))
        if sounding and self._settling:
            self.census.refresh()
        elif sounding and wanted and not (surprise > SURPRISE and self.filters.echo_escaped(end)):
            candidate = self.census.search()
            if not candidate or candidate.novelty < FAMILIAR:
                self._next_search = end + SEARCH_STEPS * self._timing.step
            elif self._is_newcomer(candidate, end) and not self.filters.echo_escaped(end, now=True):
                roster.admit(self.census.admit(candidate))
        self.locate()
        roster.advance()
        self.filters.update(
            roster.seated, roster.layout, end, surprise > SHOCK, self.misses if sounding else (0, 0)
        )

    def locate(self) -> None:
        census = self.census
        for talker in self.roster.talkers:
            then = talker.located_s
            if not 0 <= talker.speech_s - then <= min(LOCATING_GROWTH * then, LOCATING_WAIT_S):
                sums, talker.located_s = talker.place.sums(census.window), talker.speech_s
                talker.direction = locate(
                    sums, census.listener, self.wiring, self.filters.microphones
                )

    def use(self, usable: tuple[int, ...], end: int) -> None:
        """Work with these microphones from now on, keeping what is known of those that stay."""
        before = self.filters.microphones
        self._regroup([m for m in before if m in usable] + sorted({*usable} - {*before}), end)

    def forget_window(self, start: int) -> None:
        """Learn nothing from the input before `start` that has not been learnt already."""
        self.census.regroup(list(range(len(self.filters.microphones))))
        self.filters.restart(start)
        self._forgotten = start

    def unexplained(self, end: int, shares: Real) -> float:
        """The remainder's share of these frames' onsets."""
        weights = (self.census.window.weights * shares[:, None])[-CHECKED_FRAMES:]
        remainder = self._remainder(self._shares(end, len(weights)), weights)
        return float(np.vdot(remainder, weights) / (weights.sum() + TINY))

    def missed(
        self, end: int, frames: int, talkers: list[Talker], order: list[int] | None = None
    ) -> tuple[float, float]:
        """How many of the latest onsets no single one of these talkers' filters takes, with the
        channels in this order, and of how many."""
        weights = self.census.window.weights[-frames:]
        return _missed(self._shares(end, frames, order), weights, talkers)

    def _listen(self, end: int) -> Onsets | None:
        start = end - self._timing.step - self.census.listener.stft.overlap
        return self.census.hear(*self.filters.listen(start, end))

    def _change_microphones(self, step: Step) -> None:
        """One that returns brings back what was known with it, and its latest, clean input."""
        filters, size, backup = self.filters, self._timing.step, self._backup
        start = first = step.end - size
        if (memory := filters.demixer.memory).seconds < SCANT_S:
            memory.sums = memory.everything()
        if not backup or not backup.suits(filters, self.roster.seated):
            backup = Backup(self.census, filters, self.roster.seated)
        elif set(step.usable) & set(backup.microphones) - set(filters.microphones):
            self._regroup(backup.microphones, start)
            backup.restore(self.census, filters, self.roster.seated)
            if not filters.canceller:  # which cannot go back
                steps = (start - max(self._forgotten, step.resumed)) // size
                first -= size * min(max(steps, 0), CLEAN_STEPS)
        self._backup = backup if set(backup.microphones) - set(step.usable) else None
        self.use(step.usable, first)
        for end in range(first + size, step.end, size):
            self._listen(end)

    def _regroup(self, microphones: list[int], end: int) -> None:
        before = self.filters.microphones
        origins = [before.index(m) if m in before else -1 for m in microphones]
        self.census.regroup(origins)
        self.filters.regroup(microphones, origins, end)

    def _measure(self, step: Step) -> tuple[Real, Real]:
        """The step's `_shares` and onsets. The gate has the shares already, unless it heard
        another stretch of input."""
        weights, hop = self.census.window.weights, self.census.listener.stft.hop
        if step.power is None or self._timing.wait:
            shares = self._shares(step.end, STEP_FRAMES)
        else:
            blocks = np.arange(STEP_FRAMES) * len(step.power) // STEP_FRAMES
            bands = step.power[blocks, : self.wiring.streams + 1]
            shares = _parts(bands).take(self._bands, axis=2, mode="clip")
            behind = round((self._timing.lead - self.filters.lag) / hop)  # the gate, in frames
            weights = weights[: len(weights) - max(behind, 0)]
            shares = shares[: STEP_FRAMES + behind]
        return shares, weights[-len(shares) :]

    def _remainder(self, shares: Real, weights: Real) -> Real:
        """What the filters of those who take most of these onsets leave over: (frames, bins)."""
        talkers = list(self.filters.layout.talkers)
        if len(talkers) > AT_ONCE:
            taken = np.einsum("tkf,tf->k", shares, weights)
            talkers = sorted(talkers, key=taken.item)[-AT_ONCE:]
        return np.asarray(1 - shares[:, talkers].sum(axis=1))

    def _shares(self, end: int, frames: int, order: list[int] | None = None) -> Real:
        """Each of the filter's outputs' share of the latest sound: (frames, outputs, bins)."""
        listener, fir = self.census.listener, self.filters.analysis
        end -= self.filters.lag
        start = end - frames * listener.stft.hop - listener.stft.overlap
        signals = self._ring.read(start - fir.history, end)[order or slice(None)]
        signals = fir.apply(np.pad(signals, ((0, 0), (0, fir.lead))))[: self.wiring.streams + 1]
        return _parts(power(listener.stft.analyse(signals)[..., listener.band]))

    @property
    def _settling(self) -> bool:
        talkers = self.roster.talkers
        return len(talkers) > 1 and talkers[-1].speech_s + talkers[-1].silent_s < SETTLING_S

    def _is_newcomer(self, candidate: Candidate, end: int) -> bool:
        needed = [
            share
            for novelty, strength, share in NEWCOMERS
            if candidate.novelty > novelty and candidate.strength > strength
        ]
        own = candidate.shares[-1]
        strange = bool(needed) and self.unexplained(end, own) > min(needed)
        return strange and self.census.fluctuates(own)


def _missed(shares: Real, weights: Real, talkers: list[Talker]) -> tuple[float, float]:
    taken = shares[:, [t.stream or 0 for t in talkers]].max(axis=1, initial=0)
    return float(np.vdot(1 - taken, weights)), float(weights.sum())


def _parts(energy: Real) -> Real:
    return np.asarray(energy / (energy.sum(axis=1, keepdims=True) + TINY))
