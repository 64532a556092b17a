"""Several files as the channels of one recording: at one rate, and with their starts lined up."""

import logging
from collections import deque
from collections.abc import Collection, Iterator
from functools import cache
from itertools import chain, islice, pairwise
from math import inf

import numpy as np

from streambss.audio.clocks import starts
from streambss.audio.recording import Recording, reader
from streambss.audio.survey import LARGEST
from streambss.dsp import Real
from streambss.dsp.resample import Resampler

log = logging.getLogger(__name__)

GLANCE_S, HEAD_S = 8, 150  # of each file, to see that they start together, and to find out when
TOGETHER_S = 0.0015  # a lag that the places of the microphones explain


def side_by_side(parts: list[Recording], playback: Collection[int]) -> Recording:
    """It begins with the earliest file and ends with the last. Nothing is read until it is."""
    rate, channels = max(part.rate for part in parts), sum(part.channels for part in parts)
    firsts = np.cumsum([0, *(part.channels for part in parts)]).tolist()

    def pieces() -> Iterator[Real]:
        heads = [_Head(part) for part in parts]
        heard = [
            next((c - a for c in range(a, b) if c not in playback), None)
            for a, b in pairwise(firsts)
        ]
        lags_s = _lags_s(heads, heard)
        waits = [round((max(lags_s) - lag_s) * rate) for lag_s in lags_s]
        recording.starts_s = [wait / rate for wait in waits]
        for part, wait, first in zip(parts, waits, firsts, strict=False):
            if wait:
                log.warning(
                    "%s starts %.3f s after the earliest file, and is lined up with it",
                    part.name,
                    wait / rate,
                )
            recording.spans |= dict.fromkeys(range(first, first + part.channels), (wait, inf))
        reads = [
            reader(head.replay(rate, wait), head.part.channels)
            for head, wait in zip(heads, waits, strict=True)
        ]
        done, ended = 0, set[int]()
        while longest := max(map(len, row := [read(rate) for read in reads])):
            for n, piece in enumerate(row):
                if len(piece) < longest and n not in ended:
                    if not ended:
                        log.warning(
                            "the microphones' files differ in length; the shorter end in silence"
                        )
                    ended.add(n)
                    recording.spans |= dict.fromkeys(
                        range(*firsts[n : n + 2]), (waits[n], done + len(piece))
                    )
            done += longest
            yield np.hstack([np.pad(piece, ((0, longest - len(piece)), (0, 0))) for piece in row])

    lengths = [part.length * rate // part.rate for part in parts if part.length is not None]
    name, piped = f"{parts[0].name} and {len(parts) - 1} more", any(part.piped for part in parts)
    recording = Recording(
        name, rate, channels, max(lengths, default=None), piped, reader(pieces(), channels)
    )
    return recording


class _Head:
    """The start of a file, which is read ahead and kept until it is played."""

    def __init__(self, part: Recording) -> None:
        self.part, self._held = part, deque[Real]()

    def signal(self, channel: int, seconds: int) -> Real:
        part, resampler = self.part, Resampler(1, self.part.rate, starts.RATE)
        self._held += islice(part.chunks(part.rate), max(0, seconds - len(self._held)))
        samples = [second[:, channel] for second in islice(self._held, seconds)]
        signal = np.concatenate([np.empty(0, np.float32), *samples])
        finite = np.where(np.abs(signal) < LARGEST, signal, 0)
        return resampler.process(finite[None]).ravel()

    def replay(self, rate: int, wait: int) -> Iterator[Real]:
        """All of the file at that rate, after so much silence."""
        part, resampler = self.part, Resampler(self.part.channels, self.part.rate, rate)
        yield np.broadcast_to(np.float32(0), (wait, part.channels))
        held = (self._held.popleft() for _ in range(len(self._held)))
        for samples in chain(held, part.chunks(part.rate)):
            yield resampler.process(samples.T).T
        yield resampler.flush().T


def _lags_s(heads: list[_Head], channels: list[int | None]) -> list[float]:
    """By how much a sound comes later in each file than in the first. Files of one recorder keep
    their delays, and one that holds only playback goes with the file before it."""

    @cache
    def signal(n: int, seconds: int) -> Real:
        return heads[n].signal(channels[n] or 0, seconds)

    def lag_s(first: int, n: int) -> float | None:
        if _are_twins(heads[first].part, heads[n].part):
            near_s = starts.confirm(signal(first, GLANCE_S), signal(n, GLANCE_S), 0)
            if near_s is not None:
                return 0.0
        found_s = starts.search(signal(first, HEAD_S), signal(n, HEAD_S))
        same_s = starts.NEAR_S if _are_twins(heads[first].part, heads[n].part) else TOGETHER_S
        return 0.0 if found_s is not None and abs(found_s) < same_s else found_s

    lags_s: list[float] = []
    recorders: list[int] = []  # the first file of each
    for n, head in enumerate(heads):
        if channels[n] is None:
            lags_s.append(lags_s[-1] if n else 0.0)
            continue
        # The latest recorder first, for its files are likely to follow one another.
        found = ((r, lag_s(r, n)) for r in reversed(recorders))
        recorder, later_s = next(((r, s) for r, s in found if s is not None), (None, None))
        if recorder is not None and later_s is not None:
            lags_s.append(lags_s[recorder] + later_s)
        else:
            twins = [r for r in range(n) if _are_twins(heads[r].part, head.part)]
            lags_s.append(lags_s[twins[-1]] if twins else 0.0)
            if recorders and not twins:
                log.warning(
                    "%s shares no sound with the files before it in their first %d s; "
                    "it is taken to start with the first",
                    head.part.name,
                    HEAD_S,
                )
        if later_s != 0:
            recorders.append(n)
    return lags_s


def _are_twins(one: Recording, other: Recording) -> bool:
    """As the files of one recorder are."""
    return (one.rate, one.length) == (other.rate, other.length)
