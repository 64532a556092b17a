"""Who gets a stream, decided when the whole recording has been heard."""

from bisect import bisect
from collections.abc import Callable
from dataclasses import dataclass, field
from math import inf
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from streambss.batch.offline.windows import Window
from streambss.batch.turns import Turns
from streambss.dsp import Real
from streambss.models.direction import Direction

AT_ONCE = 0.3  # of the lesser's speech: two who overlap more cannot share a stream


@dataclass(eq=False)
class Part:
    """One signal that a method follows from window to window. A person may have several."""

    turns: Turns = field(default_factory=Turns)
    directions: list[tuple[float, Direction]] = field(default_factory=list)  # each from a time on
    whole: "Part | None" = None  # of which this is only the span
    span_s: tuple[float, float] = (-inf, inf)

    def during(self, start_s: float, end_s: float) -> "Part":
        spans = ((max(start, start_s), min(end, end_s)) for start, end in self.turns)
        turns = Turns((start, end) for start, end in spans if start < end)
        return Part(turns, self.directions, self, (start_s, end_s))

    def direction(self, time_s: float) -> Direction:
        if not self.directions:
            return None, None
        return self.directions[max(0, bisect(self.directions, time_s, key=lambda d: d[0]) - 1)][1]


@dataclass(frozen=True, eq=False)
class Person:
    parts: tuple[Part, ...]
    turns: Turns
    proven: bool = True  # or else they were heard too little for an id
    name: str | None = None

    @classmethod
    def of(cls, parts: list[Part], proven: bool = True, name: str | None = None) -> "Person":
        return cls(tuple(parts), Turns(span for p in parts for span in p.turns), proven, name)

    @property
    def last_direction(self) -> Direction:
        last = max(self.parts, key=lambda part: part.turns.end_s)
        return last.direction(last.turns.end_s)


@dataclass(frozen=True)
class Heard:
    """What a method makes of a window: (parts, samples), at least as far as it answers for."""

    parts: list[Part]
    audio: Real
    speaking: NDArray[np.bool_]


class Listener(Protocol):
    def hear(self, window: Window, advance: Callable[[float], None]) -> Heard:
        """`advance` may be told of shares of the work."""

    def people(self) -> list[Person]:
        """Everyone who spoke in the windows so far."""


def with_streams(people: list[Person], most: int) -> tuple[list[Person], list[Person]]:
    """Those who get a stream, in the order in which they first speak, and those left out.

    Beyond `most`, the less talkative share the stream of whomever they talk over least.
    """
    people = sorted(people, key=lambda person: (not person.proven, -person.turns.seconds))
    seated, left_out = people[:most], []
    for guest in people[most:]:
        shared_s, n = min((guest.turns.shared_s(host.turns), n) for n, host in enumerate(seated))
        if shared_s < AT_ONCE * guest.turns.seconds:
            name = None if guest.proven else seated[n].name  # a shared stream is nobody's
            seated[n] = Person.of([*seated[n].parts, *guest.parts], name=name)
        else:
            left_out.append(guest)
    return sorted(seated, key=lambda person: (not person.proven, person.turns.start_s)), left_out
