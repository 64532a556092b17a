"""`--method auto`: the live tracker with hindsight, and each turn extracted by its best filter."""

from bisect import insort
from collections import defaultdict
from collections.abc import Callable, Iterator
from math import inf
from operator import itemgetter
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from streambss.batch.offline import echo, steady
from streambss.batch.offline.hindsight import Hindsight
from streambss.batch.offline.people import Heard, Part, Person
from streambss.batch.offline.voices import Listening
from streambss.batch.offline.windows import Window
from streambss.config import SeparationConfig
from streambss.dsp import Real
from streambss.dsp.whole import excerpt, level
from streambss.live.wiring import Wiring
from streambss.refit.diary import Trace
from streambss.refit.refiner import Pace, Piece, Refiner
from streambss.tracking.measure import SLOT_MS, SLOT_S
from streambss.tracking.voices import Turn

PACE = Pace(pauses=(22, 60), piece=160)
BEYOND = 8  # slots past what a window answers for, which the next fades in over
# With hindsight, someone gets an id for a turn this long of which the tracker heard this share.
PROVEN_S, PROVEN_SHARE = 1.2, 0.25
STEADY_S = 1.0  # of speech in a window, for a filter that holds throughout
LOCATED_EVERY = 2  # slots


class Auto:
    def __init__(self, wiring: Wiring, settings: SeparationConfig, voices: Path) -> None:
        self._rate, self._dereverb = wiring.rate, settings.dereverb
        self._slot, self._located = wiring.rate * SLOT_MS // 1000, bool(wiring.array.positions_m)
        self._hindsight = Hindsight(wiring)
        self._refiner: Refiner | None = None
        self._pieces: list[Piece] = []  # that reach into the latest window
        self._proven: set[Trace] = set()
        self._parts: dict[Trace, Part] = defaultdict(Part)
        self._listening = Listening(voices, wiring.rate)
        self._turns: list[tuple[Trace, Turn]] = []

    def hear(self, window: Window, advance: Callable[[float], None]) -> Heard:
        hindsight, microphones = self._hindsight, window.microphones
        if not self._refiner or self._refiner.microphones != microphones:
            hindsight.diarizer.use(microphones)
            self._refiner = Refiner(hindsight.diary, microphones, self._rate, self._dereverb, PACE)
        signals = echo.cancel(window.heard, window.played, self._rate)
        hindsight.hear(window, signals)
        signals, whole = signals[:, : window.kept.stop + BEYOND * self._slot], signals
        self._refit(self._refiner, window, whole)
        traces, audio, speaking = self._lay_out(window.start, signals.shape[1])
        lasting = np.flatnonzero(speaking.sum(axis=1) > STEADY_S * self._rate)
        talkers = [traces[n].talker for n in lasting]
        if talkers and len(signals) > 1 and not any(talker.close for talker in talkers):
            scale, homes = level(signals), np.stack([t.home[:, microphones] for t in talkers])
            turns = (audio[lasting] / scale).astype(np.float32), speaking[lasting], homes
            better, speaking[lasting] = steady.blended(
                signals / scale, *turns, self._rate, self._dereverb
            )
            audio[lasting] = scale * better
        return Heard([self._parts[trace] for trace in traces], audio, speaking)

    def people(self) -> list[Person]:
        places = self._hindsight.people(self._parts, self._proven)
        return self._listening.people(places, list(self._heard()))

    def _heard(self) -> Iterator[tuple[Part, Turn]]:
        """A piece's audio is in the part of whoever its talker was taken for at the time."""
        for trace, turn in self._turns:
            while trace.merged and not self._parts[trace].turns.within(turn.start_s, turn.end_s):
                trace = trace.merged
            yield self._parts[trace], turn

    def _refit(self, refiner: Refiner, window: Window, signals: Real) -> None:
        def read(start: int, end: int) -> Real:
            return excerpt(signals, start - window.start, end - window.start)

        slots = range(-(-window.start // self._slot), self._hindsight.slots)
        until = inf if window.last else (window.start + window.kept.stop) // self._slot + BEYOND + 1
        self._pieces = [piece for piece in self._pieces if piece.end > window.start]
        for piece in refiner.pieces(read, slots, until):
            self._pieces.append(piece)
            self._turns.append((piece.trace, self._listening.turn(piece)))
            if len(piece.samples) > PROVEN_S * self._rate and piece.heard > PROVEN_SHARE:
                self._proven.add(piece.trace)
            if self._located:
                self._locate(piece)

    def _lay_out(self, start: int, length: int) -> tuple[list[Trace], Real, NDArray[np.bool_]]:
        """Who speaks in those samples, and each one's audio and turns."""
        pieces = [piece for piece in self._pieces if piece.start < start + length]
        traces = list(dict.fromkeys(piece.trace.person for piece in pieces))
        audio = np.zeros((len(traces), length), np.float32)
        speaking = np.zeros(audio.shape, bool)
        for piece in pieces:
            first, end = max(piece.start, start), min(piece.end, start + length)
            place = traces.index(piece.trace.person), slice(first - start, end - start)
            audio[place] += piece.samples[first - piece.start : end - piece.start]
            speaking[place] = True
        return traces, audio, speaking

    def _locate(self, piece: Piece) -> None:
        directions = self._parts[piece.trace].directions
        slots = range(piece.start // self._slot, piece.end // self._slot, LOCATED_EVERY)
        for slot, place in zip(slots, piece.trace.places(slots), strict=True):
            direction = self._hindsight.diarizer.direction(place[0])
            if not directions or direction != directions[-1][1]:
                insort(directions, (slot * SLOT_S, direction), key=itemgetter(0))
