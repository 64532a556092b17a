"""Who is talking, decided block by block from the separated signals and from the tracker's news.

A signal is speech while, in some bands, it stands above its own noise and above what the other
signals leak into it. That leak is measured whenever the tracker hears one talker alone. One signal
is the residual: what no known talker accounts for.
"""

import numpy as np
from numpy.typing import NDArray

from streambss.dsp import TINY, Real
from streambss.dsp.butterflies import frequencies, transform, twiddles
from streambss.dsp.kernel import kernel
from streambss.dsp.levels import Levels, LevelState, floor_and_tail
from streambss.live.layout import PAUSING, RESTING, SPEAKING, UNUSED, Layout

# Each signal's seconds until it closes, its recent clarity, and its reverberation.
Memory = tuple[Real, Real, Real]
# Each stream's role; each signal's traits; the leaks, (to, from, bands); the memory; and the length
# in seconds of a block and of the hold.
Rules = tuple[NDArray[np.int64], Real, Real, Memory, float, float]
MARGIN, SOFTNESS, RISE = range(3)  # the traits

FRAME_MS = 16
BAND_EDGES_HZ = 125, 375, 625, 940, 1375, 2000, 2800, 3900, 5400, 7200
ABOVE_FLOOR = 6.0
FIRST_LEAK = 0.6  # of a talker into the other signals, until it is measured
BLEED = 2.0  # or, between talkers' own microphones, this many times what the direct sound gives
LEAKS, LEAK_FALL = (0.02, 3.0), 0.6  # its range, and its nepers a second
LEAK_RISES = 2.5, 0.3  # slower into the signal of someone who may still be talking unheard
MARGINS = 2.0, 0.5  # on the leaks: to open a stream, and to keep it open within a turn
HEDGED = 5.0  # more for the residual, while it is on the only talker's stream anyway
STRANGER_LEAK = 1.0  # of someone unknown into a talker's signal, against the residual
ECHO_LEAK = 0.0015  # of the predicted echo, what cancelling leaves
SPILL = 0.01  # of a signal's whole power, into any band of another
EVIDENCE = 0.9  # summed over bands, in nepers, that opens the gate
UNDENIABLE = 12.0  # against noise and echo alone, that opens the loudest signal if all are shut
HOLD_S = 0.3  # bridges the gaps within a phrase
# Speech that is hardly over the noise has words under it. At this evidence the hold is half way to
# its longest.
FAINT, LONGEST_HOLD_S, CLARITY_S = 5.0, 2.0, 0.5
DOUBT_S = 0.4  # until the noise is known, anything may be speech
# A soft gate weighs a signal against these shares of its leaks, from those who rest and those who
# talk, and of its own last 0.1 s.
SOFT_LEAKS, SOFT_LATE, LATE_S, LEAST_GAIN = (0.2, 0.3), 0.05, 0.066, 0.3
HIGH_BAND, HIGH_DOUBT = 6, 4.0  # fricatives have a say of their own, with this much more against it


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
def _excess(power: Real, floor: Real, tail: Real, roles: NDArray[np.int64], loud: Real) -> int:
    """Fill in how `loud` each signal is, for leaking into the others, and return the loudest.
    A stranger is spread over the filters of those who rest, so all but the loudest of those are
    added to the residual's `power`."""
    (signals, bands), residual = power.shape, len(roles)
    totals, resting = np.zeros(signals, np.float32), -1
    for j in range(signals):
        for b in range(bands):
            loud[j, b] = max(0, max(power[j, b], tail[j, b]) - 2 * floor[j, b])
            totals[j] += loud[j, b]
        for b in range(bands):
            loud[j, b] += np.float32(SPILL) * totals[j]
        if j < residual and roles[j] == RESTING and (resting < 0 or totals[j] > totals[resting]):
            resting = j
    for j in range(residual):
        for b in range(bands if roles[j] == RESTING and j != resting else 0):
            power[residual, b] += max(0, power[j, b] - 2 * floor[j, b])
            loud[j, b] = 0
    return int(totals[: residual + 1].argmax())


@kernel
def _evidence(power: Real, floor: Real, leak: Real, loud: Real, margin: float) -> float:
    """By how much a signal's bands exceed what noise and leaks explain."""
    evidence = 0.0
    for b in range(len(power)):
        explained = ABOVE_FLOOR * floor[b] + TINY
        for j in range(len(loud)):
            explained += margin * leak[j, b] * loud[j, b]
        if power[b] > explained:
            evidence += np.log(power[b] / explained)
    return evidence


@kernel
def _hold(power: Real, floor: Real, loud: Real, k: int, rules: Rules) -> None:
    """Count down signal k's time until it closes, and renew it if it holds speech."""
    roles, traits, leak, (left, clarity, _), block_s, hold_s = rules
    talking, left[k] = k < len(roles) and roles[k] >= PAUSING, left[k] - block_s
    if _evidence(power, floor, leak[k], loud, traits[MARGIN, k]) > EVIDENCE:
        clear = _evidence(power, floor, leak[-1], loud, MARGINS[0])
        clarity[k] += block_s / CLARITY_S * (min(clear, 4 * FAINT) - clarity[k])
        faint = talking / (1 + (clarity[k] / FAINT) ** 6)
        left[k] = max(left[k], hold_s + faint * (LONGEST_HOLD_S - HOLD_S))


@kernel
def _soft_gain(power: Real, floor: Real, k: int, rules: Rules) -> float:
    """A Wiener gain for the whole of stream k: that of its low or its high bands, whichever is
    greater. What a resting talker's filter passes is seldom their own voice."""
    roles, traits, leak, memory, block_s, _ = rules
    late, share, gain = memory[2][k], block_s / LATE_S, LEAST_GAIN
    for half in range(2):
        now = rest = 0.0
        for b in range(HIGH_BAND * half, len(floor) if half else HIGH_BAND):
            now, rest = now + power[k, b], rest + floor[b]
            for j in range(len(roles)):
                rest += SOFT_LEAKS[int(roles[j] >= PAUSING)] * leak[k, j, b] * power[j, b]
        late[half, 0] += 2 * share * (now + TINY - late[half, 0])
        late[half, 1] += share * (late[half, 0] - late[half, 1])
        rest = (
            traits[SOFTNESS, k] * (rest + SOFT_LATE * late[half, 1]) * (HIGH_DOUBT if half else 1)
        )
        gain = max(gain, 1 - rest / (now + rest + TINY))
    return gain


@kernel
def _measure(power: Real, floor: Real, loud: Real, j: int, rules: Rules) -> None:
    """Move the leaks of talker j towards a quantile of what is seen while they speak."""
    _, traits, leak, _, block_s, _ = rules
    for k in range(len(leak) - 1):
        for b in range(power.shape[1] if k != j else 0):
            if power[j, b] > ABOVE_FLOOR * floor[j, b]:
                more = power[k, b] - 2 * floor[k, b] > leak[k, j, b] * loud[j, b]
                change = 1 + block_s * (traits[RISE, k] if more else -LEAK_FALL)
                leak[k, j, b] = min(max(leak[k, j, b] * change, LEAKS[0]), LEAKS[1])


@kernel
def _decide(power: Real, floor: Real, tail: Real, rules: Rules) -> Real:
    roles, _, leak, (left, _, _), _, hold_s = rules
    gains = np.zeros((len(power), len(roles) + 1), np.float32)
    loud = np.empty(power.shape[1:], np.float32)
    alone = (roles >= PAUSING).sum() == 1 and roles.max() == SPEAKING
    for t in range(len(power)):
        loudest = _excess(power[t], floor[t], tail[t], roles, loud)
        for k in range(len(roles) + 1):
            role = roles[k] if k < len(roles) else UNUSED
            _hold(power[t, k], floor[t, k], loud, k, rules)
            gain = 1.0 if role == UNUSED else _soft_gain(power[t], floor[t, k], k, rules)
            gains[t, k] = gain * (left[k] > 0 or role == SPEAKING)
        if not gains[t].any():  # each may pass for a leak of the others, yet someone speaks
            clear = _evidence(power[t, loudest], floor[t, loudest], leak[-1], loud, MARGINS[0])
            left[loudest] = hold_s / 2 if clear > UNDENIABLE else left[loudest]
        if alone:
            _measure(power[t], floor[t], loud, int(roles.argmax()), rules)
    return gains


@kernel
def _gate(
    blocks: Real, analysis: tuple[Real, Real, Real, Real], levels: LevelState, rules: Rules
) -> Real:
    """In one call, for between blocks the caches go cold and each call costs more than its work."""
    power = _band_powers(blocks, *analysis)
    count, signals, bands = power.shape
    both = floor_and_tail(power.reshape(count, signals * bands), levels)
    return _decide(power, both[0].reshape(power.shape), both[1].reshape(power.shape), rules)


class Gate:
    def __init__(self, layout: Layout, rate: int, block: int, warning: int = 0) -> None:
        signals, streams, size = layout.signals - 1, layout.streams, rate * FRAME_MS // 1000
        rise = np.sin(np.linspace(0, np.pi / 2, size * 3 // 4, endpoint=False)) ** 2
        window = np.concatenate([rise, rise[::-3]]).astype(np.float32)  # favours the newest
        edges = np.array([hz * size // rate for hz in BAND_EDGES_HZ if hz < rate / 2])
        above = np.clip(frequencies(size) * size + 1 - edges[:, None], 0, 1)  # of each bin
        bands = (above[:-1] - above[1:]).astype(np.float32)
        analysis = np.zeros((signals, size), np.float32), window, twiddles(size), bands
        self._levels = Levels(signals * len(bands), block / rate, DOUBT_S)
        self._roles = np.zeros(streams, np.int64)
        self._traits = np.empty((3, streams + 1), np.float32)
        self._leak = np.zeros((streams + 2, signals, len(bands)), np.float32)
        self._leak[:streams, layout.residual] = STRANGER_LEAK
        self._leak[:, layout.residual + 1 :] = ECHO_LEAK  # the last row has that alone
        self._left, self._clarity = np.zeros((2, streams + 1), np.float32)
        self._clarity[:] = 2 * FAINT
        memory = self._left, self._clarity, np.zeros((streams, 2, 2), np.float32)
        times = block / rate, HOLD_S + warning / rate
        rules = self._roles, self._traits, self._leak, memory, *times
        self._settings = analysis, self._levels.state, rules
        self._layout = Layout(streams, layout.echo)
        self.arrange(layout)

    def arrange(self, layout: Layout) -> None:
        """Follow a new layout. A signal that gets a new talker starts from the residual's noise."""
        before, self._layout = self._layout, layout
        bands, residual = self._leak.shape[2], layout.residual
        known = {(outlet.stream, outlet.key) for outlet in before.outlets}
        self._roles[:], self._traits.T[:] = UNUSED, (MARGINS[0], 0, LEAK_RISES[0])
        if len(layout.outlets) == 1:
            self._traits[MARGIN, residual] += HEDGED * layout.outlets[0].hedge
        for outlet in layout.outlets:
            k = outlet.stream
            self._roles[k] = outlet.role
            margin = MARGINS[outlet.role >= PAUSING or outlet.lately]
            self._traits[:, k] = margin, outlet.softness, LEAK_RISES[outlet.lately]
            if (k, outlet.key) not in known:
                self._levels.copy(*(slice(n * bands, (n + 1) * bands) for n in (residual, k)))
                leak = np.clip(BLEED * 10 ** (-outlet.isolation / 10), LEAKS[0], FIRST_LEAK)
                self._leak[k, :residual] = self._leak[:residual, k] = leak
                self._leak[residual, k], self._leak[k, k] = FIRST_LEAK, 0
                self._clarity[k] = self._clarity[residual]
                if k == before.spare:  # whoever was on the residual has a filter of their own now
                    self._left[k], self._left[residual] = self._left[residual], 0

    def decide(self, blocks: Real) -> Real:
        """For contiguous (blocks, signals, samples): the gain of each stream and of the residual,
        which is zero unless it holds speech."""
        return _gate(blocks, *self._settings)
