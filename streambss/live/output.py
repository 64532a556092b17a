"""What the engine hands back."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from streambss.tracking.snapshot import Label as Label
from streambss.wire import Directions, Event, Frame, Utterance


@dataclass(slots=True)
class Output:
    """A whole number of blocks of every stream, and what happened meanwhile.

    The first block of a run or after a gap, and the last before either, may be short.
    """

    sample: int  # of audio[:, 0], on the input's timeline, counted at `rate`
    rate: int
    audio: NDArray[np.float32]  # (streams, samples)
    blocks: list[tuple[int, list[bool], tuple[Label, ...]]]  # length; per stream: active, label
    events: list[Event] = field(default_factory=list)
    utterances: list[Utterance] = field(default_factory=list)
    directions: list[Directions] = field(default_factory=list)

    def frames(self) -> Iterator[Frame]:
        """The audio as the `audio/` topics carry it: block by block, stream by stream."""
        start = 0
        for length, active, labels in self.blocks:
            for stream, label in enumerate(labels):
                yield Frame(
                    sample=self.sample + start,
                    rate=self.rate,
                    stream=stream,
                    samples=self.audio[stream, start : start + length],
                    active=active[stream],
                    **label.fields(),
                )
            start += length
