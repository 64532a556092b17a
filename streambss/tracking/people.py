"""From tracks to people, who have the speaker ids.

A track belongs to whoever is likeliest at its place, or founds a candidate. A candidate is a
reflection, a noise, someone known who has moved, or a newcomer, and evidence says which.
"""

import itertools
import math
from dataclasses import dataclass, field

import numpy as np
from scipy import ndimage

from streambss.dsp import Real
from streambss.models.direction import Direction
from streambss.tracking.measure import SLOT_S
from streambss.tracking.place import Aperture, moved
from streambss.tracking.priors import Priors
from streambss.tracking.tracker import Track

HISTORY_SLOTS = 256  # 12 s
NEAR_SLOTS = 15  # speech within these of each other is at the same time
LEAST_VOICING = -20.0


@dataclass(eq=False)
class Person:
    place: Real  # where they last were
    home: Real  # and where they mostly are
    speaker: int | None = None  # None for a candidate
    spread: float = 0.0  # the mean square of their distance from home
    trail: Real | None = None
    drift: float = 0.0
    hits: float = 0.0
    proof: float = 0.0  # hits beyond what strays would get
    voicing: float = 0.0
    age_s: float = 0.0
    silent_s: float = 0.0
    tried: bool = False  # a candidate with evidence enough for a filter
    key: int = field(default_factory=itertools.count().__next__)  # see `Talker`
    merged: bool = False  # into someone else
    direction: Direction = None, None
    rival: "Person | None" = None  # from whom they were told apart, and so are not
    company: dict["Person", Real] = field(default_factory=dict)  # as placed when they last spoke
    history: Real = field(default_factory=lambda: np.zeros(HISTORY_SLOTS, np.float32))


class People:
    def __init__(self, priors: Priors, aperture: Aperture) -> None:
        self.everyone: list[Person] = []
        self.next_speaker = 0
        self._priors, self._apart = priors, aperture.apart
        self._owners: dict[Track, Person] = {}
        self._contests: dict[tuple[Track, Track], float] = {}  # the elder's hits when both began

    @property
    def talkers(self) -> list[Person]:
        return [person for person in self.everyone if person.tried]

    @property
    def candidates(self) -> list[Person]:
        return [person for person in self.everyone if person.speaker is None]

    def roams(self, person: Person) -> float:
        """The probability that they are walking about."""
        return self._roams(person.spread)

    def _roams(self, spread: float) -> float:
        return 1 / (1 + (self._priors.roaming**2 / (spread + 1e-9)) ** 3)

    def advance(self, tracks: list[Track]) -> None:
        """By one slot."""
        self._owners = {track: self._owners[track] for track in tracks if track in self._owners}
        for track in tracks:
            if track not in self._owners and track.hits >= self._priors.heard_hits:
                self._adopt(track)
        self._part()
        for person in self.everyone:
            person.history[:-1], person.history[-1] = person.history[1:], 0
            person.age_s, person.silent_s = person.age_s + SLOT_S, person.silent_s + SLOT_S
        heard = [(track, person) for track, person in self._owners.items() if track.share]
        for track, person in heard:
            self._hear(person, track)
        for person in dict.fromkeys(person for track, person in heard if track.hit > 0.1):
            if person in self.everyone:
                self._judge(person)
        self._forget()

    def _adopt(self, track: Track) -> None:
        priors, variance = self._priors, track.variances[0] + self._priors.lean**2
        odds = {
            p: _density(self._nearest(p, track.place), variance) - priors.newcomer_odds
            for p in self.everyone
        }
        if max(odds.values(), default=0) > 0:
            person = max(odds, key=lambda p: odds[p] + 3 * p.tried * (odds[p] > 0))
        else:
            self.everyone.append(person := Person(track.place, track.place))
        person.proof += track.hits - track.hit
        self._contests |= {(t, track): t.hits for t, p in self._owners.items() if p is person}
        self._owners[track] = person

    def _nearest(self, person: Person, place: Real) -> float:
        return min(self._apart(person.home, place), self._apart(person.place, place))

    def _part(self) -> None:
        """Nobody is in two places at once: two tracks that go on side by side are two people."""
        for (elder, younger), before in list(self._contests.items()):
            person = self._owners.get(elder)
            if person is None or person is not self._owners.get(younger):
                del self._contests[elder, younger]
            elif min(elder.hits - before, younger.hits) > self._priors.rival_hits:
                stays, goes = sorted(
                    (elder, younger), key=lambda t: self._apart(t.place, person.home)
                )
                person.place = stays.place
                self._owners[goes] = Person(goes.place, goes.place, rival=person)
                self.everyone.append(self._owners[goes])

    def _hear(self, person: Person, track: Track) -> None:
        priors = self._priors
        person.history[-1] += track.share
        person.hits += track.hit
        person.proof += track.hit
        person.voicing = max(person.voicing + track.voicing, LEAST_VOICING)
        person.silent_s = min(person.silent_s, track.silent_s)
        person.place = moved(person.place, track.place, min(2 * track.hit, 1))
        share = track.hit / min(person.hits, priors.home_hits)
        person.home = moved(person.home, track.place, share)
        strayed = min(self._apart(person.home, track.place), 3 * priors.roaming) ** 2
        person.spread += share * (strayed - person.spread)
        lately = track.hit / min(person.hits, priors.trail_hits)
        person.trail = moved(
            person.place if person.trail is None else person.trail, person.place, lately
        )
        person.drift = max(person.drift * (1 - lately), self._apart(person.trail, person.place))
        person.company = {other: other.place for other in self.everyone if other.tried}
        for other in self.everyone:
            if other is not person and other.speaker is None:
                near = math.exp(-((self._apart(other.place, track.place) / 0.5) ** 2))
                other.proof = max(
                    0, other.proof - (priors.stray + priors.near_stray * near) * track.hit
                )

    def _judge(self, person: Person) -> None:
        priors = self._priors
        tried = person.proof >= priors.trial_hits and person.voicing >= priors.trial_voicing
        if not (person.tried or tried):
            return
        odds: dict[Person, tuple[float, bool]] = {}  # and whether their home has changed
        pending = False
        for old in self.talkers:
            if old is person or (person.speaker is not None and not _elder(old, person)):
                continue
            if person.speaker is not None or old is person.rival:
                odds[old] = 1 - self._apart(old.home, person.home) / priors.lean, False
            else:
                jumped, rising = self._jumped(old, person)
                odds[old], pending = self._same(old, person, jumped), pending or rising
        if odds and odds[old := max(odds, key=odds.__getitem__)][0] > 0:
            self._merge(old, person, odds[old][1])
            return
        if (
            not person.tried and person.hits > 3 * priors.proven_hits
        ):  # until now, a noise was there
            person.home, person.hits, person.spread = person.place, priors.trial_hits, 0.0
            person.trail, person.drift = person.place, 0.0
        person.tried = True
        proven = person.proof >= priors.proven_hits and person.voicing >= priors.proven_voicing
        if proven and not pending and person.speaker is None:
            person.speaker, self.next_speaker = self.next_speaker, self.next_speaker + 1

    def _same(self, old: Person, new: Person, jumped: float) -> tuple[float, bool]:
        """The odds that a candidate is that person, against their being a newcomer."""
        priors, apart = self._priors, self._apart
        since = min(round(new.age_s / SLOT_S) + 1, HISTORY_SLOTS)
        beside = ndimage.maximum_filter1d(new.history[-since:], 5)
        at_once = float(old.history[-since:] ** 2 @ beside**2)
        variance = (priors.walk * min(old.silent_s + 0.5, 60)) ** 2
        ways = [
            _density(apart(old.home, new.home), priors.lean**2),
            math.log(self._roams(old.spread + new.spread) + 1e-9)
            + _density(apart(old.place, new.place), variance),
            jumped,
        ]
        for other, then in old.company.items():  # the array was turned, and took them along
            turn, gap = apart(then, other.place), apart(then, old.place)
            if turn > 3 * priors.lean and other is not old and other is not new:
                misfit = math.hypot(
                    apart(old.place, new.place) - turn, apart(other.place, new.place) - gap
                )
                ways.append(priors.turn_odds + _density(misfit, priors.lean**2))
        return max(ways) - at_once - priors.newcomer_odds, max(ways) > max(ways[:2])

    def _jumped(self, old: Person, new: Person) -> tuple[float, bool]:
        """Speech that stops in one place and starts in another is a change of turn, unless the
        talker is one who talks across the others, and they go on. Returns the odds of a jump,
        and whether they are still rising."""
        priors = self._priors
        if not new.age_s - 0.2 < old.silent_s < new.age_s + priors.jump_s or new.age_s > 6:
            return -math.inf, False
        others = np.sum([p.history for p in self.everyone if p is not old and p is not new], axis=0)
        others = np.broadcast_to(others, HISTORY_SLOTS)
        before = HISTORY_SLOTS - round(old.silent_s / SLOT_S)
        near = ndimage.maximum_filter1d(old.history, NEAR_SLOTS)[:before] > 0.5
        across = float(others[:before] @ near / (others[:before].sum() + 15))
        overlapped = float(
            ndimage.maximum_filter1d(others, NEAR_SLOTS) @ old.history / (old.history.sum() + 15)
        )
        across = min(across, overlapped)
        missed = float(others[-round(new.age_s / SLOT_S) - 1 :].sum())
        return (
            priors.jump_odds + missed * across** 3 * 2,
            across > 0.55 and new.age_s < priors.jump_s,
        )

    def _merge(self, old: Person, new: Person, resettled: bool) -> None:
        if self._apart(old.place, new.place) > 3 * self._priors.lean:
            old.key, old.history[:] = new.key, 0
        if resettled:
            old.home, old.trail, old.hits = new.home, new.trail, new.hits
        old.place, old.silent_s, new.merged = new.place, 0.0, True
        old.history += new.history
        self._owners = {t: old if p is new else p for t, p in self._owners.items()}
        self.forget([new])

    def forget(self, gone: list[Person]) -> None:
        self.everyone = [person for person in self.everyone if person not in gone]
        self._owners = {track: p for track, p in self._owners.items() if p not in gone}
        for person in self.everyone:
            person.company = {p: place for p, place in person.company.items() if p not in gone}
            person.rival = None if person.rival in gone else person.rival

    def _forget(self) -> None:
        priors = self._priors
        gone = [p for p in self.everyone if p.speaker is None and p.silent_s > priors.trial_s]
        if not gone and len(self.everyone) > priors.remembered:
            gone = [max(self.everyone, key=lambda p: (p.speaker is None, p.silent_s))]
        if gone:
            self.forget(gone)


def _elder(one: Person, other: Person) -> bool:
    return one.speaker is not None and one.speaker < (other.speaker or 0)


def _density(distance: float, variance: float) -> float:
    """The logarithm of a Gaussian on the circle, against the uniform density."""
    if variance > 2:
        return 0.0
    return 0.5 * math.log(2 * math.pi / variance) - distance**2 / variance / 2
