"""Speech on its way to a recogniser, and the line of text that it becomes."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from streambss.clients.timeline import Timeline
from streambss.wire import Event, Message, Utterance

log = logging.getLogger(__name__)

MOST_MERGES = 100  # far more than the lines that are yet to be printed can need


@dataclass(frozen=True, slots=True)
class Line:
    speaker: int | None  # None if the talker had no id yet
    start_s: float
    end_s: float
    text: str
    stream: int
    seat: str | None
    name: str | None = None


@dataclass(frozen=True, slots=True, eq=False)
class Clip:
    line: Line  # with no text yet
    samples: NDArray[np.float32]
    rate: int

    @property
    def seconds(self) -> float:
        return len(self.samples) / self.rate


class Merges:
    """Speakers who turned out to be someone else, and the names that they have got."""

    def __init__(self) -> None:
        self._now: dict[int, tuple[int, str | None]] = {}

    def add(self, gone: int, kept: int, name: str | None) -> None:
        log.info("speaker %d turned out to be speaker %d", gone, kept)
        latest = list(self._now.items())[-MOST_MERGES:]
        self._now = {n: (kept, name) if now[0] == gone else now for n, now in latest} | {
            gone: (kept, name)
        }

    def follow(self, lines: Iterable[Line]) -> Iterator[Line]:
        for line in lines:
            now = None if line.speaker is None else self._now.get(line.speaker)
            yield replace(line, speaker=now[0], name=now[1]) if now else line


def clips(messages: Iterable[Message], merges: Merges | None = None) -> Iterator[Clip]:
    """The utterances among the messages. Each run of the daemon counts its speakers from 0, so
    those of a later run are numbered on from the highest so far."""
    timeline, run = Timeline(), None
    first = unused = 0  # speaker numbers: the run's first, and the lowest above all so far
    for said in messages:
        if isinstance(said, Utterance):
            start = timeline.place(said)
            start_s, end_s = (round(n / said.rate, 3) for n in (start, start + len(said.samples)))
            if said.run != run:
                run, first = said.run, unused
            speaker = None if said.speaker is None else first + said.speaker
            unused = unused if speaker is None else max(unused, speaker + 1)
            line = Line(speaker, start_s, end_s, "", said.stream, said.seat, said.name)
            yield Clip(line, said.samples, said.rate)
        elif merges and isinstance(said, Event) and said.type == "merged" and said.run == run:
            gone, kept = (first + said.details[key] for key in ("speaker", "into"))
            merges.add(gone, kept, said.details["name"])
