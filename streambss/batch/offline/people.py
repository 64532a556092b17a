"""Who gets a stream, decided when the whole recording has been heard."""

from bisect import bisect
from collections.abc import Callable
from dataclasses import dataclass, field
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

    def direction(self, time_s: float) -> Direction:
        if not self.directions:
            return None, None
        return self.directions[max(0, bisect(self.directions, time_s, key=lambda d: d[0]) - 1)][1]


@dataclass(frozen=True, eq=False)
class Person:
    parts: tuple[Part, ...]
    turns: Turns
    proven: bool = True  # or else they were heard too little for an id

    @classmethod
    def of(cls, parts: list[Part], proven: bool = True) -> "Person":
        return cls(tuple(parts), Turns(span for part in parts for span in part.turns), proven)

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
            seated[n] = Person.of([*seated[n].parts, *guest.parts])
        else:
            left_out.append(guest)
    return sorted(seated, key=lambda person: (not person.proven, person.turns.start_s)), left_out
