"""Who is there, by the bearings that the latest onsets vote for: the roster's census."""

import numpy as np

from streambss.dsp import Real
from streambss.dsp.linalg import power
from streambss.live.talkers.census import HISTORY_FRAMES, Place
from streambss.models import bearings
from streambss.models.bearings import Voter, Votes

KEPT_FRAMES = 4000  # 32 s of votes; a faint talker among others wins one in two seconds
MEMORY = 60.0  # votes; with more, a bearing would lose someone who sways
HEARD = 4.0  # frames of speech that a vote stands for, since only onsets vote
ALIKE = 3.0  # blurs apart, at which the likeness of two places is down to 0.37


class Spot(Place):
    """Its `settled` sums are those of its class in the mixture."""

    def __init__(self, bearing: Real, ear: int) -> None:
        super().__init__(np.zeros(0, np.complex64))
        self.bearing, self.ear = bearing, ear  # over all the microphones
        self.votes = bearings.LEAST_VOTES


class Poll:
    def __init__(self, mics: int, rate: int) -> None:
        self.places: list[Spot] = []
        self._mics, self._rate = mics, rate
        self.use(list(range(mics)))

    def use(self, microphones: list[int]) -> None:
        self._microphones = microphones
        self.voter, self._votes = Voter(len(microphones), self._rate), Votes.none(len(microphones))

    @property
    def known(self) -> Real:
        """The places' bearings at the microphones in use."""
        known = np.array([spot.bearing for spot in self.places], np.float32)
        return known.reshape(-1, 2, self._mics)[..., self._microphones]

    def hear(self, signals: Real, echo: Real | None) -> bool:
        """Count one more step's votes, but none for the `echo` that may be left. False if it had
        none."""
        voter, before = self.voter, self.voter.frames
        noise = 0 if echo is None else power(voter.stft.analyse(echo)).sum(axis=1)
        votes, count = voter.hear(signals, noise), voter.frames - before
        self._votes = self._votes[self._votes.frames >= voter.frames - KEPT_FRAMES] + votes
        owners = bearings.owners(self.known, votes)
        for n, spot in enumerate(self.places):
            spot.history[:-count], spot.history[-count:] = spot.history[count:], 0
            if (owners == n).any():
                self._credit(spot, votes[owners == n])
                if np.isnan(self.known[n]).any():
                    self._complete(spot, self._own(n))
        return len(owners) > 0

    def search(self) -> Real | None:
        """The bearing of one more place, if the votes prove it."""
        return bearings.newcomer(self.known, self._votes)

    def admit(self, found: Real) -> Spot:
        bearing = np.full((2, self._mics), np.nan, np.float32)
        bearing[:, self._microphones] = found
        self.places.append(spot := Spot(bearing, bearings.nearest(bearing)))
        own = self._own(len(self.places) - 1)
        own = own[own.frames >= self.voter.frames - HISTORY_FRAMES]
        spot.history[own.frames - self.voter.frames] = HEARD * own.weights
        return spot

    def likeness(self, place: Place, lately: bool = False) -> dict[Place, float]:
        """From 0 to 1, between this place and each other. A bearing is always of late."""
        known, places = self.known, list[Place](self.places)
        apart = bearings.distances(known, known)[:, places.index(place)]
        likeness = zip(places, np.exp(-np.square(apart / ALIKE)).tolist(), strict=True)
        return {other: like for other, like in likeness if other is not place}

    def _credit(self, spot: Spot, votes: Votes) -> None:
        spot.history[votes.frames - self.voter.frames] = HEARD * votes.weights
        weight = float(votes.weights.sum())
        spot.votes = min(spot.votes, MEMORY) + weight
        old = spot.bearing[:, self._microphones]
        new = _beside(old, np.average(votes.bearings, axis=0, weights=votes.weights))
        spot.bearing[:, self._microphones] = old + weight / spot.votes * (new - old)

    def _complete(self, spot: Spot, votes: Votes) -> None:
        """At microphones that were out when it was found. One vote may be far off there."""
        if votes.weights.sum() >= 2 * bearings.LEAST_VOTES:
            old = spot.bearing[:, self._microphones]
            new = _beside(old, np.median(votes.bearings, axis=0))
            spot.bearing[:, self._microphones] = np.where(np.isnan(old), new, old)

    def _own(self, place: int) -> Votes:
        return self._votes[bearings.owners(self.known, self._votes) == place]


def _beside(old: Real, new: Real) -> Real:
    """Only differences between microphones count, so one bearing can be shifted onto another."""
    return np.asarray(new + np.nanmean(old - new, axis=1, keepdims=True))
