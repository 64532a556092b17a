"""From someone's speech to the prints that are stored for them."""

from collections.abc import Iterable
from functools import reduce
from operator import add

import numpy as np

from streambss.dsp import Real
from streambss.errors import InputError
from streambss.voices.prints import NOTHING, Model, Print
from streambss.voices.spectral import Spectral

LEAST_S, ENOUGH_S, MOST_S = 4.0, 8.0, 120.0  # of speech, without its pauses
CHUNK_S = 2.5
SYLLABLES = 6.0  # times the power: speech rises and falls by more, and steady noise by less
SECOND_S, SECOND_TURNS_S = 1.5, 2.5  # for a second person to count: of speech, and with its pauses


class Enrolment:
    """Keeps the neural model's print and the spectral one, so that the name works with either."""

    def __init__(self, source: str, model: Model) -> None:
        self._source, self._model = source, model
        self._chunks: dict[Model, list[Print]] = {model: []}
        if not isinstance(model, Spectral):
            self._chunks[Spectral()] = []

    @property
    def seconds(self) -> float:
        return sum(chunk.seconds for chunk in self._chunks[self._model])

    def hear(self, speech: Real, rate: int) -> None:
        for chunk in np.array_split(speech, max(1, round(len(speech) / rate / CHUNK_S))):
            for model, prints in self._chunks.items() if _varies(chunk, rate) else ():
                if (heard := model.print(chunk, rate)).seconds:
                    prints.append(heard)

    def check_alone(self, turns_s: Iterable[float]) -> None:
        """Given how long each talker that the array told apart has spoken."""
        if sum(seconds > SECOND_TURNS_S for seconds in turns_s) > 1:
            raise self._two_people()

    def prints(self) -> dict[str, Print]:
        """By the model's name."""
        if self.seconds < LEAST_S:
            raise InputError(
                f"{self._source} has {self.seconds:.1f} s of speech, and enrolling needs "
                f"{LEAST_S:g} s; let them talk for 10 s or more"
            )
        if _least_odds(self._chunks[self._model], self._model) < self._model.alone_odds:
            raise self._two_people()
        return {model.name: reduce(add, own, NOTHING) for model, own in self._chunks.items()}

    def _two_people(self) -> InputError:
        return InputError(f"{self._source} has two or more people in it; let one speak alone")


def _varies(chunk: Real, rate: int) -> bool:
    frame = rate // 25
    if len(chunk) < frame:
        return False
    powers = chunk[: len(chunk) // frame * frame].reshape(-1, frame).var(axis=1, dtype=float)
    return bool(np.quantile(powers, 0.9) > SYLLABLES * np.quantile(powers, 0.1))


def _least_odds(chunks: list[Print], model: Model) -> float:
    """That two groups of the chunks are one person: they are sorted along their main axis, and
    parted at each point."""
    means = np.stack([chunk.mean for chunk in chunks])
    means -= means.mean(axis=0)
    ordered = [chunks[n] for n in np.linalg.svd(means, full_matrices=False)[0][:, 0].argsort()]
    parts = [(reduce(add, ordered[:n]), reduce(add, ordered[n:])) for n in range(1, len(ordered))]
    odds = (model.odds(a, b) for a, b in parts if min(a.seconds, b.seconds) > SECOND_S)
    return min(odds, default=np.inf)
