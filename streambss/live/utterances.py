"""Refined utterances: when someone stops, all that they said goes through the newest filter.

That filter only fits where a walker is now, so they get what their live stream carried.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from streambss.audio.ring import Overrun, Ring
from streambss.dsp import Real
from streambss.live.gate import HOLD_S, Gate
from streambss.live.layout import RESTING, Layout, Outlet
from streambss.live.output import Label
from streambss.live.source import Source
from streambss.live.timing import Timing
from streambss.live.update import Step
from streambss.wire import Utterance

BLOCK_MS = 8
PAUSE_MS = 560  # ends an utterance
PAUSING_S = 0.5, 1.2  # without an onset: their gate may be held open by someone else's leak
PRE_ROLL_MS = 200
RESCUE_MS = 3000  # is searched for what the filters of the time had missed
SETTLING_MS = 1000  # for the gate to learn the noise
SHORTEST_MS = 48  # of speech, without the gate's hold
CUT_AFTER_MS, LONGEST_MS = 10_000, 19_600  # long speech is cut at its quietest between these
QUIET_BLOCKS = 20
WALKING = 0.2  # with less trust in their filter


class Reader(Protocol):
    """Separates any stretch of the input: a `Fir`, or a masker."""

    @property
    def lead(self) -> int: ...

    def read(self, source: Callable[[int, int], Real], start: int, end: int) -> Real: ...


@dataclass(frozen=True)
class View:
    """What a learner holds at one moment."""

    reader: Reader
    layout: Layout
    labels: tuple[Label, ...]
    holders: dict[int, Source]  # by stream


@dataclass
class _Speech:
    start: int
    end: int  # so far, with the gate's hold


class Utterances:
    def __init__(self, ring: Ring, published: Ring, timing: Timing) -> None:
        self._published = published  # the live streams, which lag the ring by the latency
        self._ring, self._timing, self._block = ring, timing, timing.samples(BLOCK_MS)
        self._pause = timing.samples(PAUSE_MS - HOLD_S * 1000) // self._block * self._block
        self._now = self._resumed = 0
        self.forget()

    def forget(self) -> None:
        self._open: dict[int, _Speech] = {}
        self._told: list[int] = []  # each stream's utterances end here so far

    def advance(self, step: Step, before: View, after: View) -> list[Utterance]:
        """Those that ended in this step, in which the learner went from one view to the other."""
        gap, self._resumed, found = step.resumed != self._resumed, step.resumed, []
        if not step.utterances:
            self.forget()
            return []
        if not self._told:
            self._now = step.end - self._timing.step
            self._told = [self._now] * after.layout.streams
        staying = {n for n in after.holders if after.holders.get(n) is before.holders.get(n)}
        pausing = {n for n, t in after.holders.items() if PAUSING_S[0] < t.silent_s < PAUSING_S[1]}
        with suppress(Overrun):  # then the words are gone, but the learner must go on
            if leaving := before.holders.keys() - staying:
                found += self._take(before, leaving, set())
            if gap:  # none may span it
                self._follow(step, step.resumed, after)
                found += self.finish(after)
                self._told = [step.resumed] * len(self._told)
            self._follow(step, step.end, after)
            found += self._take(after, set(), pausing)
        return found

    def finish(self, view: View) -> list[Utterance]:
        return self._take(view, set(range(view.layout.streams)), set())

    def _follow(self, step: Step, end: int, view: View) -> None:
        """Note whom the audio path heard, up to as near to `end` as the look-ahead allows."""
        timing = self._timing
        self._now = max(self._now, (end - view.reader.lead) // self._block * self._block)
        origin = step.end - timing.step - timing.lead - timing.wait
        for stream in np.flatnonzero(step.active[:, : view.layout.streams].any(axis=0)).tolist():
            spoken = origin + np.flatnonzero(step.active[:, stream]) * timing.block
            first = min(int(spoken[0]) // self._block * self._block, self._now)
            self._open.setdefault(stream, _Speech(first, 0)).end = int(spoken[-1]) + timing.block

    def _take(self, view: View, ending: set[int], pausing: set[int]) -> list[Utterance]:
        """Those that are over. Those of the `ending` streams are over in any case, and the
        `pausing` streams are worth a look whatever their gates did."""
        found, samples = [], self._timing.samples
        for stream in pausing:
            if self._now - self._told[stream] > samples(RESCUE_MS):  # its gate may have missed all
                self._open.setdefault(stream, _Speech(self._now, 0))
        for stream, speech in list(self._open.items()):
            over = stream in ending or self._now - self._timing.wait - speech.end >= self._pause
            start = max(self._told[stream], speech.start - samples(RESCUE_MS))
            start = max(start, self._now - samples(LONGEST_MS + 400))
            long = self._now - start > samples(LONGEST_MS)
            if stream in view.holders and start < self._now and (over or long or stream in pausing):
                audio, active = self._separate(view, stream, start)
                spans, over = self._cut(audio, active, stream in ending, long)
                for low, high in spans:
                    piece = audio[low:high].flatten()
                    header: dict[str, Any] = dict(
                        view.labels[stream].fields(), sample=start + low * self._block
                    )
                    found.append(
                        Utterance(samples=piece, rate=self._timing.rate, stream=stream, **header)
                    )
                    self._told[stream] = start + high * self._block
            if over:
                del self._open[stream]
        return found

    def _separate(self, view: View, stream: int, start: int) -> tuple[Real, NDArray[np.bool_]]:
        """That stream's blocks from `start` to now, and which of them hold speech."""
        if view.holders[stream].trust < WALKING:
            live, delay = np.zeros(self._now - start, np.float32), self._timing.delay
            end = min(self._now + delay, self._published.end)
            live[: max(0, end - start - delay)] = self._published.read(
                min(start + delay, end), end
            )[stream]
            audio = live.reshape(-1, self._block)
            return audio, np.asarray(audio.any(axis=1))
        origin = max(0, start - self._timing.samples(SETTLING_MS))
        blocks, skipped = self._blocks(view, origin, self._now), (start - origin) // self._block
        return blocks[skipped:, stream], self._speech(view.layout, blocks)[skipped:, stream]

    def _speech(self, layout: Layout, blocks: Real) -> NDArray[np.bool_]:
        """By a gate of its own, for which the tracker's latest news is of no use."""
        outlets = tuple(Outlet(outlet.stream, outlet.key, RESTING) for outlet in layout.outlets)
        gate = Gate(replace(layout, outlets=outlets), self._timing.rate, self._block)
        return gate.decide(blocks) > 0

    def _cut(
        self, audio: Real, active: NDArray[np.bool_], ending: bool, long: bool
    ) -> tuple[list[tuple[int, int]], bool]:
        """The finished utterances in blocks that were filtered and gated afresh, for by now the
        filter may know better whose words they hold. Also whether no unfinished one is left."""
        pause, spoken = self._pause // self._block, np.flatnonzero(active)
        spans: list[tuple[int, int]] = []
        # Only a longer pause parts them in hindsight, for the earlier part would come late.
        breaks = np.flatnonzero(np.diff(spoken) > 3 * pause) + 1
        for run in np.split(spoken, breaks) if len(spoken) else []:
            low = max(spans[-1][1] if spans else 0, int(run[0]) - PRE_ROLL_MS // BLOCK_MS)
            high = int(run[-1]) + 1
            if not ending and len(active) - high < pause:
                least = low + CUT_AFTER_MS // BLOCK_MS
                if long and high - least > QUIET_BLOCKS:
                    energy = np.square(audio[least:high]).sum(axis=1)
                    quietest = int(np.convolve(energy, np.hanning(QUIET_BLOCKS), "valid").argmin())
                    spans.append((low, least + quietest + QUIET_BLOCKS // 2))
                return spans, False
            held = 1000 * HOLD_S if high < len(active) else 0
            if len(run) * BLOCK_MS > SHORTEST_MS + held:
                spans.append((low, high))
        return spans, True

    def _blocks(self, view: View, start: int, end: int) -> Real:
        signals = np.zeros((view.layout.signals, end - start), np.float32)
        used = view.reader.read(self._ring.read, start, end)
        signals[: len(used)] = used
        return signals.reshape(len(signals), -1, self._block).swapaxes(0, 1).copy()
