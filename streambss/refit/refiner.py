"""From the diary's turns to pieces of audio, each as soon as it is over. Lengths are in slots."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from streambss.dsp import Complex, Real
from streambss.dsp.stft import Stft
from streambss.dsp.whole import level
from streambss.models import masking
from streambss.refit import beam, copies
from streambss.refit.dereverb import Dereverb
from streambss.refit.diary import Diary, Trace
from streambss.refit.masks import Fit, Guide, Masker, audible
from streambss.tracking.measure import SLOT_MS
from streambss.tracking.place import ISOLATED_DB, best_microphone, lead_db

FRAME_MS, HOP_MS, TAPER = 64, 16, 1.5
SLOT_FRAMES = SLOT_MS // HOP_MS
WALKED, LEAST_PIECE = 0.3, 24  # a walker's turn is cut after so far, and so long
BEFORE, AFTER = 30, 14  # a piece, from which the others are learnt too
PRE_ROLL, POST_ROLL, FADE_MS = 3, 6, 24
CLOSE_PRE_ROLL = 10  # on a microphone of their own, a wide margin lets nobody else in
# Slots' worth of the tracker's: for a stranger's turn to be looked at, and for anyone's to be
# published although the masks hear nothing in it.
LEAST_HEARD, SURELY_HEARD = 1.0, 3.0
PRESENT = 0.03  # the `Fit.presence` at which the masks hear someone
PROVEN_DOUBT = 2.5  # times a stranger's, that someone with an id is a copy
# With more talkers than microphones who each have this share of the points, no beam parts them.
CROWD_SHARE, WIENER_ROUNDS = 0.1, 2

Read = Callable[[int, int], Real]  # the microphones' samples from one to before another


@dataclass(frozen=True)
class Pace:
    pauses: tuple[int, int]  # that end a turn: of clear speech, and of faint
    piece: int  # a longer turn is fitted so much at a time


@dataclass(frozen=True)
class Piece:
    """It fades in and out, so that a turn is the sum of its pieces."""

    trace: Trace
    start: int  # sample
    samples: Real
    heard: float  # the tracker's share of it

    @property
    def end(self) -> int:
        return self.start + len(self.samples)


class Refiner:
    def __init__(
        self, diary: Diary, microphones: list[int], rate: int, dereverb: bool, pace: Pace
    ) -> None:
        self.microphones = microphones
        self._diary, self._pace = diary, pace
        self._stft = Stft.of(rate, FRAME_MS, HOP_MS, TAPER)
        self._slot, fade = rate * SLOT_MS // 1000, rate * FADE_MS // 1000
        self._rise = (np.arange(fade, dtype=np.float32) + 0.5) / fade
        self._masker = Masker(self._stft.radians * np.float32(rate / 1000))
        self._dereverb = Dereverb(len(microphones), self._stft) if dereverb else None

    def pieces(self, read: Read, slots: range, until: float = 0) -> Iterator[Piece]:
        """Those that are over within the `slots`, and those that begin before `until`, over or not.
        A little is read on both sides of the slots."""
        traces = self._diary.traces
        while due := {t: turn for t in traces.values() if (turn := self._due(t, slots, until))}:
            trace = min(due, key=lambda trace: due[trace].stop)
            known = trace.going_on or trace.speaker is not None
            if not known and trace.tracked(due[trace]) < LEAST_HEARD:
                trace.told = due[trace].stop
            elif piece := self._piece(trace, due[trace], read, slots):
                yield piece
        self._masker.keep(traces)

    def _due(self, trace: Trace, slots: range, until: float) -> range:
        trace.told, pause = max(trace.told, slots.start), trace.pause(*self._pace.pauses)
        turn, piece, rest = trace.turn(pause), self._pace.piece, self._pace.piece // 4
        turn = range(turn.start, min(turn.stop, slots.stop))
        if trace.talker.roams > 0.5 and len(turn) > 2 * LEAST_PIECE:
            places = trace.places(turn)
            for n in range(LEAST_PIECE, min(len(turn) - LEAST_PIECE, piece), 4):
                if self._diary.aperture.apart(places[0], places[n]) > WALKED:
                    return turn[:n]
        if len(turn) > piece + rest:
            return turn[:piece]
        if slots.stop - turn.stop >= pause or until >= slots.stop:
            return turn
        if turn.start < until:
            return range(turn.start, min(max(turn.stop - rest, int(until)), turn.stop))
        return range(0)

    def _piece(self, trace: Trace, turn: range, read: Read, slots: range) -> Piece | None:
        around = range(max(turn.start - BEFORE, slots.start), min(turn.stop + AFTER, slots.stop))
        traces = [trace, *self._diary.company(trace, around)]
        heard, scale = self._analyse(read, around)
        dry = self._dereverb.room(heard) if self._dereverb else heard
        fit = self._masker.fit(dry, self._guide(traces, around))
        clear = audible(dry, heard[-len(dry) :])
        presence = fit.presence(clear)[:, SLOT_FRAMES // 2 :: SLOT_FRAMES]
        for each, shares in zip(traces, presence, strict=True):
            each.add(around, shares > PRESENT)

        going_on, told = trace.going_on, self._tell(trace, turn, around)
        inside = slice(told.start - around.start, told.stop - around.start)
        tracked = trace.tracked(told)
        if not (presence[0, inside].max() > PRESENT or going_on or tracked >= SURELY_HEARD):
            return None
        frames = slice(inside.start * SLOT_FRAMES, inside.stop * SLOT_FRAMES)
        trace.sounded(float(np.quantile(clear[frames].mean(axis=1), 0.75)), len(told))
        output = self._extract(trace, heard, dry, fit, frames)
        support = [each.tracked(around) for each in traces]
        others = [
            k for k, each in enumerate(traces) if support[k] > support[0] and not each.away(told)
        ]
        if trace.speaker is None and any(_one_microphone(trace, traces[k]) for k in others):
            return None
        doubt = tracked / len(told) * (1 if trace.speaker is None else PROVEN_DOUBT)
        if copies.repeats(output, dry, fit.masks[others], frames, doubt):
            return None
        samples = self._synthesise(output, inside) * scale
        return Piece(trace, told.start * self._slot, samples, tracked / len(told))

    def _extract(
        self, trace: Trace, heard: Complex, dry: Complex, fit: Fit, frames: slice
    ) -> Complex:
        """(frames, 1, bins): the talker, at the level of their best microphone."""
        home, mics = trace.talker.home[:, self.microphones], self.microphones
        usual = mics.index(trace.microphone) if trace.microphone in mics else 0
        trace.microphone = mics[reference := best_microphone(home, usual)]
        if len(mics) == 1 or (trace.talker.close and lead_db(home) > ISOLATED_DB):
            return heard[-len(dry) :, reference, None]
        inside = np.zeros((len(dry), 1), np.float32)
        inside[frames] = 1
        rough = beam.rough(dry, fit.masks[0], inside, reference)
        variance = beam.variance(rough, fit.masks[0], inside)
        if self._dereverb:
            dry = self._dereverb.talker(heard, dry, variance, inside)
            fit = fit.on(dry)
        voices = fit.masks[:-1, frames].mean(axis=(1, 2)) > CROWD_SHARE
        if voices.sum() > len(mics):
            ears = [reference] * len(voices)
            return masking.wiener(dry, fit.shapes, fit.masks, fit.forms, ears, WIENER_ROUNDS)[:, :1]
        return beam.fine(dry, fit.masks, inside, variance, reference)

    def _tell(self, trace: Trace, turn: range, around: range) -> range:
        """The slots of this piece, now that the masks have been heard."""
        whole = trace.turn(trace.pause(*self._pace.pauses))
        early = CLOSE_PRE_ROLL if trace.talker.close else PRE_ROLL
        start = whole.start if trace.going_on else whole.start - early
        ends = whole.stop <= turn.stop + AFTER // 2
        stop = min(max(whole.stop, turn.stop) + POST_ROLL, around.stop) if ends else turn.stop
        told = range(max(start, trace.told, around.start), stop)
        trace.told, trace.going_on = stop, whole.stop > stop
        return told

    def _guide(self, traces: list[Trace], slots: range) -> Guide:
        activity = np.stack([trace.activity(slots) for trace in traces])
        places = np.stack([trace.places(slots)[..., self.microphones] for trace in traces])
        by_frames = activity.repeat(SLOT_FRAMES, axis=1), places.repeat(SLOT_FRAMES, axis=1)
        return Guide([trace.talker.key for trace in traces], *by_frames, self._diary.aperture)

    def _analyse(self, read: Read, slots: range) -> tuple[Complex, np.float32]:
        """Frames that are centred on the slots, at unit level, and the level that they had."""
        stft, depth = self._stft, self._dereverb.depth if self._dereverb else 0
        start, end = slots.start * self._slot - depth * stft.hop, slots.stop * self._slot
        signals = read(start - stft.overlap // 2, end + stft.overlap // 2)
        scale = level(signals)
        return stft.analyse(signals / scale), scale

    def _synthesise(self, frames: Complex, slots: slice) -> Real:
        fade, samples = len(self._rise), self._stft.synthesise(frames)[0, self._stft.overlap // 2 :]
        samples = samples[slots.start * self._slot : slots.stop * self._slot + fade]
        samples[:fade] *= self._rise
        samples[-fade:] *= self._rise[::-1]
        return samples


def _one_microphone(one: Trace, other: Trace) -> bool:
    """Two sounds that have the same microphone to themselves are one talker's."""
    a, b = one.talker, other.talker
    return a.close and b.close and best_microphone(a.home) == best_microphone(b.home)
