"""Scenes in the demo's room, and the engine's whole answer to them."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from streambss import Separator
from streambss.demo import room
from streambss.demo.score import sdr
from streambss.dsp.resample import Resampler

RATE = room.RATE


def span(start_s, end_s=None):
    return slice(int(start_s * RATE), end_s and int(end_s * RATE))


@cache
def voice(talker):
    """All of a talker's sentences, back to back, three times over."""
    dry = room.speech(3)[talker]
    return np.tile(
        np.concatenate([dry[start:stop] for start, stop, _ in room.sentences(talker)]), 3
    )


def turns(seconds, *plan):
    """Dry tracks from (talker, start_s, end_s); each talker goes on where they left off."""
    dry = np.zeros((1 + max(talker for talker, _, _ in plan), int(seconds * RATE)), np.float32)
    said = [0] * len(dry)
    for talker, start_s, end_s in plan:
        turn = dry[talker, span(start_s, end_s)]
        turn[:] = voice(talker % 3)[said[talker] :][: len(turn)]
        said[talker] += len(turn)
    return dry


@dataclass
class Result:
    outputs: list

    def __post_init__(self):
        self.audio = np.concatenate([output.audio for output in self.outputs], axis=1)
        self.events = [event for output in self.outputs for event in output.events]
        self.utterances = [u for output in self.outputs for u in output.utterances]
        self.frames = (frame for output in self.outputs for frame in output.frames())

    def told(self, kind, key=None):
        events = [event for event in self.events if event.type == kind]
        return [event.details[key] for event in events] if key else events

    def sdr(self, dry, stream, start_s=0, end_s=None):
        return sdr(dry[span(start_s, end_s)], self.audio[stream, span(start_s, end_s)], RATE)

    def best(self, dry, start_s=0, end_s=None):
        return max(self.sdr(dry, stream, start_s, end_s) for stream in range(len(self.audio)))


def separate(mix, separator=None, *, rate=RATE, chunk=4096, **options):
    separator = separator or Separator(mix.shape[1], rate, **options)
    outputs = [separator.process(mix[start : start + chunk]) for start in range(0, len(mix), chunk)]
    return Result([*outputs, separator.flush()])


def first_changes(mix, rate, **options):
    """The input is changed from some moment on: each moment, and the first output that differs."""

    def heard(samples):
        separator = Separator(mix.shape[1], rate, **options)
        back = Resampler(separator.streams, separator.rate, rate)
        return back.process(separate(samples, separator).audio)

    original = heard(mix)
    for moment in (int(2.5 * rate) + 1, int(3.072 * rate) - 1):
        changed = mix.copy()
        changed[moment:] = 5 * mix[::-1][moment:]
        yield moment, np.flatnonzero((heard(changed) != original).any(axis=0))[0]


@cache
def duet():
    """Two who talk across each other for 20 s: dry tracks and microphones."""
    dry = turns(20, (0, 0.3, 20), (1, 1.5, 20))
    return dry, room.mix(dry)
