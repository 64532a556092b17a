"""What is known of one person, or of a candidate for being one."""

import itertools
from dataclasses import dataclass, field

import numpy as np

from streambss.dsp import Real
from streambss.models.direction import Direction
from streambss.tracking.measure import SLOT_S
from streambss.tracking.place import Aperture, moved
from streambss.tracking.priors import Priors
from streambss.tracking.tracker import Track

HISTORY_SLOTS = 256  # 12 s
TRAIL_HITS = 30.0  # about 3 s of speech
LEAST_VOICING = -20.0  # so that a talker who stands where a noise was is soon believed


@dataclass(eq=False)
class Person:
    place: Real  # where they last were
    home: Real  # and where they mostly are
    speaker: int | None = None  # None for a candidate
    tried: bool = False  # with evidence enough for a filter
    key: int = field(default_factory=itertools.count().__next__)  # see `Talker`
    history: Real = field(default_factory=lambda: np.zeros(HISTORY_SLOTS, np.float32))
    age_s: float = 0.0
    silent_s: float = 0.0

    hits: float = 0.0
    proof: float = 0.0  # hits beyond what strays would get
    voicing: float = 0.0

    spread: float = 0.0  # the mean square of their distance from home
    drift: float = 0.0  # the distance that they have lately been from their `trail`
    trail: Real = field(init=False)  # where they were some seconds of speech ago
    velocity: Real = field(init=False)  # per slot
    direction: Direction = None, None

    merged: "Person | None" = None  # who they turned out to be
    rival: "Person | None" = None  # from whom they were told apart, and so are not
    company: dict["Person", Real] = field(default_factory=dict)  # as seated when they last spoke

    def __post_init__(self) -> None:
        self.trail, self.velocity = self.place, np.zeros_like(self.place)

    def wait(self, priors: Priors) -> None:
        """One more slot begins."""
        self.history[:-1], self.history[-1] = self.history[1:], 0
        self.age_s, self.silent_s = self.age_s + SLOT_S, self.silent_s + SLOT_S
        self.proof = max(0, self.proof - priors.chance * SLOT_S)

    def hear(self, track: Track, priors: Priors, aperture: Aperture) -> None:
        """In that slot, this track of theirs was measured."""
        self.history[-1] += track.share
        self.hits, self.proof = self.hits + track.hit, self.proof + track.proof
        self.voicing = max(self.voicing + track.voicing, LEAST_VOICING)
        self.silent_s, self.velocity = min(self.silent_s, track.silent_s), track.velocity
        # A young track far from them is more often a blend of two talkers than a leap.
        leap = aperture.apart(self.place, track.place) / (priors.lean + 2 * self.spread**0.5)
        weight = track.hit * min(track.hits / (leap**2 + 1e-9), 1) ** 2
        self.place = moved(self.place, track.place, min(2 * weight, 1))
        slowly, lately = (weight / min(self.hits, n) for n in (priors.home_hits, TRAIL_HITS))
        self.home, self.trail = (
            moved(self.home, track.place, slowly),
            moved(self.trail, self.place, lately),
        )
        strayed = min(aperture.apart(self.home, track.place), 3 * priors.roaming)
        self.spread += slowly * (strayed**2 - self.spread)
        self.drift += min(2 * lately, 1) * (aperture.apart(self.trail, self.place) - self.drift)

    def settle(self, home: Real, hits: float) -> None:
        """Where they were before says nothing of where they will be."""
        self.home, self.trail, self.hits, self.spread, self.drift = home, home, hits, 0.0, 0.0
