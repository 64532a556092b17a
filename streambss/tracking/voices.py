"""From turns to people, by place and by voice: a beam search over who said each turn.

The tracker's ids are places, joined by continuity. A place is usually its last talker's, but people
change seats, and one who walks turns up at several. The likeliest hypothesis is the best guess now,
and a turn is settled some turns later. A person is known by the number of their first turn.
"""

from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass, replace
from functools import cache
from math import inf

import numpy as np

from streambss.voices.prints import Model, Print

BEAM, BEAM_ODDS = 24, 14.0  # hypotheses, and by how much one may trail
LAG = 24  # turns, after which one is settled
REMEMBERED = 32  # people


@dataclass(frozen=True)
class Odds:
    """Natural logarithms, against a place's last talker speaking from it again."""

    leave: float = -3.0  # that someone has left their seat,
    arrive: float = -1.0  # and that one without a seat turns up at a given place
    take: float = -2.5  # that it is someone else's
    replace: float = -6.5  # that a newcomer speaks from where someone has before
    stray: float = -4.0  # that the tracker put someone's words at a place that is not theirs
    spoilt: float = -3.0  # that a print says nothing of the talker,
    spoilt_per_s: float = -1.0  # which is less likely the longer it is
    at_once: float = -12.0  # for each second in which someone is in two places,
    slack_s: float = 0.6  # beyond the silence around two turns


@dataclass(frozen=True)
class Turn:
    place: int | None  # None for a sound that has no id
    start_s: float
    end_s: float
    print: Print
    roams: float = 0.0  # the probability that the talker is walking about


@dataclass(frozen=True)
class Voice:
    print: Print
    place: int | None  # None once it has been taken
    seated: float  # the probability that they stay there
    start_s: float  # of their last turn
    end_s: float


@dataclass(frozen=True)
class Hypothesis:
    odds: float
    voices: dict[int, Voice]
    said: tuple[int | None, ...] = ()  # whose each of the unsettled turns is

    def at(self, place: int) -> int | None:
        return next((who for who, voice in self.voices.items() if voice.place == place), None)


class Voices:
    def __init__(self, model: Model, odds: Odds | None = None) -> None:
        self.turns = 0
        self._model, self._odds = model, odds or Odds()
        self._beam = [Hypothesis(0.0, {})]

    @property
    def best(self) -> Hypothesis:
        return self._beam[0]

    def possible(self, odds: float = inf) -> set[int]:
        """Everyone who exists in a hypothesis that trails by less than these odds."""
        return {who for h in self._beam if h.odds > self.best.odds - odds for who in h.voices}

    @property
    def margin(self) -> float:
        """The odds of the latest turn's best guess, against any other."""
        others = (h.odds for h in self._beam if h.said[-1] != self.best.said[-1])
        return self.best.odds - max(others, default=-inf)

    def who(self, turn: int) -> int | None:
        """The best guess at one of the last `LAG` turns and the one before."""
        said = self.best.said
        return said[turn - self.turns] if 0 < self.turns - turn <= len(said) else None

    def remember(self, voice: Voice) -> int:
        """Someone from an earlier run. Returns their number."""
        who, self.turns = self.turns, self.turns + 1
        self._beam = [
            replace(h, voices=h.voices | {who: voice}, said=(*h.said, who)) for h in self._beam
        ]
        return who

    def forget(self, gone: Container[int] = ()) -> None:
        """These, and those who have been silent longest beyond the number that is remembered."""
        for n, hypothesis in enumerate(self._beam):
            latest = sorted(hypothesis.voices.items(), key=lambda item: -item[1].end_s)[:REMEMBERED]
            kept = {who: voice for who, voice in latest if who not in gone}
            self._beam[n] = replace(hypothesis, voices=kept)

    def hear(self, turn: Turn, first: bool) -> None:
        """Turns come about in the order in which they end. This may be its place's `first`."""
        spoilt = self._odds.spoilt + self._odds.spoilt_per_s * turn.print.seconds

        @cache
        def sounds(voice: Print) -> float:
            return self._model.odds(turn.print, voice)

        options = [
            (hypothesis.odds + odds, hypothesis, who, moves, adds)
            for hypothesis in self._beam
            for odds, who, moves, adds in self._options(hypothesis, turn, first, sounds, spoilt)
        ]
        options.sort(key=lambda option: -option[0])
        beam: dict[object, Hypothesis] = {}  # the likeliest of each seating
        best, settled = options[0][0], options[0][1].said[-LAG:][:1]
        for odds, before, who, moves, adds in options:
            if len(beam) == BEAM or odds < best - BEAM_ODDS:
                break
            if len(before.said) < LAG or before.said[-LAG:][:1] == settled:
                voices = before.voices
                if moves and who is not None:
                    voices = _seated(voices, who, turn, adds)
                seating = who, frozenset((n, voice.place) for n, voice in voices.items())
                beam.setdefault(
                    seating, Hypothesis(odds - best, voices, (*before.said[-LAG:], who))
                )
        self._beam, self.turns = list(beam.values()), self.turns + 1

    def _options(
        self,
        before: Hypothesis,
        turn: Turn,
        first: bool,
        sounds: Callable[[Print], float],
        spoilt: float,
    ) -> Iterator[tuple[float, int | None, bool, bool]]:
        """The odds, whose turn it is, if that seats them here, and if it adds to their print."""
        odds, here = self._odds, None if turn.place is None else before.at(turn.place)
        take = 0.0 if here is None else odds.take * before.voices[here].seated
        if turn.place is None:
            yield 0.0, None, False, False
        else:
            yield take + odds.replace * (not first), self.turns, True, True
        for who, voice in before.voices.items():
            like = sounds(voice.print)
            if who == here:
                yield float(np.logaddexp(like, spoilt)), who, True, like > spoilt
                continue
            both_s = min(turn.end_s, voice.end_s) - max(turn.start_s, voice.start_s)
            like += odds.at_once * max(0.0, both_s - odds.slack_s)
            yield like + odds.stray, who, False, False
            if turn.place is not None:
                leave = odds.leave * voice.seated * (1 - turn.roams)
                yield like + odds.arrive + leave + take, who, True, True


def _seated(voices: dict[int, Voice], who: int, turn: Turn, adds: bool) -> dict[int, Voice]:
    own = turn.print
    if who in voices:
        own = voices[who].print + own if adds else voices[who].print
    others = {
        n: replace(voice, place=None, seated=0.0) if voice.place == turn.place else voice
        for n, voice in voices.items()
    }
    return others | {who: Voice(own, turn.place, 1 - turn.roams, turn.start_s, turn.end_s)}


def with_hindsight(turns: list[Turn], model: Model) -> list[int | None]:
    """Whose each turn of a whole recording is."""
    voices, used = Voices(model), set[int | None]()
    said: list[int | None] = []
    for turn in turns:
        voices.hear(turn, first=turn.place not in used)
        voices.forget()
        used.add(turn.place)
        said[voices.turns - len(voices.best.said) :] = voices.best.said
    return said
