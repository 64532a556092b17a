"""Who has which stream and which id."""

from typing import Any, Protocol

from streambss.live.layout import Layout
from streambss.live.output import Label
from streambss.live.talkers.census import Place
from streambss.live.talkers.moves import find_mover
from streambss.live.talkers.seats import seat_at
from streambss.live.talkers.talker import STEP_S, YOUNG_S, Talker
from streambss.live.update import News
from streambss.live.wiring import Wiring

PROVEN_S = 0.7  # of speech, and a newcomer's trial ends with a speaker id
TRIAL_S = 8.0  # of silence, and it ends without
SAME_PLACE = 0.8  # the likeness of two places that are one
DOUBLE, CHECK_STEPS = 0.9, 16  # the same for two who have both joined, looked at so often
SPORADIC, RELATED_PLACE = 0.3, 0.25  # heard this seldom, a place this like another is its shadow
YIELD_AFTER_S = 2.0  # of silence, before a stream can be taken away
REMEMBERED = 4  # talkers beyond those who have a stream
LONGEST_ABSENCE_S, ABSENCE_KEPT = 60.0, 0.75  # at each step of speech; one stray step is no return


class Register(Protocol):
    """Of the places: a `Census`, or what stands in for it."""

    @property
    def places(self) -> list[Any]: ...

    def likeness(self, place: Place, lately: bool = False) -> dict[Place, float]: ...


class Roster:
    def __init__(self, census: Register, wiring: Wiring) -> None:
        self.talkers: list[Talker] = []
        self.news: list[News] = []
        self.next_speaker = 0
        self._census, self._wiring, self._streams = census, wiring, wiring.streams
        self._preferred = len(wiring.array.seats) % self._streams  # the stream for a first talker

    @property
    def seated(self) -> list[Talker]:
        return [talker for talker in self.talkers if talker.stream is not None]

    @property
    def speaking(self) -> list[Talker]:
        return [talker for talker in self.seated if talker.heard(2).any()]

    @property
    def layout(self) -> Layout:
        taken = tuple(t.stream for t in self.talkers if t.stream is not None)
        seats = len(self._wiring.array.seats)
        order = [*range(seats, self._streams), *range(seats), self._streams]  # named seats last
        free = next(stream for stream in order if stream not in taken)
        young = tuple(s for s, t in zip(taken, self.seated, strict=True) if t.speech_s < YOUNG_S)
        return Layout(
            self._streams,
            bool(self._wiring.playback),
            taken,
            free if taken else self._preferred,
            young,
        )

    @property
    def labels(self) -> tuple[Label, ...]:
        holders = {talker.stream: self._label(talker) for talker in self.seated}
        return tuple(holders.get(stream, Label()) for stream in range(self._streams))

    def succeed(self, old: "Roster") -> None:
        """Go on counting ids from another roster, and keep a newcomer on its free stream."""
        self._preferred, self.next_speaker = old.layout.remainder % self._streams, old.next_speaker

    def take_over(self, old: "Roster") -> None:
        """Those who joined unannounced, while that roster was in charge, join with new ids."""
        self.news, self.next_speaker = [], old.next_speaker
        for talker in self.talkers:
            joined, talker.speaker = talker.joined, None
            if joined:
                self._join(talker)

    def announce(self) -> None:
        """Those who were restored, or dismissed, join."""
        for talker in self.seated:
            if talker.speaker is not None and not talker.joined:
                self._join(talker)

    def dismiss(self, reason: str) -> list[News]:
        """Everyone leaves, for another roster is taking over. Returns all news not yet sent."""
        for talker in self.seated:
            if talker.joined:
                self._tell("left", talker, reason=reason)
            talker.joined = False
        news, self.news = self.news, []
        return news

    def admit(self, place: Place) -> None:
        talker = Talker(place)
        talker.speech_s = float(talker.heard(8)[:-1].sum()) * STEP_S
        self.talkers.append(talker)
        waiting = [t for t in self.talkers if t.stream is None]
        if len(waiting) > REMEMBERED:
            self._forget(max(waiting, key=lambda t: t.silent_s))

    def advance(self) -> None:
        for talker in self.talkers:
            speaking = bool(talker.heard(1)[0])
            talker.age_s += STEP_S
            talker.speech_s += STEP_S * speaking
            talker.silent_s = 0.0 if speaking else talker.silent_s + STEP_S
        self._note_absences()
        for talker in list(self.talkers):
            if talker not in self.talkers:
                continue
            if talker.joined:
                self._check(talker)
            elif talker.silent_s > TRIAL_S and talker.speaker is None:
                self._forget(talker)
            elif not talker.silent_s:
                self._try(talker)

    def _note_absences(self) -> None:
        """The latest two to speak are never absent: either may be listening to the other."""
        by_silence = sorted(self.talkers, key=lambda t: t.silent_s)
        for rank, talker in enumerate(by_silence):
            if not talker.silent_s:
                talker.absent_s = min(talker.absent_s, LONGEST_ABSENCE_S) * ABSENCE_KEPT
            elif rank >= 2 and not by_silence[0].silent_s:
                talker.absent_s += STEP_S

    def _check(self, talker: Talker) -> None:
        """A fault can found a second place for one talker, who is then split over two streams."""
        joined = [t for t in self.seated if t.joined and t is not talker]
        if not joined or talker.silent_s or round(talker.speech_s / STEP_S) % CHECK_STEPS:
            return
        likeness = self._census.likeness(talker.place)
        if likeness[(other := max(joined, key=lambda t: likeness[t.place])).place] > DOUBLE:
            double = max(talker, other, key=lambda t: t.speaker or 0)
            self._unseat(double, "duplicate")
            self._forget(double)

    def _try(self, talker: Talker) -> None:
        """Someone who is speaking and has not joined: a double, a mover or a newcomer."""
        likeness = self._census.likeness(talker.place)
        proven, seat = talker.speech_s >= PROVEN_S, seat_at(talker.direction[0], self._wiring)
        sporadic = talker.speech_s < SPORADIC * talker.age_s
        same = RELATED_PLACE if sporadic else SAME_PLACE
        if talker.speaker is None and max(likeness.values(), default=0) > same:
            self._forget(talker)
            return
        if proven and talker.speaker is None and seat is None:
            likeness = self._census.likeness(talker.place, lately=True)
            joined = [t for t in self.seated if t.joined]
            mover, settled = find_mover(talker, {t: likeness[t.place] for t in joined})
            if mover:
                self._move(mover, talker)
            if mover or not settled:
                return
        if seat is not None and talker.stream != seat:
            holder = next((t for t in self.seated if t.stream == seat), None)
            if holder and proven and (holder.silent_s or not self._label(holder).seat):
                self._unseat(holder, "displaced")
            if not holder or holder.stream is None:
                talker.stream = seat
        if talker.stream is None and proven and self.layout.remainder == self._streams:
            absent = max(self.seated, key=lambda t: (not t.joined, t.silent_s))
            if absent.silent_s >= YIELD_AFTER_S:
                self._unseat(absent, "displaced")
        if talker.stream is None and self.layout.remainder < self._streams:
            talker.stream = self.layout.remainder
        if talker.stream is not None and proven:
            self._join(talker)

    def _move(self, old: Talker, new: Talker) -> None:
        new.stream, new.speaker, new.joined, new.moved = old.stream, old.speaker, True, True
        self._forget(old)
        self._tell("moved", new)

    def _join(self, talker: Talker) -> None:
        if talker.speaker is None:
            talker.speaker, self.next_speaker = self.next_speaker, self.next_speaker + 1
        talker.joined = True
        self._tell("joined", talker)

    def _unseat(self, talker: Talker, reason: str) -> None:
        if talker.joined:
            self._tell("left", talker, reason=reason)
        talker.stream, talker.joined, talker.speech_s = None, False, 0.0

    def _forget(self, talker: Talker) -> None:
        talker.stream = None
        self.talkers.remove(talker)
        self._census.places.remove(talker.place)

    def _label(self, talker: Talker) -> Label:
        if not talker.joined:
            return Label()
        seat = seat_at(talker.direction[0], self._wiring)
        at_home = seat is not None and seat == talker.stream
        name = list(self._wiring.array.seats)[seat or 0] if at_home else None
        return Label(talker.speaker, name, *talker.direction)

    def _tell(self, news: str, talker: Talker, **details: object) -> None:
        self.news.append(
            (news, {"stream": talker.stream, **self._label(talker).fields(), **details})
        )
