"""The chain from samples to snapshots: who speaks when, from where, and on which stream."""

import numpy as np

from streambss.config import ArrayConfig
from streambss.dsp import Real
from streambss.dsp.levels import Levels
from streambss.models.direction import Direction, Geometry
from streambss.tracking.measure import SLOT_MS, SLOT_S, Measurement, Measurer
from streambss.tracking.people import People
from streambss.tracking.person import Person
from streambss.tracking.place import Aperture
from streambss.tracking.priors import Priors
from streambss.tracking.snapshot import News, Snapshot, Talker
from streambss.tracking.streams import Streams
from streambss.tracking.tracker import Tracker

FRESH_S, AHEAD_SLOTS = 0.3, 5  # a direction that is this fresh is carried on to when it is used
ABOVE_FLOOR = 4.0


class Diarizer:
    def __init__(
        self, mics: int, rate: int, streams: int, array: ArrayConfig, priors: Priors | None = None
    ) -> None:
        self._mics, self._rate, self._positions = mics, rate, array.positions_m
        self._priors, self.aperture = priors or Priors(), Aperture()
        self.people = People(self._priors, self.aperture)
        self.streams = Streams(streams, array.seats, self._priors, self.aperture)
        self._geometries: dict[bytes, Geometry] = {}  # by the microphones that are known
        self._slots = 0
        self._known: list[Person] = []  # at the last snapshot
        self.use(list(range(mics)))

    @property
    def history(self) -> int:
        """The samples that `hear` needs before its slots."""
        return self._measurer.history

    def use(self, microphones: list[int]) -> None:
        """Listen afresh, with these. The people stay."""
        self._measurer = Measurer(microphones, self._mics, self._rate, self.aperture)
        self._tracker, self._spatial = Tracker(self._priors, self.aperture), len(microphones) > 1
        place = np.full((2, self._mics), np.nan, np.float32)
        self._anyone, self._levels = Person(place, place), Levels(1, SLOT_S)

    def hear(self, signals: Real, echo: Real | None = None) -> None:
        """Whole slots of the microphones in use."""
        if not self._spatial:
            return self._hear_alone(signals[0, self.history :])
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
        voices = [person for person in people.candidates if not person.tried and person.voicing > 0]
        strangers = [person for person in voices if person.silent_s < FRESH_S]
        voices += [self._anyone] * (not self._spatial)
        for person in people.talkers + strangers if self._positions else ():
            self._locate(person)
        if self._spatial:
            streams.advance(people)
        else:
            streams.dismiss("one_microphone")
        news, streams.news = streams.news, []
        talkers = tuple(map(self.talker, people.talkers))
        merges = tuple((p.key, p.merged.key) for p in self._known if p.merged)
        self._known = list(people.everyone)
        return Snapshot(
            slots=self._slots,
            talkers=talkers,
            labels=streams.labels(),
            candidates=tuple(map(self.talker, voices)),
            merges=tuple((gone, kept) for gone, kept in merges if gone != kept),
            strangers=tuple(map(streams.label, strangers)),
            spare=streams.spare(people),
            next_speaker=people.next_speaker,
            aperture_ms=self.aperture.size_ms,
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

    def direction(self, delays: Real) -> Direction:
        """Of a place's delays. The array's geometry must be known."""
        known = np.isfinite(delays)
        if (key := known.tobytes()) not in self._geometries:
            self._geometries[key] = Geometry(np.array(self._positions)[known])
        return self._geometries[key].direction(delays[known])

    def _hear_alone(self, signal: Real) -> None:
        """One microphone tells nobody apart, so all that rises over its noise is one candidate."""
        slots = np.diff(signal.reshape(-1, self._rate * SLOT_MS // 1000))
        power = np.square(slots).mean(axis=1, keepdims=True)
        for speech in power > ABOVE_FLOOR * self._levels.follow(power)[0]:
            self._advance([])
            self._anyone.wait(self._priors)
            self._anyone.history[-1] = speech[0]

    def _advance(self, measurements: list[Measurement]) -> None:
        self._slots += 1
        self._tracker.advance(measurements)
        self.people.advance(self._tracker.tracks)

    def _locate(self, person: Person) -> None:
        ahead = AHEAD_SLOTS * (person.silent_s < FRESH_S)
        person.direction = self.direction(person.place[0] + person.velocity[0] * ahead)
