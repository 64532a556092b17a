"""Who says which words when."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile as sf
from numpy.random import Generator

from benchmarks.yardstick.speech import RATE, catalogue, word_times
from benchmarks.yardstick.suites import LifelikeSuite

FADE = 160  # samples, at either end of a turn


class Turn(NamedTuple):
    talker: int
    start_s: float
    speech: np.ndarray
    words: list[str]
    spans_s: np.ndarray  # (words, 2), from the turn's start


class Reader:
    """Hands out the next few words of one person's reading, cut at the longest gap nearby."""

    def __init__(self, corpus: Path, files: list[Path], rng: Generator) -> None:
        self._texts, self._times = catalogue(corpus)[1], word_times(corpus)
        self._files = list(rng.permutation(files))
        self._words: list[str] = []

    def say(self, count: int) -> tuple[np.ndarray, list[str], np.ndarray]:
        """About `count` words: their sound, their text and their spans in seconds."""
        if not self._words:
            self._open_next()
        spans, length = self._spans, len(self._audio)
        gaps = np.append(spans[1:, 0], length + RATE) - spans[:, 1]
        first = min(max(count * 3 // 4, 1), len(gaps)) - 1
        last = first + int(gaps[first : count * 5 // 4 + 1].argmax())
        start = max(self._at, spans[0, 0] - RATE // 8)
        self._at = min(spans[last, 1] + min(gaps[last] // 2, RATE // 6), length)
        fade = np.minimum(np.arange(self._at - start) / FADE, 1)
        speech, words = self._audio[start : self._at] * fade * fade[::-1], self._words[: last + 1]
        self._words, self._spans = self._words[last + 1 :], spans[last + 1 :]
        return speech, words, (spans[: last + 1] - start) / RATE

    def _open_next(self) -> None:
        self._files.append(file := self._files.pop(0))
        audio = sf.read(file)[0]
        self._audio, self._at = audio / audio.std(), 0
        self._words, self._spans = self._texts[file.stem].split(), self._times[file.stem]


def draw_turns(suite: LifelikeSuite, corpus: Path, rng: Generator) -> list[Turn]:
    """In the order in which they start."""
    timed = [[f for f in files if f.stem in word_times(corpus)] for files in catalogue(corpus)[0]]
    timed = [files for files in timed if files]
    chosen = rng.choice(len(timed), suite.talkers, replace=False)
    readers = [Reader(corpus, timed[n], rng) for n in chosen]
    return sorted(_script(suite, readers, rng), key=lambda turn: turn.start_s)


def _script(suite: LifelikeSuite, readers: list[Reader], rng: Generator) -> Iterator[Turn]:
    free_s = np.zeros(suite.talkers)

    def turn(talker: int, start_s: float, count: int) -> Turn:
        said = Turn(talker, max(start_s, free_s[talker]), *readers[talker].say(count))
        free_s[talker] = said.start_s + len(said.speech) / RATE
        return said

    if suite.style == "overlap":
        while free_s.min() < suite.seconds:
            yield turn(int(free_s.argmin()), 0, 14)
    elif suite.style == "commands":
        while free_s[1] < suite.seconds:
            yield turn(1, 0, 20)
        for start_s in np.arange(12, suite.seconds - 3, 7):
            yield turn(0, start_s + rng.uniform(-1, 1), 6)
    else:
        eagerness, last, start_s = rng.uniform(1, 3, suite.talkers), -1, 1.0
        while start_s < suite.seconds:
            odds = eagerness * (np.arange(suite.talkers) != last)
            last = int(rng.choice(suite.talkers, p=odds / odds.sum()))
            yield (held := turn(last, start_s, int(np.exp(rng.uniform(np.log(3), np.log(35))))))
            if free_s[last] - held.start_s > 2.5 and rng.random() < 0.5:  # a backchannel
                other = (last + rng.integers(1, suite.talkers)) % suite.talkers
                yield turn(int(other), rng.uniform(held.start_s + 1, free_s[last] - 1), 2)
            gaps_s = [rng.uniform(-1.2, 0), rng.uniform(0, 0.8), 3]
            start_s = free_s[last] + rng.choice(gaps_s, p=[0.45, 0.5, 0.05])
