"""A recording of any length, as overlapping windows that each fit in memory."""

import logging
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

from streambss.audio.clocks.correction import synchronised
from streambss.audio.files import Recording
from streambss.audio.ring import Ring
from streambss.dsp import Real
from streambss.live.intake import Intake
from streambss.live.timing import STEP_MS
from streambss.live.wiring import Wiring

log = logging.getLogger(__name__)

WINDOW_S = 64  # filters gain little from more, and people do not sit still for longer
MARGIN_S = 6  # is left to the neighbour, so that a turn at the edge is never just a fragment
SOUND = 0.9  # of a window, for a microphone to be used in it
BRIEF_S = 0.5  # without a microphone for less, at the start or the end, makes no window


@dataclass(frozen=True)
class Window:
    start: int  # at the wiring's rate
    heard: Real  # (microphones, samples)
    microphones: list[int]  # their numbers in the wiring
    played: Real  # (playback channels, samples)
    kept: slice  # the samples that this window answers for

    @property
    def last(self) -> bool:
        return bool(self.kept.stop == self.heard.shape[1])


def windows(recording: Recording, wiring: Wiring) -> Iterator[Window]:
    """All are of full length if the recording is: the last reaches back as far as it needs. None
    reaches across the start or the end of a microphone's file."""
    length, margin, mics = WINDOW_S * wiring.rate, MARGIN_S * wiring.rate, len(wiring.microphones)
    intake = Intake(wiring, recording.channels, recording.rate, synchronise=False)
    ring = Ring(len(wiring.channels), length + wiring.rate)
    verdicts: deque[tuple[int, ...]] = deque(maxlen=WINDOW_S * 1000 // STEP_MS)
    faults: set[tuple[int, str]] = set()
    told: set[tuple[int, str]] = set()

    def window(done: int, end: int, until: int) -> Window:
        for channel, fault in sorted(faults - told):
            told.add((channel, fault))
            log.warning("%s: channel %d is faulty: %s", recording.name, channel, fault)
        start = max(first, end - length)
        signals, votes = ring.read(start, end), [sum(m in v for v in verdicts) for m in range(mics)]
        # A channel of a call may have passed for silent until its talker first spoke.
        needed = set(intake.health.independent) - set(intake.health.faults)
        usable = [
            m
            for m, channel in enumerate(intake.order[:mics])
            if votes[m] >= SOUND * max(votes) or channel in needed
        ]
        kept = slice(done - start, until - start)
        return Window(start, signals[usable], usable, signals[mics:].copy(), kept)

    first, done, end, position = 0, 0, length, 0
    for samples, nearest in synchronised(recording, wiring.microphones, intake.room):
        absent, order = recording.absent(position, position + len(samples)), intake.order
        if absent != intake.absent and recording.position - position > BRIEF_S * recording.rate:
            if ring.end - done > BRIEF_S * wiring.rate:
                yield window(done, ring.end, ring.end)
                first, done, end = ring.end, ring.end, ring.end + length
            intake.do_without(absent)
            verdicts.clear()
        position += len(samples)
        signals = intake.process(samples, nearest)
        if intake.order != order:  # what was heard until now is put in order too
            recording.tell_rotation(intake.shift)
            ring.samples[:] = ring.samples[[order.index(channel) for channel in intake.order]]
            faults.clear()
            verdicts.clear()
        ring.write(signals)
        verdicts.append(intake.usable)
        faults |= intake.health.faults.items()
        intake.news.clear()
        if ring.end > end:
            yield window(done, end, end - margin)
            done, end = end - margin, end + length - 2 * margin
    recording.tell_clocks()
    ring.write(intake.resampler.flush())
    if ring.end:
        yield window(done, ring.end, ring.end)
