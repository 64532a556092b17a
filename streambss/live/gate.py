"""Who is talking, decided block by block from the separated signals themselves.

A signal is speech while, in some bands, it stands above its own noise and above what the other
signals can leak into it. One signal is the remainder: what no known talker accounts for.
"""

import numpy as np
from numpy.typing import NDArray

from streambss.dsp import TINY, Real
from streambss.dsp.butterflies import frequencies, transform, twiddles
from streambss.dsp.kernel import kernel
from streambss.dsp.levels import Levels, LevelState, floor_and_tail
from streambss.live.layout import Layout

Flags = NDArray[np.bool_]
Rules = tuple[Real, Real, NDArray[np.int64], int]  # leaks, odds, blocks until each closes, hold

FRAME_MS = 16
BAND_EDGES_HZ = 125, 375, 625, 940, 1375, 2000, 2800, 3900, 5400, 7200
ABOVE_FLOOR = 6.0
TALKER_LEAK = 0.5  # of one talker into another's signal, with a margin
YOUNG_LEAK = 1.2  # the same while the others' filters are still learning to null them
REMAINDER_LEAK = 1.0  # of a talker into the remainder
STRANGER_LEAK = 4.0  # of someone unknown into a talker's signal, against the remainder
SPILL = 0.01  # of a signal's whole power, into any band of another
EVIDENCE = 0.9  # summed over bands, in nepers, that opens the gate
UNDENIABLE = 12.0  # against noise and echo alone, that opens the likeliest stream if all are shut
STRANGER_ODDS = 6.0  # which is the remainder's, unless another is this much louder
HOLD_S = 0.3  # bridges the gaps within a phrase
DOUBT_S = 0.4  # until the noise is known, anything may be speech
ECHO_LEAK = 0.003  # of the predicted echo, what cancelling leaves


@kernel
def _band_powers(blocks: Real, frames: Real, window: Real, turns: Real, bands: Real) -> Real:
    """(blocks, signals, bands), of `frames` as each block moves in. `bands` weigh the bins."""
    (count, _, block), (signals, size) = blocks.shape, frames.shape
    power, tapered = np.zeros((count, signals, len(bands)), np.float32), np.empty_like(frames)
    for t in range(count):
        for k in range(signals):
            kept, newest = frames[k, block:], frames[k, size - block :]
            for n in range(size - block):
                frames[k, n] = kept[n]
            for n in range(block):
                newest[n] = blocks[t, k, n]
            for n in range(size):
                tapered[k, n] = frames[k, n] * window[n]
        spectra = transform(tapered, turns).reshape(signals, 2, size // 2)
        for k in range(signals):
            for b in range(len(bands)):
                total = np.float32(0)
                for f in range(size // 2):
                    total += bands[b, f] * (spectra[k, 0, f] ** 2 + spectra[k, 1, f] ** 2)
                power[t, k, b] = total
    return power


@kernel
def _evidence(power: Real, floor: Real, leak: Real, loud: Real) -> float:
    """By how much a signal's bands exceed what noise and leaks explain."""
    evidence = 0.0
    for b in range(len(power)):
        explained = ABOVE_FLOOR * floor[b] + TINY
        for j in range(len(loud)):
            explained += leak[j] * loud[j, b]
        if power[b] > explained:
            evidence += np.log(power[b] / explained)
    return evidence


@kernel
def _decide(power: Real, floor: Real, tail: Real, rules: Rules) -> Flags:
    leak, odds, left, hold = rules
    (blocks, signals, bands), streams = power.shape, len(odds)
    active, loud = np.zeros((blocks, signals), np.bool_), np.empty((signals, bands), np.float32)
    for t in range(blocks):
        likeliest, most = 0, np.float32(0)
        for j in range(signals):
            total = np.float32(0)
            for b in range(bands):
                loud[j, b] = max(0, max(power[t, j, b], tail[t, j, b]) - 2 * floor[t, j, b])
                total += loud[j, b]
            for b in range(bands):
                loud[j, b] += np.float32(SPILL) * total
            if j < streams and total * odds[j] > most:
                likeliest, most = j, total * odds[j]
        for k in range(signals):
            evidence = _evidence(power[t, k], floor[t, k], leak[k], loud)
            left[k] = hold if evidence > EVIDENCE else max(0, left[k] - 1)
        if not left[:streams].any():  # each may pass for a leak of the others, yet someone speaks
            k = likeliest
            if _evidence(power[t, k], floor[t, k], leak[-1], loud) > UNDENIABLE:
                left[k] = hold // 2
        for k in range(signals):
            active[t, k] = left[k] > 0
    return active


@kernel
def _gate(
    blocks: Real,
    analysis: tuple[Real, Real, Real, Real],
    levels: LevelState,
    rules: Rules,
    lone: int,
    remainder: int,
) -> tuple[Flags, Real]:
    """In one call, for between blocks the caches go cold and each call costs more than its work."""
    power = _band_powers(blocks, *analysis)
    count, signals, bands = power.shape
    both = floor_and_tail(power.reshape(count, signals * bands), levels)
    floor, tail = both[0].reshape(power.shape), both[1].reshape(power.shape)
    if lone >= 0:  # the remainder grows as their filter is trusted, faster than its floor follows
        for t in range(count):
            for b in range(bands):
                floor[t, remainder, b] = max(floor[t, remainder, b], floor[t, lone, b])
    return _decide(power, floor, tail, rules), power


class Gate:
    power: Real  # (blocks, signals, bands), at the latest decision

    def __init__(self, layout: Layout, rate: int, block: int, warning: int = 0) -> None:
        signals, size = layout.signals - 1, rate * FRAME_MS // 1000
        rise = np.sin(np.linspace(0, np.pi / 2, size * 3 // 4, endpoint=False)) ** 2
        window = np.concatenate([rise, rise[::-3]]).astype(np.float32)  # favours the newest
        edges = np.array([hz * size // rate for hz in BAND_EDGES_HZ if hz < rate / 2])
        above = np.clip(frequencies(size) * size + 1 - edges[:, None], 0, 1)  # of each bin
        self._bands = (above[:-1] - above[1:]).astype(np.float32)
        self._analysis = np.zeros((signals, size), np.float32), window, twiddles(size), self._bands
        self._levels = Levels(signals * len(self._bands), block / rate, DOUBT_S)
        self._hold = int((HOLD_S * rate + warning) // block)
        self._leak = np.zeros((signals + 1, signals), np.float32)  # the last row: echo alone
        self._left = np.zeros(signals, np.int64)  # blocks until each closes
        self._layout = layout
        self.arrange(layout)

    @property
    def settled(self) -> bool:
        """Whether the noise is known, so that an open gate means more than doubt."""
        return self._levels.sure

    def arrange(self, layout: Layout) -> None:
        """Follow a new filter. A signal that comes into use starts from the remainder's noise."""
        before, self._layout, bands = self._layout, layout, len(self._bands)
        source = slice(before.remainder * bands, (before.remainder + 1) * bands)
        for signal in layout.used - before.used if layout.talkers else layout.used:
            self._levels.copy(source, slice(signal * bands, (signal + 1) * bands))
        if layout.remainder != before.remainder:
            # Whoever was on the old one has a filter of their own now, unless nobody has.
            self._left[layout.remainder] = 0 if layout.talkers else self._left[before.remainder]
        self._leak[:] = TALKER_LEAK
        self._leak[:, layout.young] = YOUNG_LEAK
        self._leak[:, layout.remainder] = STRANGER_LEAK
        self._leak[layout.remainder] = REMAINDER_LEAK
        self._leak[layout.remainder, layout.young] = 2 * REMAINDER_LEAK
        self._leak[-1] = 0
        self._leak[:, layout.streams + 1 :] = ECHO_LEAK
        np.fill_diagonal(self._leak, 0)
        odds = np.where(np.arange(layout.streams) == layout.remainder, STRANGER_ODDS, 1)
        rules = self._leak, odds.astype(np.float32), self._left, self._hold
        lone = layout.talkers[0] if len(layout.talkers) == 1 else -1
        self._settings = self._analysis, self._levels.state, rules, lone, layout.remainder

    def decide(self, blocks: Real) -> Flags:
        """For contiguous (blocks, signals, samples): whether each but the hedge is speech."""
        speech, self.power = _gate(blocks, *self._settings)
        return speech
