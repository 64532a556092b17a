"""Which microphones share a clock, and each clock's drift and lag."""

from collections import deque

import numpy as np

from streambss.audio.clocks.anchor import Anchor
from streambss.audio.clocks.coherence import BACKGROUND, LATE, PARTS, WHOLE, Coherence, Floats
from streambss.audio.clocks.evidence import CHOICE, PROOF, TRUSTED, Evidence, Split
from streambss.audio.clocks.meter import Mask, Meter
from streambss.audio.recording import Clock
from streambss.dsp import Complex, Real

BLOCK = 3  # spells
STEP = 1e-6  # between the drifts that are tried
STRIDE = 8  # the slow meter takes one block in so many, and sees drifts so many times smaller
STILL, STILL_AFTER = 1.5e-6, 16  # a drift that is left to the slow meter, after so many blocks
UNDONE_S = 60  # of the drift before a clock was found
SLIP_S = 0.008  # a change of a known clock's lag that no talker explains
DEAF_BLOCKS = 16  # with nothing in common, after which the next microphone is the reference
LOST_BLOCKS = 5  # with nothing in common after a jump, after which other lags are tried
LONGEST_LAG_S = 10.0  # 28 hours at 100 ppm; no device holds its samples back for so long


class Clocks:
    """Takes the input a spell at a time. Arrays have an entry for each input channel; one that is
    no microphone goes with the microphone before it."""

    def __init__(self, channels: int, microphones: list[int], rate: int, spell: int) -> None:
        self._microphones, count = sorted(microphones), len(microphones)
        self._first, self._rate, self._spell = self._microphones.index(microphones[0]), rate, spell
        before = np.searchsorted(self._microphones, range(channels), "right")
        self._leaders = np.maximum(before - 1, 0)  # the microphone that each channel goes with
        self._clock = np.zeros(count, int)  # each microphone's
        self._drifts, self._lags = np.zeros((2, count))
        self._aligned = np.ones(count, bool)  # whether the lag was checked since it last jumped
        self._other_lags: deque[Floats] = deque(maxlen=2)  # to try, if these show nothing
        self.several = False
        self.changes = 0  # of mind about the clocks, as opposed to slips of the clocks
        self._spells = self._lost = 0
        self._listen(self._first)

    @property
    def lags(self) -> Floats:
        """At the end of the last spell."""
        most = LONGEST_LAG_S * self._rate
        return np.clip(self._by_channel(self._lags), -most, most)

    @property
    def drifts(self) -> Floats:
        return self._by_channel(self._drifts)

    @property
    def slopes(self) -> Floats:
        """By which the lags grow just now: the drifts, and the anchor's pull."""
        return self._by_channel(self._drifts + self._anchor.drifts)

    @property
    def others(self) -> list[Clock]:
        """All but the first microphone's."""
        clocks, drifts = self._clock[self._leaders], self.drifts
        groups = [np.flatnonzero(clocks == k) for k in {*clocks} - {self._clock[self._first]}]
        return sorted(Clock(g.tolist(), round(1e6 * float(drifts[g[0]]), 1)) for g in groups)

    def hear(self, spell: Real, taken: Floats) -> None:
        """Of (channels, samples), from which those lags were `taken` out."""
        block, place = divmod(self._spells, BLOCK)
        self._spells += 1
        if self.several:
            for lags in (self._lags, *self._other_lags):
                lags += (self._drifts + self._anchor.drifts) * self._spell
        if self._fast is None and block % STRIDE:
            return
        left = self._lags - self._drifts * self._spell / 2 - taken[self._microphones]
        self._coherence.add(spell[self._microphones], left)
        if place == BLOCK - 1:
            self._judge(self._coherence.take(), slow=block % STRIDE == 0)

    def restart(self) -> None:
        """After a gap the lags may be as they were, or the devices may have started anew."""
        if self.several:
            self._other_lags.append(np.zeros_like(self._lags))
            self._aligned[:] = False
            self._jumped()

    def _by_channel(self, values: Floats) -> Floats:
        return np.asarray(values[self._leaders] - values[self._first])

    def _listen(self, reference: int) -> None:
        count = len(self._microphones)
        self._coherence = Coherence(count, self._rate, self._spell, reference)
        self._fast: Meter | None = self._meter(1)  # of the input as it comes
        self._since, self._first_peaks = np.full((2, count), np.nan)  # when first heard, and where
        self._deaf = 0
        self._jumped()

    def _meter(self, stride: int) -> Meter:
        period = stride * BLOCK * self._spell
        shape = len(PARTS) if stride == 1 else 1, len(self._microphones)
        return Meter(shape, self._coherence.radians, period, STEP / stride, self._rate)

    def _judge(self, block: Complex, slow: bool) -> None:
        coherence, reference = self._coherence, self._coherence.reference
        heard = ~np.isnan(coherence.peaks)
        if (new := heard & np.isnan(self._since)).any():
            self._since[new], self._first_peaks[new] = self._spells - BLOCK, coherence.peaks[new]
            self._fast = self._fast or self._meter(1)
        self._deaf = 0 if heard.any() or self._fast is None else self._deaf + 1
        if self._deaf > DEAF_BLOCKS and len(self._microphones) > 2:
            return self._listen((reference + 1) % len(self._microphones))
        if np.isnan(self._since).all():
            return
        if fast := self._fast:
            lags = self._lags - self._drifts * BLOCK * self._spell / 2
            fast.add(coherence.delayed(block, lags - lags[reference]))
        if slow:  # before the lags can jump, which starts it anew
            self._slow.add(block[: LATE + 1])
        if fast and fast.blocks % min(1 + fast.blocks // STILL_AFTER, 4) == 0:
            self._follow(fast, fast.scores())
        if slow and self._slow.blocks and self._slow.blocks % 2 == 0:
            evidence = self._evidence(self._slow, self._slow.scores(), 0 * self._drifts)
            self._split(self._slow, evidence.by_reflections())
        if self.several:
            self._anchor.add(block[WHOLE], self._heard_clocks)
            self._align()

    def _follow(self, meter: Meter, scores: Floats) -> None:
        if self.several:
            self._refine(meter, scores)
            self._regroup(meter, scores)
        evidence, known = self._evidence(meter, scores, self._relative), ~np.isnan(self._since)
        moved = self._coherence.peaks - self._first_peaks
        split = evidence.by_reflections() or evidence.by_background(known)
        self._split(meter, split or evidence.by_distance(moved, self._ages, self._rate))
        old = self._ages[known] >= STILL_AFTER * BLOCK * self._spell
        still = np.abs(meter.drifts[scores[WHOLE, known].argmax(axis=1)]) < STILL
        if not self.several and (old & still).all():
            self._fast = None

    @property
    def _other_clocks(self) -> list[Mask]:
        """The members of all but the reference's."""
        others = {*self._clock} - {self._clock[self._coherence.reference]}
        return [self._clock == clock for clock in others]

    @property
    def _heard_clocks(self) -> list[Mask]:
        heard = ~np.isnan(self._coherence.peaks)
        return [members for members in self._other_clocks if heard[members].mean() >= 0.5]

    def _refine(self, meter: Meter, scores: Floats) -> None:
        """By the first part that can be trusted, and no further than a shift that is just seen."""
        reach = 4 * meter.least
        for members in self._other_clocks:
            pooled = scores[:, members].sum(axis=1) / np.sqrt(members.sum())
            trusted = pooled.max(axis=1) > TRUSTED
            trusted[BACKGROUND] = meter.is_diffuse(members)
            changes = [meter.peak(part) - self._relative[members][0] for part in pooled[trusted]]
            self._drifts[members] += next((c for c in changes if abs(c) < reach), 0)

    @property
    def _relative(self) -> Floats:
        """The drifts as the reference sees them."""
        return np.asarray(self._drifts - self._drifts[self._coherence.reference])

    @property
    def _ages(self) -> Floats:
        """Samples since each microphone was first heard."""
        return np.asarray(np.nan_to_num(self._spells - self._since) * self._spell)

    def _regroup(self, meter: Meter, scores: Floats) -> None:
        """A microphone that heard little when a clock was found may be on the wrong one. To
        choose between known clocks, it is enough that all parts agree."""
        for m in range(len(self._microphones)):
            fits = np.array([np.interp(self._relative, meter.drifts, own) for own in scores[:, m]])
            margins, best = fits.max(axis=1) - np.maximum(fits[:, m], 0), fits.argmax(axis=1)
            agreed = (best == best[LATE]).all() and margins[WHOLE] > TRUSTED
            if margins[LATE] > (CHOICE if agreed else PROOF):
                self._join(m, int(best[LATE]))

    def _evidence(self, meter: Meter, scores: Floats, expected: Floats) -> Evidence:
        together = self._clock[:, None] == self._clock
        return Evidence(meter, scores, expected, together, self._coherence.reference)

    def _split(self, meter: Meter, split: Split | None) -> None:
        """They may belong to a known clock. If not, their lag goes back to what it was when they
        were first heard, or as long ago as the filters remember."""
        if split is None:
            return
        members, change = split
        apart = np.abs(self._drifts - self._drifts[members][0] - change)
        if apart.min() < min(2 * meter.least, abs(change) / 2):
            return self._join(members, int(apart.argmin()))
        self._drifts[members] += change
        if (members == (self._clock == self._clock[members][0])).all():
            return self._jumped()  # the same clock, at a new rate
        self._clock[members] = self._clock.max() + 1
        self._lags[members] += change * min(self._ages[members].max(), UNDONE_S * self._rate)
        self._aligned[members], self.several = False, True
        self._fast = self._fast or self._meter(1)
        self._changed()

    def _join(self, members: Mask | int, other: int) -> None:
        for values in (self._clock, self._drifts, self._lags):
            values[members] = values[other]
        self._changed()

    def _changed(self) -> None:
        self._other_lags.clear()
        self._first_peaks[:] = np.nan
        self._jumped(changed=True)

    def _jumped(self, changed: bool = False) -> None:
        self.changes += changed or not self._aligned.all()
        self._lost = 0
        self._coherence.forget()
        self._slow = self._meter(STRIDE)  # of what is left after the correction
        self._anchor = Anchor(len(self._microphones), self._coherence.radians, self._rate)

    def _align(self) -> None:
        """Devices start at different times, and slip when one of them loses a buffer."""
        self._lost += 1
        for members in self._heard_clocks:
            lag, doubt = self._coherence.lag(members)
            if abs(lag) > (SLIP_S * self._rate if self._aligned[members].all() else doubt):
                self._lags[members] += lag
                # The correlation is circular, so the lag may be a whole spell from what it seems.
                self._other_lags.append(self._lags - np.sign(lag) * self._spell * members)
                return self._jumped()
            self._aligned[members] = True
            self._other_lags.clear()
        if self._other_lags and self._lost >= LOST_BLOCKS:
            lags = self._other_lags.popleft()
            self._other_lags.append(self._lags)
            self._lags = lags
            self._jumped()
