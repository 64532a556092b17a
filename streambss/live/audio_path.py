"""The audio path: filter, then gate. Its cost is constant and it never waits for the learner."""

from typing import Any, Protocol

import numpy as np

from streambss.audio.ring import Ring
from streambss.dsp import TINY, Real
from streambss.dsp.kernel import kernel
from streambss.live.gate import Gate
from streambss.live.layout import RESTING, Layout
from streambss.live.selector import Selector
from streambss.live.timing import Timing
from streambss.live.update import Flags, Update

ATTACK_MS, RELEASE_MS = 1, 24
LOUDEST, PEAK_KEPT = 1.5, 1 - 1 / 16000  # times the input's peak, which fades at each sample


@kernel
def _mix(
    blocks: Real, speech: Real, routes: Real, gains: Real, rise: float, fall: float
) -> tuple[Real, Flags]:
    """`routes` are (gates, signals, streams): the gain that each open gate asks for. The `gains`
    ramp towards the greatest. A stream is active until its ramps out are over."""
    (count, _, size), (signals, streams) = blocks.shape, gains.shape
    out = np.zeros((streams, count * size), np.float32)
    active = np.zeros((count, 2, streams), np.bool_)
    for t in range(count):
        for k in range(streams):
            for signal in range(signals):
                own = routes[k, signal, k] * speech[t, k]
                lent = routes[streams, signal, k] * speech[t, streams]
                gain, target = gains[signal, k], max(own, lent)
                if gain > 0 or target > 0:
                    active[t, int(lent > 0 and not speech[t, k]), k] = True
                    slope = np.float32(rise if target > gain else -fall)
                    low, high, result = min(gain, target), max(gain, target), out[k, t * size :]
                    for n in range(size):
                        ramp = min(max(gain + slope * np.float32(n + 1), low), high)
                        result[n] += blocks[t, signal, n] * ramp
                    gains[signal, k] = min(max(gain + slope * size, low), high)
    return out, active


@kernel
def _limit(audio: Real, ring: Real, mics: int, start: int, block: int, peak: Real) -> None:
    """A filter can amplify what a channel never held before. No block may be much louder than the
    microphones' recent `peak`, which follows the ring from `start` on."""
    for low in range(0, audio.shape[1], block):
        peak[0] = peak[0] * np.float32(PEAK_KEPT**block) + np.float32(TINY)
        for m in range(mics):
            for value in ring[m, (start + low) % ring.shape[1] :][:block]:
                peak[0] = max(peak[0], abs(value))
        for stream in audio:
            loudest = np.float32(0)
            for value in stream[low : low + block]:
                loudest = max(loudest, abs(value))
            if loudest > LOUDEST * peak[0]:
                stream[low : low + block] *= LOUDEST * peak[0] / loudest


def _routes(layout: Layout) -> Real:
    """A talker's stream has their own signal. The residual and what the filters of the silent let
    through make up the rest of the microphone: the spare stream's share, and a hedged one's.
    Someone unproven who talks alone is better off with no dereverberation than with another's."""
    routes = np.zeros((layout.streams + 1, layout.signals, layout.streams), np.float32)
    rest = [layout.residual, *(o.stream for o in layout.outlets if o.role == RESTING)]
    for outlet in layout.outlets:
        own = routes[outlet.stream, :, outlet.stream]
        own[rest], own[outlet.stream] = outlet.hedge, 1
        own[-1] = outlet.hedge * layout.alone(outlet.stream)
    if layout.spare is not None:
        lent = routes[layout.residual, :, layout.spare]
        lent[rest], lent[-1] = 1, layout.alone(None)
    return routes


class Stage(Protocol):
    """What separates: a `Convolver`, or an `Overlapper` of masks."""

    def replace(self, parts: Any, /) -> None: ...

    def process(self, start: int, end: int, /) -> Real: ...


class AudioPath:
    def __init__(self, ring: Ring, mics: int, timing: Timing, layout: Layout, stage: Stage) -> None:
        self._ring, self._mics, self._peak = ring.samples, mics, np.zeros(1, np.float32)
        self._selector = Selector(ring, mics, timing)
        self._timing, self._layout, self._stage = timing, layout, stage
        self._gate = Gate(layout, timing.rate, timing.block, timing.warning)
        self._waiting = np.zeros(
            (timing.warning // timing.block, layout.signals, timing.block), np.float32
        )
        self._routes = _routes(layout)
        self._gains = np.zeros((layout.signals, layout.streams), np.float32)
        self._slopes = 1 / timing.samples(ATTACK_MS), 1 / timing.samples(RELEASE_MS)

    def apply(self, update: Update) -> None:
        if update.filter is not None:
            self._stage.replace(update.filter)
        if update.layout != self._layout:
            self._gate.arrange(update.layout)
            self._layout, self._routes = update.layout, _routes(update.layout)

    def process(self, start: int, end: int) -> tuple[Real, Flags]:
        """The input got from `start` to `end`: (streams, samples), and whether each stream has
        its own talker and the residual on it, (blocks, 2, streams)."""
        timing = self._timing
        blocks = self._stage.process(start - timing.wait, end - timing.wait)
        self._selector.select(self._layout, start - timing.wait, blocks)
        speech = self._gate.decide(blocks)
        if timing.warning:
            queue = np.concatenate([self._waiting, blocks])
            blocks, self._waiting = queue[: len(blocks)], queue[len(blocks) :]
        audio, active = _mix(blocks, speech, self._routes, self._gains, *self._slopes)
        heard = start - timing.wait - timing.warning
        _limit(audio, self._ring, self._mics, heard, timing.block, self._peak)
        return audio, active
