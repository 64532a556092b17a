"""The odds that a sound is someone known, against its being a newcomer who could be anywhere."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from scipy import ndimage

from streambss.dsp import Real
from streambss.tracking.measure import SAME, SLOT_S
from streambss.tracking.person import HISTORY_SLOTS, Person
from streambss.tracking.place import Aperture
from streambss.tracking.priors import Priors

AT_ONCE_SLOTS, ACROSS_SLOTS = 5, 19  # within which two sounds, or two turns, are simultaneous
UNSURE_SLOTS = 15.0  # of speech, that anyone is taken to have had alone
CROSSTALK, SURPRISE = 0.55, 0.9  # a share of speech across others; nepers for each slot missed


@dataclass(frozen=True, order=True)
class Match:
    odds: float
    resettled: bool = False  # their home is somewhere else now
    rising: bool = False  # the odds may yet pass zero


class Identity:
    def __init__(self, priors: Priors, aperture: Aperture) -> None:
        self._priors, self._apart = priors, aperture.apart

    def roams(self, spread: float) -> float:
        """The probability that someone with this spread around their home is walking about."""
        return 1 / (1 + (self._priors.roaming**2 / (spread + 1e-9)) ** 3)

    def at(self, person: Person, place: Real, variance: float) -> float:
        """That a sound from there is theirs, without their having gone anywhere."""
        nearest = min(self._apart(person.home, place), self._apart(person.place, place))
        return _density(nearest, variance + self._reach(person)) - self._priors.newcomer_odds

    def duplicate(self, old: Person, new: Person) -> Match:
        """Two who were once told apart must come to share a home."""
        return Match(1 - self._apart(old.home, new.home) / SAME)

    def match(self, old: Person, new: Person, everyone: list[Person]) -> Match:
        """That a candidate is that person, by the likeliest way in which they could be."""
        priors = self._priors
        if self._apart(old.home, new.place) < priors.lean and self.roams(old.spread) < 0.5:
            return Match(math.inf)  # whatever it was before, the candidate's track is theirs now
        since = min(round(new.age_s / SLOT_S) + 1, HISTORY_SLOTS)
        beside = ndimage.maximum_filter1d(new.history[-since:], AT_ONCE_SLOTS)
        at_once = float(old.history[-since:] ** 2 @ beside**2)  # nobody is in two places
        stayed = _density(self._apart(old.home, new.home), self._reach(old))
        jumped, rising = self._jumped(old, new, everyone)
        rest = [person for person in everyone if person.tried and person not in (old, new)]
        if (
            jumped > -math.inf
        ):  # of two who jump at once, each is likelier the one that a turn makes
            pairs = ((a.place, b.place) for a in rest for b in rest if b.speaker is None)
            jumped += max(0, self._turned(old, new, pairs))
        moves = ((old.company[other], other.place) for other in rest if other in old.company)
        turned = priors.turn_odds + self._turned(old, new, moves)
        near, far = max(stayed, self._walked(old, new)), max(jumped, turned)
        return Match(max(near, far) - at_once - priors.newcomer_odds, far > near, rising)

    def _reach(self, person: Person) -> float:
        """The variance of where they speak from while they keep their seat."""
        return self._priors.lean**2 + min(person.spread, self._priors.lean**2)

    def _walked(self, old: Person, new: Person) -> float:
        priors = self._priors
        roams = self.roams(old.spread + min(old.spread, new.spread))
        variance = (priors.walk * (old.silent_s + priors.pause_s)) ** 2
        there = _density(self._apart(old.place, new.place), variance)
        return math.log(roams + 1e-9) + there - old.silent_s / priors.stay_s

    def _turned(self, old: Person, new: Person, others: Iterable[tuple[Real, Real]]) -> float:
        """A turn of the array moves everyone as far, and keeps them as far apart. `others` are
        where someone else may have been before it, and after."""
        priors, apart, best = self._priors, self._apart, -math.inf
        for before, after in others:
            turn, gap = apart(before, after), apart(before, old.place)
            if turn > priors.moved:
                misses = apart(old.place, new.place) - turn, apart(after, new.place) - gap
                best = max(best, _density(math.hypot(*misses), 2 * priors.lean**2))
        return best

    def _jumped(self, old: Person, new: Person, everyone: list[Person]) -> tuple[float, bool]:
        """Speech that stops in one place and starts in another is a change of turn, unless the
        talker is one who talks across the others, and they go on. Also whether the odds rise."""
        priors, gap_s = self._priors, old.silent_s - new.age_s
        if not -AT_ONCE_SLOTS * SLOT_S < gap_s < priors.jump_s or new.age_s > 2 * priors.jump_s:
            return -math.inf, False
        others = sum((p.history for p in everyone if p not in (old, new)), 0 * old.history)
        before = slice(HISTORY_SLOTS - round(old.silent_s / SLOT_S))
        near_old, near_others = ndimage.maximum_filter1d([old.history, others], ACROSS_SLOTS) > 0.4
        shares = (others[before], near_old[before]), (old.history, near_others)
        across = min(float(own @ near / (own.sum() + UNSURE_SLOTS)) for own, near in shares)
        missed = float(near_others[-max(1, round(new.age_s / SLOT_S) - ACROSS_SLOTS // 4) :].sum())
        rising = across > CROSSTALK and new.age_s < priors.jump_s
        return priors.jump_odds + SURPRISE * missed * across**3, rising


def _density(distance: float, variance: float) -> float:
    """The logarithm of a Gaussian on the circle, against the uniform density that it tends to."""
    if variance > 2:
        return 0.0
    return 0.5 * math.log(2 * math.pi / variance) - distance**2 / variance / 2
