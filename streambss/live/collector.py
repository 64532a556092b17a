"""Gathers the engine's results, and puts them on the input's timeline."""

import sys
from collections import deque
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any

import numpy as np
from numpy.typing import NDArray

from streambss.dsp import Real
from streambss.live.output import Label, Output
from streambss.live.timing import Timing
from streambss.live.update import Update
from streambss.tracking.snapshot import Talker
from streambss.wire import Directions, Event, Utterance

HEARD_S, PAUSE_S = 0.3, 0.6  # since the tracker heard someone: they speak, and may well
KEPT_GAPS = 4096  # more than an utterance in the making could reach back over


@dataclass
class _Run:
    """Unbroken input, as the ring counts it."""

    start: int
    shift: int  # to the users' count
    stop: int = sys.maxsize


class Collector:
    """The ring counts the samples that came, and the silence that leads each run in and flushes
    it out. Users count the samples that came, and those that were lost."""

    def __init__(self, timing: Timing, streams: int, lead_in: int) -> None:
        self.labels = (Label(),) * streams
        self.used: set[int] = set()  # streams that have had a talker
        self.now = 0  # the next sample out, as users count
        self._timing, self._lead_in = timing, lead_in
        self._runs = deque([_Run(0, -lead_in)], KEPT_GAPS)
        self._parts = [[False] * streams] * 2  # whether each has its talker, and the residual
        self._active, self._shown = self._parts[0], self.labels  # as the blocks carry them
        self._talkers: tuple[Talker, ...] = ()
        self._strangers: tuple[Label, ...] = ()
        self._since = [0] * streams  # when each stream last became active
        self._speaking: list[Label | None] = [None] * streams  # as announced
        self._nothing = np.empty((streams, 0), np.float32)
        self._open()

    @property
    def resumed(self) -> int:
        return self._runs[-1].start

    def add(self, start: int, audio: Real, active: NDArray[np.bool_]) -> None:
        """The audio path's blocks for the ring's samples from `start` on."""
        block, start, run = self._timing.block, start - self._timing.delay, self._runs[-1]
        lengths = [block] * len(active)
        first = run.start + self._lead_in
        if start < first or start + audio.shape[1] > run.stop:
            edges = np.clip(start + block * np.arange(len(active) + 1), first, run.stop)
            audio, lengths = audio[:, edges[0] - start : edges[-1] - start], np.diff(edges).tolist()
        blocks = self._output.blocks
        for length, parts in zip(lengths, active.tolist(), strict=True):
            if length:
                if parts != self._parts:
                    self._follow(parts)
                blocks.append((length, self._active, self._shown))
                self.now += length
        self._audio.append(audio)

    def apply(self, update: Update) -> None:
        self.labels, self._talkers = update.snapshot.labels, update.snapshot.talkers
        self._strangers = update.snapshot.strangers
        self.used |= {talker.stream for talker in self._talkers if talker.stream is not None}
        for stream, (label, said) in enumerate(zip(self.labels, self._speaking, strict=True)):
            if said and said.speaker != label.speaker:
                self._end_speech(stream)
        for news, details in update.news:
            self.tell(news, self.now, details)
        self._follow(self._parts)

    def say(self, utterance: Utterance) -> None:
        """Move it to the users' count, in as many parts as there are runs of real input in it."""
        first, end = utterance.sample, utterance.sample + len(utterance.samples)
        for run in reversed(list(takewhile(lambda run: run.stop > first, reversed(self._runs)))):
            start, stop = max(first, run.start + self._lead_in), min(end, run.stop)
            if start < stop:
                samples = utterance.samples[start - first : stop - first]
                self._output.utterances.append(
                    replace(utterance, sample=start + run.shift, samples=samples)
                )
                self.used.add(utterance.stream)

    def tell(self, news: str, sample: int, details: dict[str, Any]) -> None:
        self._output.events.append(
            Event(sample=sample, rate=self._timing.rate, type=news, details=details)
        )

    def locate(self) -> None:
        """Report everyone's direction, as of the newest input."""
        if not self._runs[-1].start < self.now - self._runs[-1].shift < self._runs[-1].stop:
            return
        located = [(t.stream, t.label, self._speaks(t)) for t in self._talkers]
        located += [(None, label, True) for label in self._strangers]
        sources = [
            {"stream": stream, **label.fields(), "active": active}
            for stream, label, active in located
            if label.azimuth_deg is not None
        ]
        sample, rate = self.now + self._timing.delay + self._lead_in, self._timing.rate
        self._output.directions.append(Directions(sample=sample, rate=rate, sources=sources))

    def _speaks(self, talker: Talker) -> bool:
        """The gate knows before the tracker does. But several that open together hear a leak, and
        a gate does not know where a walker has got to."""
        if talker.silent_s < HEARD_S or talker.stream is None or not self._parts[0][talker.stream]:
            return talker.silent_s < HEARD_S
        opened = [t for t in self._talkers if t.stream is not None and self._parts[0][t.stream]]
        alone = all(t is talker or t.silent_s < PAUSE_S for t in opened) and not any(self._parts[1])
        return talker.silent_s < PAUSE_S or (alone and talker.roams < 0.5)

    def stop_at(self, end: int) -> None:
        """The ring's samples from `end` on are only there to flush."""
        self._runs[-1].stop = min(self._runs[-1].stop, end)

    def close(self) -> int:
        self._follow([[False] * len(self.labels)] * 2)
        return self.now

    def resume(self, inside: int, outside: int) -> None:
        self._runs.append(_Run(inside, outside - inside - self._lead_in))
        self.now = self._output.sample = outside

    def take(self) -> Output:
        output, pieces = self._output, self._audio
        if pieces:
            output.audio = pieces[0] if len(pieces) == 1 else np.concatenate(pieces, axis=1)
        self._open()
        return output

    def _open(self) -> None:
        self._audio: list[Real] = []
        self._output = Output(self.now, self._timing.rate, self._nothing, [])

    def _follow(self, parts: list[list[bool]]) -> None:
        """Speech is announced for those who have an id, a newcomer's from when it began. A stream
        that carries only the residual is lent to a stranger, and has no label meanwhile."""
        own, residual = self._parts = parts
        flags = [a or b for a, b in zip(own, residual, strict=True)]
        walkers = {talker.stream for talker in self._talkers if talker.roams > 0.5}
        self._shown = tuple(
            Label() if residual[n] and not own[n] and n not in walkers else label
            for n, label in enumerate(self.labels)
        )
        for stream, (active, label) in enumerate(zip(flags, self._shown, strict=True)):
            if active and not self._active[stream]:
                self._since[stream] = self.now
            if not active or label.speaker is None:
                self._end_speech(stream)
            elif not self._speaking[stream]:
                self._speaking[stream] = label
                self.tell("speech_start", self._since[stream], {"stream": stream, **label.fields()})
        self._active = flags

    def _end_speech(self, stream: int) -> None:
        if label := self._speaking[stream]:
            self._speaking[stream], self._since[stream] = None, self.now
            self.tell("speech_end", self.now, {"stream": stream, **label.fields()})
