"""Speech on its way to a recogniser, and the line of text that it becomes."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from streambss.clients.timeline import Timeline
from streambss.wire import Message, Utterance


@dataclass(frozen=True, slots=True)
class Line:
    speaker: int | None  # None if the talker had no id yet
    start_s: float
    end_s: float
    text: str
    stream: int
    seat: str | None


@dataclass(frozen=True, slots=True, eq=False)
class Clip:
    line: Line  # with no text yet
    samples: NDArray[np.float32]
    rate: int

    @property
    def seconds(self) -> float:
        return len(self.samples) / self.rate


def clips(messages: Iterable[Message]) -> Iterator[Clip]:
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
            line = Line(speaker, start_s, end_s, "", said.stream, said.seat)
            yield Clip(line, said.samples, said.rate)
