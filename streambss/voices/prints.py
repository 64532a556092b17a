"""Voice prints, and the odds that two are of one person. Odds are natural logarithms."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from streambss.dsp import Real
from streambss.dsp.resample import Resampler
from streambss.dsp.whole import level
from streambss.voices.filterbank import FRAME_S, RATE, filter_bank

LEVEL = np.float32(0.1)  # so that the filter bank's floor is as far down for any input
RANGE = 5.0  # nepers of power under the vowels; quieter frames are mostly the room's
LEAST_S = 0.25


@dataclass(frozen=True, eq=False)
class Print:
    """A mean over seconds of speech, so that the prints of one voice add up."""

    mean: Real
    seconds: float

    def __add__(self, more: "Print") -> "Print":
        if not (self.seconds and more.seconds):
            return self if self.seconds else more
        seconds = self.seconds + more.seconds
        return Print(self.mean + (more.mean - self.mean) * (more.seconds / seconds), seconds)


NOTHING = Print(np.zeros(0, np.float32), 0.0)


@dataclass(frozen=True)
class Calibration:
    """Logistic, and fitted to separated speech. Each pair is for no speech and for plenty."""

    slope: tuple[float, float]
    offset: tuple[float, float]

    def odds(self, likeness: float, first_s: float, second_s: float) -> float:
        trust = 1 / (1 + 1 / first_s + 1 / second_s)
        slope, offset = (a + (b - a) * trust for a, b in (self.slope, self.offset))
        return trust * (slope * likeness + offset)


class Model(ABC):
    name: str  # only prints of the same model can be compared
    calibration: ClassVar[Calibration]
    alone_odds: ClassVar[float]  # that the most unlike halves of one person's enrolment reach
    naming_odds: ClassVar[float]  # that strangers seldom reach against anyone enrolled

    def print(self, speech: Real, rate: int) -> Print:
        if len(speech) < LEAST_S * rate or not speech.any():
            return NOTHING
        signal = speech[None] / level(speech[None]) * LEVEL
        speech = Resampler(1, rate, RATE).process(signal)[0]
        bank = filter_bank(speech)
        levels = np.log(np.exp(bank).sum(axis=1))
        loud = np.flatnonzero(levels > np.quantile(levels, 0.9) - RANGE)
        seconds = len(loud) * FRAME_S
        return Print(self._embed(speech, bank, loud), seconds) if seconds > LEAST_S else NOTHING

    def odds(self, first: Print, second: Print) -> float:
        """Of one person against two."""
        if not (first.seconds and second.seconds) or len(first.mean) != len(second.mean):
            return 0.0
        likeness = self._likeness(first.mean, second.mean)
        return self.calibration.odds(likeness, first.seconds, second.seconds)

    @abstractmethod
    def _embed(self, speech: Real, bank: Real, loud: NDArray[np.intp]) -> Real:
        """`loud` are the frames of the filter `bank` that have speech."""

    @abstractmethod
    def _likeness(self, first: Real, second: Real) -> float: ...
