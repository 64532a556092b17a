"""The papers' methods on a long recording: their talkers, recognised by place in each window."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import scipy  # loads `optimize` on first use, which spares the live engine its memory

from streambss.batch.offline import echo
from streambss.batch.offline.people import Heard, Part, Person
from streambss.batch.offline.split import Split, Splitter
from streambss.batch.offline.windows import Window
from streambss.config import SeparationConfig
from streambss.dsp import TINY, Complex
from streambss.dsp.linalg import power
from streambss.dsp.stft import Stft
from streambss.dsp.whole import analyse, level
from streambss.live.wiring import Wiring
from streambss.models.direction import Direction, Geometry
from streambss.models.gcc_phat import REACH_MS, Gcc, pairs, phases

FRAME_MS, HOP_MS = 128, 64
BAND = slice(40, 480)  # 300 to 3750 Hz; below it all places sound alike to a small array
HERTZ = np.arange(BAND.start, BAND.stop) * 1000 / FRAME_MS
SAME_PLACE = 0.6  # one place scores about 0.95 with itself, and 0.2 to 0.5 with another
ENOUGH_S = 4.0  # of speech, for a new steering vector to replace the old in any case
REMEMBERED = 64  # places; those that have been silent longer are not recognised again


@dataclass(eq=False)
class Place:
    steering: Complex  # (microphones, bins) of unit length, and zero where one was not in use
    evidence_s: float  # the speech that it was measured on
    part: Part = field(default_factory=Part)

    def likeness(self, other: "Place") -> float:
        """The squared cosine between the two, over the microphones that both know."""
        shared = self.steering.any(axis=1) & other.steering.any(axis=1)
        a, b = self.steering[shared], other.steering[shared]
        lengths = power(a).sum(axis=0) * power(b).sum(axis=0)
        return float(np.mean(power((a.conj() * b).sum(axis=0)) / (lengths + TINY)))

    def absorb(self, later: "Place") -> None:
        if later.evidence_s >= min(self.evidence_s, ENOUGH_S):
            self.steering, self.evidence_s = later.steering, later.evidence_s

    def direction(self, positions_m: list[tuple[float, float, float]]) -> Direction:
        used = self.steering.any(axis=1)
        steering, gcc = (
            self.steering[used],
            Gcc((HERTZ * np.pi / 500).astype(np.float32), REACH_MS, 1 / 512),
        )
        delays_ms = gcc.delays(phases(pairs(steering.conj()[:, None] * steering))[None])[0]
        return Geometry(np.array(positions_m)[used]).direction(delays_ms)


class Places:
    """`splitter` is given the function to tell of its progress."""

    def __init__(
        self,
        wiring: Wiring,
        settings: SeparationConfig,
        splitter: Callable[[Callable[[float], None]], Splitter],
    ) -> None:
        self._known: list[Place] = []  # the one heard last comes last
        self._mics, self._rate = len(wiring.microphones), wiring.rate
        self._settings, self._splitter, self._positions_m = (
            settings,
            splitter,
            wiring.array.positions_m,
        )

    def hear(self, window: Window, advance: Callable[[float], None]) -> Heard:
        settings, rate, scale = self._settings, self._rate, level(window.heard)
        heard = echo.cancel(window.heard, window.played, rate) / scale
        split = self._splitter(advance)(heard, rate, settings.speakers, settings.dereverb)
        parts = [place.part for place in self._recognise(split, window.microphones)]
        return Heard(parts, split.talkers * scale, split.speaking)

    def people(self) -> list[Person]:
        spoken = [place for place in self._known if place.part.turns.seconds]
        for place in spoken if self._positions_m else ():
            place.part.directions = [(0, place.direction(self._positions_m or []))]
        return [Person.of([place.part]) for place in spoken]

    def _recognise(self, split: Split, microphones: list[int]) -> list[Place]:
        """The place of each of a window's talkers, who were heard by those microphones."""
        heard, recent = self._describe(split, microphones), self._known[-REMEMBERED:]
        likeness = np.array([[new.likeness(old) for old in recent] for new in heard])
        likeness = likeness.reshape(len(heard), len(recent))
        matches = scipy.optimize.linear_sum_assignment(
            np.maximum(likeness, SAME_PLACE), maximize=True
        )
        for new, old in zip(*matches, strict=True):
            if likeness[new, old] > SAME_PLACE:
                recent[old].absorb(heard[new])
                heard[new] = recent[old]
        self._known = [place for place in self._known if place not in heard] + heard
        return heard

    def _describe(self, split: Split, microphones: list[int]) -> list[Place]:
        stft, rate, places = Stft.of(self._rate, FRAME_MS, HOP_MS), self._rate, []
        channels = np.ascontiguousarray(analyse(stft, split.channels, BAND.stop)[..., BAND])
        for signal, speaking in zip(split.talkers, split.speaking, strict=True):
            own = analyse(stft, signal[None] * speaking, BAND.stop)[..., BAND]
            cross = (own.conj() * channels).sum(axis=0)
            steering = np.zeros((self._mics, len(HERTZ)), np.complex64)
            steering[microphones] = cross / np.sqrt(power(cross).sum(axis=0) + TINY)
            places.append(Place(steering, speaking.sum() / rate))
        return places
