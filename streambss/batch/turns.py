"""When someone spoke."""

from bisect import bisect
from collections.abc import Iterable, Iterator
from math import inf

import numpy as np
from numpy.typing import ArrayLike, NDArray


class Turns:
    """Spans of seconds, in order and apart."""

    def __init__(self, spans: Iterable[tuple[float, float]] = ()) -> None:
        self._spans: list[tuple[float, float]] = []
        for span in sorted(spans):
            self.add(*span)

    def __iter__(self) -> Iterator[tuple[float, float]]:
        return iter(self._spans)

    @property
    def seconds(self) -> float:
        return sum(end - start for start, end in self)

    @property
    def start_s(self) -> float:
        return self._spans[0][0]

    @property
    def end_s(self) -> float:
        return self._spans[-1][1]

    def add(self, start_s: float, end_s: float) -> None:
        """A span that starts no earlier than the last, which it extends if the two touch."""
        if self._spans and start_s <= self.end_s:
            start_s, before_s = self._spans.pop()
            end_s = max(end_s, before_s)
        self._spans.append((start_s, end_s))

    def mark(self, speaking: NDArray[np.bool_], first: int, rate: int) -> None:
        """Add the runs of a flag per sample, from sample `first` on."""
        edges = first + np.flatnonzero(np.diff(speaking, prepend=False, append=False))
        for start_s, end_s in (edges / rate).reshape(-1, 2).tolist():
            self.add(start_s, end_s)

    def within(self, start_s: float, end_s: float) -> bool:
        """Whether they speak at some time between these."""
        return self.silent_s(end_s) < end_s - start_s

    def silent_s(self, time_s: float) -> float:
        """For how long they have been silent by then: 0 in a turn, and infinite before any."""
        begun = bisect(self._spans, (time_s, inf))
        return max(0.0, time_s - self._spans[begun - 1][1]) if begun else inf

    def spoken_by(self, times_s: ArrayLike) -> NDArray[np.float64]:
        """The seconds of speech before each of these times."""
        edges = np.array(self._spans)
        totals = np.cumsum([0, *np.diff(edges).ravel()]).repeat(2)[1:-1]
        return np.asarray(np.interp(np.asarray(times_s, float), edges.ravel(), totals))

    def shared_s(self, other: "Turns") -> float:
        """For how long both speak at once."""
        return float(np.diff(other.spoken_by(self._spans)).sum())
