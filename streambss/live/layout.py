"""Which of the filter's outputs carries what."""

from dataclasses import dataclass

UNUSED, RESTING, PAUSING, SPEAKING = range(4)  # a stream's talker, as the tracker last had it


@dataclass(frozen=True)
class Outlet:
    """A talker's stream, and how far the audio path should rely on their filter."""

    stream: int
    key: int  # of the `Talker`
    role: int = PAUSING
    hedge: float = 0.0  # how much of the rest of the microphone is added while it is unproven
    softness: float = 0.0  # how far the gate turns down what it leaves between syllables
    isolation: float = 0.0  # in dB: by which their own microphone hears them better than the rest
    lately: bool = False  # heard, so that under a louder voice they may be talking still


@dataclass(frozen=True)
class Layout:
    """Output n is stream n. Next comes the residual, which no known talker accounts for. While it
    holds speech it is added to the spare stream, so that a newcomer is heard at once. With
    playback the predicted echo follows, for the gate. Last is what the streams and the residual
    lack of the plain microphone, which is mostly late reverberation."""

    streams: int
    echo: bool
    outlets: tuple[Outlet, ...] = ()
    spare: int | None = 0
    microphones: tuple[int, ...] = ()  # in use

    @property
    def signals(self) -> int:
        return self.streams + self.echo + 2

    @property
    def empty(self) -> bool:
        """Whether the residual is just the first of several microphones, as nobody is known."""
        return not self.outlets and not self.echo and len(self.microphones) > 1

    def alone(self, stream: int | None) -> bool:
        """Whether the talkers of all other streams rest."""
        return all(outlet.role == RESTING for outlet in self.outlets if outlet.stream != stream)

    @property
    def residual(self) -> int:
        return self.streams
