"""Until somebody is known, the residual is whichever microphone hears a sound far best.

In an array that is always the first. With a microphone each, the first word may be at any.
"""

import numpy as np
from numpy.typing import NDArray

from streambss.audio.ring import Ring
from streambss.dsp import Real
from streambss.dsp.kernel import kernel
from streambss.dsp.levels import Levels, LevelState, floor_and_tail
from streambss.live.layout import Layout
from streambss.live.timing import Timing

FIRST, CURRENT = 4.0, 2.0  # times the power: in favour of those microphones
FADE_MS = 64  # of the slowest filter
ABOVE_FLOOR = 4.0  # what is less may be the noise of a poor microphone


@kernel
def _select(
    heard: Real, microphones: NDArray[np.intp], levels: LevelState, chosen: int, out: Real
) -> int:
    """Returns the last block's choice. `heard` has the look-ahead too. The last signal of `out`
    becomes what the others lack of each choice."""
    (count, _, block), first = out.shape, microphones[0]
    lead, power = heard.shape[1] - count * block, np.empty((1, len(heard)), np.float32)
    for t in range(count):
        for m in range(len(heard)):
            power[0, m] = np.square(heard[m, t * block : (t + 1) * block + lead]).mean()
        both, before, most = floor_and_tail(power, levels), chosen, -1.0
        for m in microphones:
            loud = max(power[0, m], both[1, 0, m])
            clear = loud * FIRST if m == first else loud - ABOVE_FLOOR * both[0, 0, m]
            merit = clear * (CURRENT if m == before else 1.0)
            if merit > most:
                most, chosen = merit, m
        for n in range(block if chosen != first or before != first else 0):
            old, new = heard[before, t * block + n], heard[chosen, t * block + n]
            out[t, -1, n] = old + (new - old) * (n + 1) / block - out[t, :-1, n].sum()
    return chosen


class Selector:
    def __init__(self, ring: Ring, mics: int, timing: Timing) -> None:
        self._ring, self._mics, self._timing = ring, mics, timing
        self._levels, self._chosen = Levels(mics, timing.block / timing.rate), 0
        self._until = 0  # it goes on until the first talker's filter has faded in

    def select(self, layout: Layout, start: int, blocks: Real) -> None:
        """Amend the residual in these (blocks, signals, samples), from the input at `start`."""
        timing, microphones = self._timing, layout.microphones
        if layout.empty:
            self._until = start + len(blocks) * timing.block + timing.samples(FADE_MS)
        if start < self._until and microphones:
            blocks = blocks[: (self._until - start) // timing.block]
            heard = self._ring.read(start - timing.lead, start + len(blocks) * timing.block)
            before = self._chosen if self._chosen in microphones else microphones[0]
            mics, out = np.array(microphones), blocks[:, : layout.residual + 1]
            self._chosen = _select(heard[: self._mics], mics, self._levels.state, before, out)
