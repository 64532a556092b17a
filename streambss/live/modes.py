"""The engine's two modes: a linear filter, or masks if there are more streams than microphones."""

import math

from streambss.audio.ring import Ring
from streambss.dsp.partitioned import Convolver
from streambss.live.audio_path import Stage
from streambss.live.masks.masker import FRAME_MS, Overlapper
from streambss.live.timing import Timing
from streambss.live.update import Update
from streambss.live.wiring import Wiring

CROSS_FADE_MS = 16
LIGHT_BLOCK_MS, LIGHT_LATENCY_MS = 16, 24  # a daemon's cost is mostly its waking up for each block


def clock(wiring: Wiring, latency_ms: float, resampling_s: float) -> tuple[Timing, float]:
    """The timing, and the latency that it has: masks need a whole frame, and the light profile
    its long block, whatever is asked."""
    frame_ms = block_ms = 0
    if wiring.by_masks:
        frame_ms = FRAME_MS
        latency_ms = max(latency_ms, frame_ms + math.ceil(1000 * resampling_s))
    elif wiring.light:
        block_ms, latency_ms = LIGHT_BLOCK_MS, max(latency_ms, LIGHT_LATENCY_MS)
    latency_s, echo = latency_ms / 1000 - resampling_s, bool(wiring.playback)
    return Timing.of(wiring.rate, latency_s, echo, frame_ms, block_ms), latency_ms


def stage(ring: Ring, timing: Timing, wiring: Wiring, first: Update) -> Stage:
    if wiring.by_masks:
        return Overlapper(ring, timing, first.filter)
    fade_blocks = timing.samples(CROSS_FADE_MS) // timing.block
    return Convolver(ring.samples, first.filter, first.layout.signals, fade_blocks)
