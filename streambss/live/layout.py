"""Which of the filter's outputs carries what."""

from dataclasses import dataclass
from functools import cached_property


@dataclass(frozen=True)
class Layout:
    """Output n is stream n. The remainder, which no known talker accounts for, goes to a free
    stream, so that a newcomer is heard at once; if none is free, to one more output that only
    the gate sees. With playback, the predicted echo comes next, also for the gate.

    The last output is the hedge. The gate does not see it: it is added to the first talker's
    stream, which it draws towards the plain microphone while their filter is unproven.
    """

    streams: int
    echo: bool
    talkers: tuple[int, ...] = ()  # their streams
    remainder: int = 0
    young: tuple[int, ...] = ()  # the streams of talkers who have not been heard for long

    @property
    def signals(self) -> int:
        return self.streams + self.echo + 2

    @property
    def used(self) -> set[int]:
        return {*self.talkers, self.remainder}

    @cached_property
    def hedged(self) -> int:
        """The stream that the hedge is added to, or -1."""
        return self.talkers[0] if self.talkers else -1
