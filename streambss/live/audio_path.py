"""The audio path: filter, then gate. Its cost is constant and it never waits for the learner."""

from typing import Any, Protocol

import numpy as np

from streambss.audio.ring import Ring
from streambss.dsp import Real
from streambss.dsp.kernel import kernel
from streambss.dsp.partitioned import Convolver
from streambss.live.gate import Flags, Gate
from streambss.live.timing import Timing
from streambss.live.update import Filter

CROSS_FADE_MS = 16
ATTACK_MS, RELEASE_MS = 1, 24


@kernel
def _open(
    blocks: Real, speech: Flags, hedged: int, gains: Real, rise: float, fall: float
) -> tuple[Real, Flags]:
    """Add the hedge, and ramp each stream in and out. It is active until the ramp out is over."""
    count, _, size = blocks.shape
    out = np.zeros((len(gains), count * size), np.float32)
    active = np.empty((count, len(gains)), np.bool_)
    for k in range(len(gains)):
        for t in range(count):
            slope = np.float32(rise if speech[t, k] else -fall)
            active[t, k] = speech[t, k] or gains[k] > 0
            if active[t, k]:
                result, gain, share = out[k, t * size :], gains[k], np.float32(k == hedged)
                for n in range(size):
                    ramp = gain + slope * np.float32(n + 1)
                    given = blocks[t, k, n] + share * blocks[t, -1, n]
                    result[n] = given * min(max(ramp, np.float32(0)), np.float32(1))
                gains[k] = min(max(gain + slope * size, 0), 1)
    return out, active


class Stage(Protocol):
    """What separates: a `Convolver`, unless another is given."""

    def replace(self, parts: Any, /) -> None: ...

    def process(self, start: int, end: int, /) -> Real: ...


class AudioPath:
    def __init__(
        self, ring: Ring, timing: Timing, first: Filter, stage: Stage | None = None
    ) -> None:
        parts, layout = first.parts, first.layout
        self._timing, signals = timing, layout.signals
        fade_blocks = timing.samples(CROSS_FADE_MS) // timing.block
        self._convolver: Stage = stage or Convolver(ring.samples, parts, signals, fade_blocks)
        self._gate = Gate(layout, timing.rate, timing.block, timing.warning)
        self._waiting = np.zeros(
            (timing.warning // timing.block, signals, timing.block), np.float32
        )
        self._layout, self._stranger = layout, False
        self._fallback: Filter | None = None
        self._gated: list[tuple[Flags, Real]] = []
        self._gains = np.zeros(layout.streams, np.float32)
        self._slopes = 1 / timing.samples(ATTACK_MS), 1 / timing.samples(RELEASE_MS)

    def replace(self, new: Filter, fallback: Filter | None = None) -> None:
        self._convolver.replace(new.parts)
        self._gate.arrange(new.layout)
        self._layout, self._fallback, self._stranger = new.layout, fallback, True

    def take_gated(self) -> tuple[Flags, Real]:
        """The gate's decisions since the last call, and the band powers behind them."""
        (speech, power), self._gated = zip(*self._gated, strict=True), []
        return np.concatenate(speech), np.concatenate(power)

    def process(self, start: int, end: int) -> tuple[Real, Flags]:
        """The input got from `start` to `end`: (streams, samples), and (blocks, streams) flags."""
        timing = self._timing
        if self._fallback and end - start > timing.block:
            each = [self.process(n, n + timing.block) for n in range(start, end, timing.block)]
            return np.hstack([audio for audio, _ in each]), np.vstack([flags for _, flags in each])
        blocks = self._convolver.process(start - timing.wait, end - timing.wait)
        speech = self._gate.decide(blocks)
        self._gated.append((speech, self._gate.power))
        hedged = self._layout.hedged
        if self._fallback:
            before, self._stranger = self._stranger, bool(speech[0, self._layout.remainder])
            if self._stranger and not before and self._gate.settled:
                self.replace(self._fallback)
        if timing.warning:
            queue = np.concatenate([self._waiting, blocks])
            blocks, self._waiting = queue[: len(blocks)], queue[len(blocks) :]
        return _open(blocks, speech, hedged, self._gains, *self._slopes)
