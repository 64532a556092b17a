"""Who was heard when and from where, over the last minute or so. Time is counted in slots."""

from dataclasses import dataclass, field
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from streambss.dsp import Real
from streambss.tracking.place import Aperture
from streambss.tracking.snapshot import Snapshot, Talker

LEAST_SHARE = 0.15  # of a slot, for the tracker to have heard someone in it
FOUND_SHARE = 0.2  # what a slot is worth in which only the masks did
FAINT, CLEAR, CLARITY_SLOTS = (
    0.25,
    0.4,
    15,
)  # the share of the band that their vowels are audible in
MOST_SILENT = 5  # people who are listened for in a turn although the tracker did not hear them
PRUNED_EVERY = 64


@dataclass(eq=False)
class Trace:
    """One `Talker.key`: a person for as long as they do not turn up somewhere else."""

    talker: Talker  # as last seen
    # The tracker's share and place, by slot. Where only the masks heard them, the share is 0.
    heard: dict[int, tuple[float, Real]] = field(default_factory=dict)
    told: int = 0  # all before this slot has been dealt with
    going_on: bool = False  # the piece that ended there was not the last of its turn
    clarity: float = CLEAR
    microphone: int | None = None  # as which they sound; a change is a jump in time
    merged: "Trace | None" = None

    @property
    def speaker(self) -> int | None:
        return self.talker.label.speaker

    @property
    def person(self) -> "Trace":
        """Whoever they turned out to be."""
        return self.merged.person if self.merged else self

    def pause(self, clear: int, faint: int) -> int:
        """Speech that is hardly over the noise has words under it, so its pauses are less sure."""
        return round(float(np.interp(self.clarity, (FAINT, CLEAR), (faint, clear))))

    def turn(self, pause: int) -> range:
        """The first run of untold slots with no such pause in it."""
        slots = np.sort([slot for slot in self.heard if slot >= self.told])
        if not len(slots):
            return range(0)
        last = np.append(np.diff(slots) > pause, True).argmax()
        return range(self.told if self.going_on else int(slots[0]), int(slots[last]) + 1)

    def add(self, slots: range, found: NDArray[np.bool_]) -> None:
        """The masks hear more than the tracker: soft beginnings, and remarks under someone else."""
        if found.any():
            for slot, place in compress(zip(slots, self.places(slots), strict=True), found):
                self.heard.setdefault(slot, (0.0, place))

    def sounded(self, clarity: float, slots: int) -> None:
        self.clarity += (clarity - self.clarity) * slots / (slots + CLARITY_SLOTS)

    def tracked(self, slots: range) -> float:
        """How many of these slots' worth the tracker heard of them."""
        return sum(self.heard[slot][0] for slot in slots if slot in self.heard)

    def away(self, slots: range) -> float:
        """For how many slots they were silent around these."""
        return min((max(slots.start - n, n - slots[-1], 0) for n in self.heard), default=np.inf)

    def activity(self, slots: range) -> Real:
        shares = [self.heard[n][0] or FOUND_SHARE if n in self.heard else 0 for n in slots]
        return np.array(shares, np.float32)

    def places(self, slots: range) -> Real:
        """Where they were heard nearest in time to each slot."""
        if not self.heard:
            return np.stack([self.talker.place] * len(slots))
        known = np.sort(list(self.heard))
        nearest = known[np.searchsorted((known[1:] + known[:-1]) / 2, slots)]
        return np.stack([self.heard[n][1] for n in nearest.tolist()])


class Diary:
    """Keeps so many slots."""

    def __init__(self, kept: int) -> None:
        self.traces: dict[int, Trace] = {}
        self.aperture = Aperture()
        self._kept, self._slots, self._pruned = kept, 0, 0
        self._present: set[int] = set()

    def note(self, snapshot: Snapshot, end: int) -> None:
        """What the tracker knew when it had heard the slots before `end`."""
        talkers, new = snapshot.talkers + snapshot.candidates, snapshot.slots - self._slots
        for talker in talkers:
            trace = self.traces.setdefault(talker.key, Trace(talker))
            trace.talker, shares = talker, talker.activity[::-1]
            shares = shares[: max(new, 0)] if talker.key in self._present else shares
            for ago in np.flatnonzero(shares >= LEAST_SHARE).tolist():
                trace.heard.setdefault(end - 1 - ago, (float(shares[ago]), talker.place))
        for gone, kept in snapshot.merges:
            if gone in self.traces and kept in self.traces:
                self.merge(self.traces[gone], self.traces[kept])
        self._present, self._slots = {talker.key for talker in talkers}, snapshot.slots
        self.aperture.size_ms = snapshot.aperture_ms
        if end - self._pruned > PRUNED_EVERY:
            self._prune(end)

    def merge(self, gone: Trace, kept: Trace) -> None:
        """What was told under either name is not told again, and nothing else is passed over."""
        if not kept.turn(0):
            kept.told, kept.going_on = max(kept.told, gone.told), gone.going_on
        kept.heard |= {n: it for n, it in gone.heard.items() if n >= gone.told or n < kept.told}
        gone.merged, gone.going_on, gone.heard = kept, False, {}
        del self.traces[gone.talker.key]

    def company(self, own: Trace, slots: range) -> list[Trace]:
        """Whoever else was heard in these slots, and the likeliest of those who may have spoken."""
        away = {trace: trace.away(slots) for trace in self.traces.values() if trace is not own}
        heard, silent = [trace for trace in away if not away[trace]], []
        speakers = {None, *(trace.speaker for trace in (own, *heard))}
        for trace in sorted(away, key=away.__getitem__):
            if trace.speaker not in speakers:
                speakers.add(trace.speaker)
                silent.append(trace)
        return heard + silent[:MOST_SILENT]

    def _prune(self, end: int) -> None:
        self._pruned = end
        for key, trace in list(self.traces.items()):
            trace.heard = {n: heard for n, heard in trace.heard.items() if n >= end - self._kept}
            if not trace.heard and key not in self._present:
                del self.traces[key]
