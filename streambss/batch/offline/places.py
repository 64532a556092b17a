"""The places that people speak from, recognised again from window to window."""

from dataclasses import dataclass, field

import numpy as np
import scipy  # loads `optimize` on first use, which spares the live engine its memory

from streambss.batch.offline.split import Split
from streambss.batch.turns import Turns
from streambss.dsp import TINY, Complex
from streambss.dsp.linalg import power
from streambss.dsp.stft import Stft
from streambss.dsp.whole import analyse
from streambss.models.voice import Voice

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
    voice: Voice
    turns: Turns = field(default_factory=Turns)

    def likeness(self, other: "Place") -> float:
        """The squared cosine between the two, over the microphones that both know."""
        shared = self.steering.any(axis=1) & other.steering.any(axis=1)
        a, b = self.steering[shared], other.steering[shared]
        lengths = power(a).sum(axis=0) * power(b).sum(axis=0)
        return float(np.mean(power((a.conj() * b).sum(axis=0)) / (lengths + TINY)))

    def absorb(self, later: "Place") -> None:
        self.voice += later.voice
        if later.evidence_s >= min(self.evidence_s, ENOUGH_S):
            self.steering, self.evidence_s = later.steering, later.evidence_s


class Places:
    def __init__(self, mics: int, rate: int) -> None:
        self.known: list[Place] = []  # the one heard last comes last
        self._mics, self._rate = mics, rate

    def recognise(self, split: Split, microphones: list[int]) -> list[Place]:
        """The place of each of a window's talkers, who were heard by those microphones."""
        heard, recent = self._describe(split, microphones), self.known[-REMEMBERED:]
        likeness = np.array([[new.likeness(old) for old in recent] for new in heard])
        likeness = likeness.reshape(len(heard), len(recent))
        pairs = scipy.optimize.linear_sum_assignment(
            np.maximum(likeness, SAME_PLACE), maximize=True
        )
        for new, old in zip(*pairs, strict=True):
            if likeness[new, old] > SAME_PLACE:
                recent[old].absorb(heard[new])
                heard[new] = recent[old]
        self.known = [place for place in self.known if place not in heard] + heard
        return heard

    def _describe(self, split: Split, microphones: list[int]) -> list[Place]:
        stft, rate, places = Stft.of(self._rate, FRAME_MS, HOP_MS), self._rate, []
        channels = np.ascontiguousarray(analyse(stft, split.channels, BAND.stop)[..., BAND])
        for signal, speaking in zip(split.talkers, split.speaking, strict=True):
            own = analyse(stft, signal[None] * speaking, BAND.stop)[..., BAND]
            cross = (own.conj() * channels).sum(axis=0)
            steering = np.zeros((self._mics, len(HERTZ)), np.complex64)
            steering[microphones] = cross / np.sqrt(power(cross).sum(axis=0) + TINY)
            places.append(Place(steering, speaking.sum() / rate, Voice.of(signal[speaking], rate)))
        return places
