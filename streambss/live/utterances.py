"""Refined utterances: each turn is extracted afresh when it ends, apart from the learner."""

import logging
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from math import inf
from typing import Any

import numpy as np

from streambss.audio.ring import Overrun, Ring
from streambss.dsp.fir import Fir
from streambss.dsp.pauses import pause
from streambss.live.source import STEP_SLOTS
from streambss.live.speakers import Speakers
from streambss.live.wiring import Wiring
from streambss.refit.diary import Diary, Trace
from streambss.refit.refiner import FRAME_MS, Pace, Piece, Refiner
from streambss.tracking.measure import SLOT_MS
from streambss.tracking.snapshot import Snapshot
from streambss.wire import Utterance

log = logging.getLogger(__name__)

PACE = Pace(pauses=(14, 18), piece=96)  # the pause and the last piece's fit make the delay
KEPT_SLOTS = 400  # of the diary, well inside the ring
CUT_AFTER_S, LONGEST_S = 10, 20  # long speech is cut at its quietest between these
MARGIN_SLOTS = 6  # of an utterance, which it leaves to the one before on its stream
MOST_WAITING = 100  # steps; by then their input has left the ring


@dataclass(frozen=True)
class View:
    """What the learner knew when the input had reached `end`. None of it changes afterwards."""

    end: int
    snapshot: Snapshot
    clean: Fir  # from the ring to the `microphones`, without their echo
    microphones: list[int]


class Utterances:
    """Takes the learner's views, and fills `ready`. In the `background` a thread of its own does
    the work, which starts with the first view and ends with this object."""

    def __init__(
        self, ring: Ring, wiring: Wiring, speakers: Speakers, dereverb: bool, background: bool
    ) -> None:
        self.ready: deque[Utterance] = deque()
        self._ring, self._wiring, self._dereverb = ring, wiring, dereverb
        self._speakers = speakers
        self._thread = ThreadPoolExecutor(1, "refiner") if background else None
        self._waiting: deque[Future[None]] = deque()
        self._slot = wiring.rate * SLOT_MS // 1000
        self._started = False
        self._forget()

    def hear(self, view: View | None) -> None:
        """None if no utterances are wanted now. Raises what the thread has raised."""
        if view is None and not self._started:
            return
        self._started = view is not None
        work = partial(self._advance, view, 0) if view else self._forget
        if not self._thread:
            return work()
        while self._waiting and self._waiting[0].done():
            self._waiting.popleft().result()
        if len(self._waiting) < MOST_WAITING:
            self._waiting.append(self._thread.submit(work))

    def finish(self, view: View) -> None:
        """The input has ended."""
        while self._waiting:
            self._waiting.popleft().result()
        if self._started:
            self._advance(view, inf)

    def _forget(self) -> None:
        self._diary = Diary(KEPT_SLOTS)
        self._refiner: Refiner | None = None
        self._first: int | None = None  # slot; what was said before anyone asked is not published
        self._open: dict[Trace, Piece] = {}  # the turns that go on, so far
        self._told = [0] * self._wiring.streams  # each stream's utterances end here

    def _advance(self, view: View, until: float) -> None:
        rate, end = self._wiring.rate, view.end // self._slot
        self._diary.note(view.snapshot, end)
        if not self._refiner or self._refiner.microphones != view.microphones:
            self._refiner = Refiner(self._diary, view.microphones, rate, self._dereverb, PACE)
        last = (view.end - view.clean.lead - rate * FRAME_MS // 2000) // self._slot
        self._first = end - STEP_SLOTS if self._first is None else self._first
        slots = range(max(self._first, end - KEPT_SLOTS), last)
        read = partial(view.clean.read, self._ring.read)
        try:
            for piece in self._refiner.pieces(read, slots, until):
                self._join(piece, view.snapshot)
        except Overrun:
            log.warning("utterances are made too slowly, and some speech is left out of them")
            self._first = self._ring.end // self._slot
        for trace in [trace for trace in self._open if until or not trace.going_on]:
            self._publish(self._open.pop(trace), view.snapshot)

    def _join(self, piece: Piece, snapshot: Snapshot) -> None:
        rate = self._wiring.rate
        if earlier := self._open.pop(piece.trace, None):
            if (offset := piece.start - earlier.start) > len(earlier.samples):
                self._publish(earlier, snapshot)
            else:
                samples = np.pad(piece.samples, (offset, 0))
                samples[: len(earlier.samples)] += earlier.samples
                piece = replace(earlier, samples=samples)
        if len(piece.samples) > LONGEST_S * rate:
            cut = pause(piece.samples, rate, CUT_AFTER_S * rate, LONGEST_S * rate - rate)
            self._publish(replace(piece, samples=piece.samples[:cut]), snapshot)
            piece = replace(piece, start=piece.start + cut, samples=piece.samples[cut:])
        self._open[piece.trace] = piece

    def _publish(self, piece: Piece, snapshot: Snapshot) -> None:
        talker, start = piece.trace.person.talker, piece.start
        stream = self._borrowed(snapshot) if talker.stream is None else talker.stream
        faded = self._told[stream] - start  # of the utterance before, into this one
        start += faded * (0 < faded <= MARGIN_SLOTS * self._slot)
        self._told[stream] = piece.end
        samples = piece.samples[start - piece.start :]
        label = self._speakers.judge(talker, start, samples)
        header: dict[str, Any] = label.fields() | {"stream": stream, "sample": start}
        self.ready.append(Utterance(rate=self._wiring.rate, samples=samples, **header))

    def _borrowed(self, snapshot: Snapshot) -> int:
        """For someone who has no stream: a free one, or that of whoever has been silent longest."""
        silences = {talker.stream: talker.silent_s for talker in snapshot.seated}
        return max(
            range(len(self._told)), key=lambda n: (silences.get(n, inf), n == snapshot.spare)
        )
