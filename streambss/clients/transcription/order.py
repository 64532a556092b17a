"""Utterances come as they end, but are read in the order in which they began."""

import heapq
from collections.abc import Iterator
from itertools import count

from streambss.clients.transcription.clip import Line

LATEST_S = 23.0  # from an utterance's start to its arrival: the longest has 20 s


class Order:
    """Holds lines until nothing can come before them."""

    def __init__(self) -> None:
        self._held: list[tuple[float, int, Line]] = []
        self._numbers = count()

    def hold(self, lines: list[Line]) -> None:
        for line in lines:
            heapq.heappush(self._held, (line.start_s, next(self._numbers), line))

    def release(self, until_s: float = float("inf")) -> Iterator[Line]:
        while self._held and self._held[0][0] <= until_s:
            yield heapq.heappop(self._held)[2]
