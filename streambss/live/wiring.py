"""What each input channel is, checked against the engine's limits."""

from dataclasses import dataclass, replace

from streambss.audio.loopback import LEAST_MICROPHONES, LoopbackSearch
from streambss.config import ArrayConfig
from streambss.errors import InputError

MICROPHONES = range(2, 17)
MOST_PLAYBACK = 2
RATES = range(8000, 96001)
USUAL_SPEAKERS = 4
LIGHT_MICROPHONES = 4


@dataclass(frozen=True)
class Wiring:
    rate: int  # that the engine works at
    microphones: list[int]
    playback: list[int]
    streams: int
    array: ArrayConfig
    light: bool = False
    unused: tuple[int, ...] = ()  # the microphones that `light` leaves out

    @classmethod
    def of(cls, channels: int, rate: int, speakers: int | None, array: ArrayConfig) -> "Wiring":
        if rate not in RATES:
            raise InputError(f"the sample rate is {rate} Hz; resample to between 8000 and 96000 Hz")
        playback, microphones = array.playback_channels, array.microphone_channels
        if microphones is None:
            microphones = [channel for channel in range(channels) if channel not in playback]
        for channel in (named := microphones + playback):
            if channel >= channels:
                raise InputError(
                    f"`array` names channel {channel}, but the input has"
                    f" {_count(channels, 'channel')}, counted from 0; correct the list"
                )
            if named.count(channel) > 1:
                raise InputError(f"`array` names channel {channel} twice; list each channel once")
        mics = len(microphones)
        if mics not in MICROPHONES:
            advice = "use a microphone array" if mics < 2 else "set array.microphone_channels"
            raise InputError(
                f"the input has {_count(mics, 'microphone channel')}, and separation needs 2 to 16;"
                f" {advice}"
            )
        if len(playback) > MOST_PLAYBACK:
            raise InputError(f"array.playback_channels lists {len(playback)}; keep 2 at most")
        if array.positions_m is not None and len(array.positions_m) != mics:
            raise InputError(
                f"array.positions_m has {_count(len(array.positions_m), 'position')} for"
                f" {mics} microphones; give one [x, y, z] for each"
            )
        if array.seats and array.positions_m is None:
            raise InputError("array.seats needs directions; give array.positions_m as well")
        streams = speakers or min(max(USUAL_SPEAKERS, len(array.seats) + 1), mics)
        if len(array.seats) > streams:
            raise InputError(
                f"array.seats names {len(array.seats)} seats for {_count(streams, 'stream')};"
                " remove a seat or raise separation.speakers"
            )
        return cls(8000 if rate == 8000 else 16000, microphones, playback, streams, array)

    def lightened(self) -> "Wiring":
        """For the `light` profile: a few microphones, spread evenly over the list."""
        mics, positions = len(self.microphones), self.array.positions_m
        count = min(mics, max(LIGHT_MICROPHONES, self.streams))
        kept = [n * mics // count for n in range(count)]
        array = self.array.model_copy(
            update={"positions_m": positions and [positions[n] for n in kept]}
        )
        microphones = [self.microphones[n] for n in kept]
        unused = tuple(channel for channel in self.microphones if channel not in microphones)
        return replace(self, microphones=microphones, array=array, light=True, unused=unused)

    @property
    def by_masks(self) -> bool:
        """No linear filter parts more talkers than it has microphones."""
        return self.streams > len(self.microphones)

    @property
    def channels(self) -> list[int]:
        """The input channels that the engine uses, in its own order."""
        return self.microphones + self.playback

    @property
    def rotations(self) -> range:
        return range(len(self.channels) + len(self.unused))

    def rotated(self, by: int, channels: list[int] | None = None) -> list[int]:
        """Where those channels, or the engine's, are found if a driver has moved all of the
        array's on by so many."""
        order = sorted([*self.channels, *self.unused])
        return [order[(order.index(c) + by) % len(order)] for c in channels or self.channels]

    def loopback_search(self, channels: int, rate: int) -> LoopbackSearch | None:
        """If this is an array whose loopbacks would show a rotation: it fills the input."""
        microphones = [*self.microphones, *self.unused]
        if (
            not self.playback
            or len(self.rotations) < channels
            or len(microphones) < LEAST_MICROPHONES
        ):
            return None
        return LoopbackSearch([self.rotated(by, microphones) for by in self.rotations], rate)


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
