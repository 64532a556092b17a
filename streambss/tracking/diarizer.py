"""The chain from samples to snapshots: who speaks when, from where, and on which stream."""

import numpy as np

from streambss.config import ArrayConfig
from streambss.dsp import Real
from streambss.models.direction import Geometry
from streambss.tracking.measure import Measurement, Measurer
from streambss.tracking.people import People
from streambss.tracking.person import Person
from streambss.tracking.place import Aperture
from streambss.tracking.priors import Priors
from streambss.tracking.snapshot import News, Snapshot, Talker
from streambss.tracking.streams import Streams
from streambss.tracking.tracker import Tracker

FRESH_S, AHEAD_SLOTS = 0.3, 5  # a direction that is this fresh is carried on to when it is used


class Diarizer:
    def __init__(
        self, mics: int, rate: int, streams: int, array: ArrayConfig, priors: Priors | None = None
    ) -> None:
        self._mics, self._rate, self._positions = mics, rate, array.positions_m
        self._priors, self.aperture = priors or Priors(), Aperture()
        self.people = People(self._priors, self.aperture)
        self.streams = Streams(streams, array.seats, self._priors, self.aperture)
        self._geometries: dict[bytes, Geometry] = {}  # by the microphones that are known
        self.use(list(range(mics)))

    @property
    def history(self) -> int:
        """The samples that `hear` needs before its slots."""
        return self._measurer.history

    def use(self, microphones: list[int]) -> None:
        """Listen afresh, with these. The people stay."""
        self._measurer = Measurer(microphones, self._mics, self._rate, self.aperture)
        self._tracker, self._spatial = Tracker(self._priors, self.aperture), len(microphones) > 1

    def hear(self, signals: Real, echo: Real | None = None) -> None:
        """Whole slots of the microphones in use."""
        expected = [track.place for track in self._tracker.tracks if track.hits > 0.5]
        expected += [person.place for person in self.people.everyone]
        for measurements in self._measurer.measure(signals, expected, echo):
            self._advance(measurements)

    def wait(self, slots: int) -> None:
        """So many slots pass unheard."""
        for _ in range(slots):
            self._advance([])

    def remember(self, person: Person, stream: int | None) -> None:
        """Someone from an earlier run, who has not spoken in this one."""
        person.tried, person.silent_s = True, max(person.silent_s, self._priors.yield_s)
        self.people.everyone.append(person)
        if stream is not None and stream < len(self.streams.holders):
            self.streams.holders[stream] = person

    def snapshot(self) -> tuple[Snapshot, list[News]]:
        """How things stand, and what has happened since the last."""
        people, streams = self.people, self.streams
        strangers = [
            p for p in people.candidates if not p.tried and p.voicing > 0 and p.silent_s < FRESH_S
        ]
        for person in people.talkers + strangers if self._positions else ():
            self._locate(person)
        if self._spatial:
            streams.advance(people)
        else:
            streams.dismiss("one_microphone")
        news, streams.news = streams.news, []
        talkers = tuple(map(self.talker, people.talkers))
        rest = streams.spare(people), people.next_speaker, self.aperture.size_ms
        return Snapshot(
            talkers, streams.labels(), tuple(map(streams.label, strangers)), *rest
        ), news

    def talker(self, person: Person) -> Talker:
        return Talker(
            key=person.key,
            stream=self.streams.stream(person),
            label=self.streams.label(person),
            place=person.place,
            home=person.home,
            spread=person.spread,
            hits=person.hits,
            activity=person.history.copy(),
            silent_s=person.silent_s,
            drift=person.drift,
            roams=self.people.roams(person),
            close=self.aperture.close(person.place),
        )

    def _advance(self, measurements: list[Measurement]) -> None:
        self._tracker.advance(measurements)
        self.people.advance(self._tracker.tracks)

    def _locate(self, person: Person) -> None:
        known = np.isfinite(person.place[0])
        if (key := known.tobytes()) not in self._geometries:
            self._geometries[key] = Geometry(np.array(self._positions)[known])
        delays = person.place[0] + person.velocity[0] * AHEAD_SLOTS * (person.silent_s < FRESH_S)
        person.direction = self._geometries[key].direction(delays[known])
