"""A recording that is being read, and what has been found out about its recorders."""

import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

log = logging.getLogger(__name__)


class Clock(NamedTuple):
    channels: list[int]
    ppm: float  # by which it runs faster than the first microphone's

    def __str__(self) -> str:
        channels = f"channel{'s' * (len(self.channels) > 1)} {', '.join(map(str, self.channels))}"
        return (
            f"the clock of {channels} runs {abs(self.ppm)} ppm {'fast' if self.ppm > 0 else 'slow'}"
        )


@dataclass
class Recording:
    name: str
    rate: int
    channels: int
    length: int | None  # in samples: an estimate, where there is one beforehand
    piped: bool
    _read: Callable[[int], NDArray[np.float32]]
    position: int = 0
    starts_s: list[float] = field(default_factory=lambda: [0.0])  # of each file
    spans: dict[int, tuple[int, float]] = field(default_factory=dict)  # of each channel's file
    clocks: list[Clock] = field(default_factory=list)  # other than the first microphone's

    @classmethod
    def of(cls, name: str, rate: int, samples: NDArray[np.float32]) -> "Recording":
        """Of (samples, channels) in memory."""
        channels = samples.shape[1]
        return cls(name, rate, channels, len(samples), False, reader(iter([samples]), channels))

    def read(self, size: int) -> NDArray[np.float32]:
        """The next (size, channels) samples, or fewer at the end."""
        samples = self._read(size)
        self.position += len(samples)
        return samples

    def chunks(self, size: int) -> Iterator[NDArray[np.float32]]:
        while len(samples := self.read(size)):
            yield samples

    def absent(self, start: float, end: float) -> set[int]:
        """The channels whose files do not cover those samples, which have been read."""
        return {c for c, (first, last) in self.spans.items() if start < first or end > last}

    def tell_clocks(self) -> None:
        for clock in self.clocks:
            log.warning("%s: %s; the drift is corrected", self.name, clock)

    def tell_rotation(self, by: int) -> None:
        log.warning("%s: the channels are shifted by %d, and are put back", self.name, by)


def reader(
    pieces: Iterator[NDArray[np.float32]], channels: int
) -> Callable[[int], NDArray[np.float32]]:
    """What a `Recording` reads with, from (samples, channels) of any lengths."""
    held: NDArray[np.float32] = np.empty((0, channels), np.float32)

    def read(size: int) -> NDArray[np.float32]:
        nonlocal held
        parts, count = [held], len(held)
        while count < size and (piece := next(pieces, None)) is not None:
            parts.append(piece)
            count += len(piece)
        parts = [part for part in parts if len(part)] or [held]
        samples = np.concatenate(parts) if len(parts) > 1 else parts[0]
        held = samples[size:]
        return samples[:size]

    return read
