"""`--method auto`: the live tracker with hindsight, and each turn extracted by its best filter."""

from bisect import insort
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from math import inf
from operator import itemgetter

import numpy as np

from streambss.batch.offline import echo, steady, windows
from streambss.batch.offline.people import Heard, Part, Person
from streambss.batch.offline.windows import Window
from streambss.config import SeparationConfig
from streambss.dsp import Real
from streambss.dsp.whole import level
from streambss.live.wiring import Wiring
from streambss.refit.diary import Diary, Trace
from streambss.refit.refiner import Piece, Refiner
from streambss.tracking.diarizer import Diarizer
from streambss.tracking.measure import SLOT_MS, SLOT_S

STEP_SLOTS = 4
PAUSE_SLOTS = 22, 60  # shorter ones are bridged, in clear speech and in faint
SAME_SEAT = 0.2  # the distance within which a sound without an id is someone who has one
ECHO_LEFT = 0.05  # of its amplitude, after cancelling
# With hindsight, someone gets an id for a turn this long of which the tracker heard this share.
PROVEN_S, PROVEN_SHARE = 1.5, 0.2
STEADY_S = 1.0  # of speech in a window, for a filter that holds throughout


class Auto:
    def __init__(self, wiring: Wiring, settings: SeparationConfig) -> None:
        self._wiring, self._rate, self._dereverb = wiring, wiring.rate, settings.dereverb
        self._slot = wiring.rate * SLOT_MS // 1000
        self._diarizer = Diarizer(
            len(wiring.microphones), wiring.rate, wiring.streams, wiring.array
        )
        self._diary = Diary(round(windows.WINDOW_S / SLOT_S))
        self._refiner: Refiner | None = None
        self._tracked = 0  # slots
        self._pieces: list[Piece] = []  # that reach into the latest window
        self._proven: set[Trace] = set()
        self._parts: dict[Trace, Part] = defaultdict(Part)

    def hear(self, window: Window, advance: Callable[[float], None]) -> Heard:
        signals = echo.cancel(window.heard, window.played, self._rate)
        if not self._refiner or self._refiner.microphones != window.microphones:
            self._diarizer.use(window.microphones)
            self._refiner = Refiner(
                self._diary, window.microphones, self._rate, self._dereverb, PAUSE_SLOTS
            )
        self._track(window, signals)
        self._recognise(self._diary.traces)
        self._refit(self._refiner, window, signals)
        return self._assemble(window, signals)

    def people(self) -> list[Person]:
        parts = {trace: part for trace, part in self._parts.items() if part.turns.seconds}
        groups: dict[object, list[Part]] = defaultdict(list)
        for trace, part in parts.items():
            known = trace.person
            speaker = (self._seated(known, [t.person for t in parts]) or known).talker.label.speaker
            groups[known if speaker is None else speaker].append(part)
        people = {key: Person.of(own) for key, own in groups.items()}
        brief = [key for key in people if isinstance(key, Trace) and key not in self._proven]
        rest = [part for key in brief for part in people.pop(key).parts]
        return [*people.values(), *[Person.of(rest, proven=False)] * bool(rest)]

    def _track(self, window: Window, signals: Real) -> None:
        diarizer, step = self._diarizer, STEP_SLOTS * self._slot
        left = ECHO_LEFT * (window.heard - signals) if window.played.any() else None
        end = window.start + signals.shape[1] + (step - 1) * window.last
        for start in range(self._tracked * self._slot, end - step + 1, step):
            span = start - diarizer.history - window.start, start + step - window.start
            diarizer.hear(_read(signals, *span), None if left is None else _read(left, *span))
            self._tracked += STEP_SLOTS
            self._diary.note(diarizer.snapshot()[0], self._tracked)

    def _recognise(self, traces: dict[int, Trace]) -> None:
        """A remark that was too brief for an id is theirs who later spoke from there."""
        for trace in list(traces.values()):
            if host := self._seated(trace, list(traces.values())):
                self._diary.merge(trace, host)

    def _seated(self, trace: Trace, others: list[Trace]) -> Trace | None:
        speaker = trace.talker.label.speaker
        apart = {
            other: self._diary.aperture.apart(other.talker.home, trace.talker.home)
            for other in others
            if other.talker.label.speaker is not None
            and other.talker.roams < 0.5
            and (
                speaker is None
                or (speaker == other.talker.label.speaker and other.talker.key > trace.talker.key)
            )
        }
        return (
            min(apart, key=apart.__getitem__)
            if min(apart.values(), default=inf) < SAME_SEAT
            else None
        )

    def _refit(self, refiner: Refiner, window: Window, signals: Real) -> None:
        def read(start: int, end: int) -> Real:
            return _read(signals, start - window.start, end - window.start)

        slots = range(-(-window.start // self._slot), self._tracked)
        until = inf if window.last else (window.start + window.kept.stop) // self._slot + 10
        self._pieces = [p for p in self._pieces if p.start + len(p.samples) > window.start]
        for piece in refiner.pieces(read, slots, until):
            self._pieces.append(piece)
            if len(piece.samples) > PROVEN_S * self._rate and piece.heard > PROVEN_SHARE:
                self._proven.add(piece.trace)

    def _assemble(self, window: Window, signals: Real) -> Heard:
        length = min(signals.shape[1], window.kept.stop + 8 * self._slot)
        pieces = [
            replace(p, trace=p.trace.person, start=p.start - window.start) for p in self._pieces
        ]
        pieces = [piece for piece in pieces if piece.start < length]
        traces = list(dict.fromkeys(piece.trace for piece in pieces))
        audio, speaking = (
            np.zeros((len(traces), length), np.float32),
            np.zeros((len(traces), length), bool),
        )
        for piece in pieces:
            row, span = (
                traces.index(piece.trace),
                slice(max(piece.start, 0), piece.start + len(piece.samples)),
            )
            audio[row, span] += _read(piece.samples[None], -piece.start, length - piece.start)[
                0, span
            ]
            speaking[row, span] = True
        lasting = np.flatnonzero(speaking.sum(axis=1) > STEADY_S * self._rate)
        talkers = [traces[n].talker for n in lasting]
        if talkers and not any(talker.close for talker in talkers):
            scale, homes = (
                level(signals),
                np.stack([t.home for t in talkers])[..., window.microphones],
            )
            given = signals[:, :length] / scale, audio[lasting] / scale, speaking[lasting], homes
            audio[lasting] = scale * steady.blended(*given, self._rate, self._dereverb)
        for piece in pieces:
            self._locate(piece, window)
        return Heard([self._parts[trace] for trace in traces], audio, speaking)

    def _locate(self, piece: Piece, window: Window) -> None:
        """Note the talker's directions in the part of this piece that the window answers for."""
        directions, kept = self._parts[piece.trace].directions, window.kept
        span = max(piece.start, kept.start), min(piece.start + len(piece.samples), kept.stop)
        first, last = ((window.start + sample) // self._slot for sample in span)
        if self._wiring.array.positions_m and (slots := range(first, last, STEP_SLOTS // 2)):
            for slot, place in zip(slots, piece.trace.places(slots), strict=True):
                direction = self._diarizer.direction(place[0])
                if not directions or direction != directions[-1][1]:
                    insort(directions, (slot * SLOT_S, direction), key=itemgetter(0))


def _read(signals: Real, start: int, end: int) -> Real:
    """With silence on both sides."""
    out = np.zeros((len(signals), end - start), np.float32)
    inside = signals[:, max(start, 0) : max(end, 0)]
    out[:, max(-start, 0) :][:, : inside.shape[1]] = inside
    return out
