"""What tracking hands out. None of it changes afterwards, so any thread may read it."""

from dataclasses import dataclass
from typing import Any

from streambss.dsp import Real

News = tuple[str, dict[str, Any]]  # an event's type and details


@dataclass(frozen=True, slots=True)
class Label:
    """Who is on a stream."""

    speaker: int | None = None
    seat: str | None = None
    azimuth_deg: float | None = None
    elevation_deg: float | None = None
    name: str | None = None

    def fields(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__slots__}


@dataclass(frozen=True, eq=False)
class Talker:
    key: int  # is new when they turn up somewhere else, for what was learnt then no longer holds
    stream: int | None
    label: Label
    place: Real
    home: Real
    spread: float
    hits: float
    activity: Real  # their share of each of the latest slots
    silent_s: float
    drift: float  # how far they have lately been from where they were seconds before
    roams: float  # the probability that they are walking about
    close: bool  # to a microphone of their own


@dataclass(frozen=True)
class Snapshot:
    slots: int  # that have passed
    talkers: tuple[Talker, ...]
    labels: tuple[Label, ...]  # by stream
    candidates: tuple[Talker, ...]  # sounds that may be voices, with too little proof for a filter
    merges: tuple[tuple[int, int], ...]  # keys that have gone since the last, and whose they were
    strangers: tuple[Label, ...]  # voices that have only just been heard, and have no filter
    spare: int | None  # the stream for sound that is nobody's yet
    next_speaker: int
    aperture_ms: float

    @property
    def seated(self) -> list[Talker]:
        return [talker for talker in self.talkers if talker.stream is not None]
