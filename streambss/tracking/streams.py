"""From people to streams, named seats and events. People may outnumber the streams."""

from collections.abc import Mapping

from streambss.dsp import Real
from streambss.tracking.people import People
from streambss.tracking.person import Person
from streambss.tracking.place import Aperture
from streambss.tracking.priors import Priors
from streambss.tracking.snapshot import Label, News

WANTING_S = 0.4  # since someone was last heard, for them to want a stream


def seat_at(azimuth_deg: float | None, seats: Mapping[str, float], width_deg: float) -> int | None:
    """The number of the nearest seat, which is also its stream's, if one is near."""
    if azimuth_deg is None or not seats:
        return None
    offsets = [abs((azimuth_deg - seat + 180) % 360 - 180) for seat in seats.values()]
    return offsets.index(min(offsets)) if min(offsets) <= width_deg else None


class Streams:
    """Nobody loses or changes a stream until they have been silent for a while."""

    def __init__(
        self, count: int, seats: Mapping[str, float], priors: Priors, aperture: Aperture
    ) -> None:
        self.holders: list[Person | None] = [None] * count
        self.news: list[News] = []
        self._seats, self._priors, self._apart = seats, priors, aperture.apart
        self._order = [*range(len(seats), count), *range(len(seats))]  # named seats last
        self._joined: dict[Person, Real] = {}  # and the place that was last announced

    def stream(self, person: Person) -> int | None:
        return self.holders.index(person) if person in self.holders else None

    def label(self, person: Person) -> Label:
        seat = self._seat(person)
        name = None if seat is None else list(self._seats)[seat]
        return Label(person.speaker, name, *person.direction)

    def labels(self) -> tuple[Label, ...]:
        return tuple(self.label(p) if p and p in self._joined else Label() for p in self.holders)

    def spare(self, people: People) -> int | None:
        """Sound from a new place is likeliest a walker's, or the reverberation that their beam
        leaves out. Or else it needs a stream of its own."""
        for stream, person in enumerate(self.holders):
            if person and people.roams(person) > 0.5:
                return stream if person.silent_s > WANTING_S else None
        return self._cheapest()

    def dismiss(self, reason: str) -> None:
        """Everyone leaves, but keeps their stream for when they are announced again."""
        for person in self._joined:
            self._tell("left", person, reason=reason)
        self._joined = {}

    def advance(self, people: People) -> None:
        talkers = people.talkers
        for stream, holder in enumerate(self.holders):
            if holder and holder not in talkers:
                self._release(stream, "duplicate" if holder.merged else "displaced")
        for person in talkers:
            own, seat = self.stream(person), self._seat(person)
            settled = person.silent_s >= self._priors.yield_s or person not in self._joined
            if own is None and person.silent_s < WANTING_S:
                self._give(seat if self._may_sit(seat) else self._cheapest(), person)
            elif own not in (None, seat) and settled and people.roams(person) < 0.5:
                self._give(seat if self._may_sit(seat) else None, person)
        for person in filter(None, self.holders):
            if person.speaker is not None:
                self._announce(person)

    def _seat(self, person: Person) -> int | None:
        return seat_at(person.direction[0], self._seats, self._priors.seat_deg)

    def _yields(self, stream: int) -> bool:
        holder = self.holders[stream]
        return holder is None or holder.silent_s >= self._priors.yield_s

    def _may_sit(self, seat: int | None) -> bool:
        """Of two in one seat, the first keeps its stream."""
        if seat is None or not self._yields(seat):
            return False
        holder = self.holders[seat]
        return holder is None or self._seat(holder) != seat

    def _cheapest(self) -> int | None:
        """A free stream, or a candidate's, or that of whoever has been silent longest."""

        def cheapness(stream: int) -> tuple[bool, bool, float]:
            holder = self.holders[stream]
            return (False, holder.speaker is None, holder.silent_s) if holder else (True, True, 0)

        return max(filter(self._yields, self._order), key=cheapness, default=None)

    def _give(self, stream: int | None, person: Person) -> None:
        if stream is not None:
            for taken in (self.stream(person), stream):
                if taken is not None:
                    self._release(taken, "displaced")
            self.holders[stream] = person

    def _release(self, stream: int, reason: str) -> None:
        if (holder := self.holders[stream]) and self._joined.pop(holder, None) is not None:
            self._tell("left", holder, reason=reason)
        self.holders[stream] = None

    def _announce(self, person: Person) -> None:
        before = self._joined.get(person)
        if before is None or self._has_moved(person, before):
            self._joined[person] = person.place
            self._tell("joined" if before is None else "moved", person)

    def _has_moved(self, person: Person, before: Real) -> bool:
        """For longer than a stray measurement lasts."""
        far = self._apart(before, person.place) > self._priors.moved
        return far and self._apart(before, person.trail) > 2 * self._priors.lean

    def _tell(self, news: str, person: Person, **details: object) -> None:
        fields = self.label(person).fields()
        self.news.append((news, {"stream": self.stream(person), **fields, **details}))
