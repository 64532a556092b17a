"""Streaming sample-rate conversion with a short, fixed look-ahead, and delays that slide.

General-purpose resamplers buffer tens of milliseconds, more than the whole latency budget.
"""

from functools import cache
from math import gcd

import numpy as np
from numpy.typing import NDArray

from streambss.dsp.kernel import kernel

REACH = 20  # samples at the lower rate on each side: flat to 7 kHz at 16 kHz, for 1.25 ms
KAISER_BETA = 7.0  # about 70 dB of stop-band attenuation
DELAY_REACH, DELAY_PHASES = 16, 256  # samples on each side, and steps between two samples


@kernel
def _polyphase(
    x: NDArray[np.float32], phases: NDArray[np.float32], start: int, down: int, count: int
) -> NDArray[np.float32]:
    up, taps = phases.shape
    out = np.empty((len(x), count), np.float32)
    for n in range(count):
        first, phase = divmod(start + n * down, up)
        weights = phases[phase]
        for channel in range(len(x)):
            span = x[channel, first : first + taps]
            total = np.float32(0)
            for tap in range(taps):
                total += span[tap] * weights[tap]
            out[channel, n] = total
    return out


class Resampler:
    """Converts (channels, samples) chunks. Output n lies at time n / target_rate, with no shift.

    It is returned once the input reaches `lookahead_s` past that time, whatever the chunking.
    """

    def __init__(self, channels: int, source_rate: int, target_rate: int) -> None:
        common = gcd(source_rate, target_rate)
        self._up, self._down = target_rate // common, source_rate // common
        band = min(1.0, target_rate / source_rate)
        reach = 0 if source_rate == target_rate else int(REACH / band)
        self.lookahead_s = reach / source_rate
        lags = np.arange(-reach, reach + 1) - np.arange(self._up)[:, None] / self._up
        taper = np.i0(KAISER_BETA * np.sqrt(1 - (lags / (reach + 1)) ** 2))
        phases = np.sinc(band * lags) * taper
        self._phases = (phases / phases.sum(axis=1, keepdims=True)).astype(np.float32)
        self._held = np.zeros((channels, reach), np.float32)
        self._start = 0  # of the next output's window in `_held`, in 1 / up samples

    def process(self, samples: NDArray[np.float32]) -> NDArray[np.float32]:
        if not self.lookahead_s:
            return samples
        held = np.ascontiguousarray(np.concatenate([self._held, samples], axis=1))
        windows = held.shape[1] - self._phases.shape[1] + 1
        count = max(0, -((self._start - windows * self._up) // self._down))
        out = _polyphase(held, self._phases, self._start, self._down, count)
        used, self._start = divmod(self._start + count * self._down, self._up)
        self._held = held[:, used:]
        return out

    def flush(self) -> NDArray[np.float32]:
        """The outputs that were waiting for input past the end."""
        return self.process(np.zeros((len(self._held), self._phases.shape[1] // 2), np.float32))


def delayed(
    ring: NDArray[np.float32],
    start: int,
    count: int,
    delays: NDArray[np.float64],
    slopes: NDArray[np.float64],
    ahead: int,
) -> NDArray[np.float32]:
    """So many samples from `start` on, of (channels, capacity) with sample n at n % capacity.

    Each channel's delay grows by its slope at every sample. A whole delay copies the samples.
    No delay may be under -`ahead`. Close to that the filter is shorter, to look no further ahead.
    """
    return _slide(ring, start, count, delays, slopes, ahead, _interpolators())


@cache
def _interpolators() -> NDArray[np.float32]:
    """(reach, phase, taps), for the point that is phase / DELAY_PHASES after tap reach - 1."""
    reach = np.arange(1, DELAY_REACH + 1)[:, None, None]
    phase = np.linspace(0, 1, DELAY_PHASES + 1)[:, None]
    lags = np.arange(2 * DELAY_REACH) - (reach - 1) - phase
    window = np.cos(np.pi / 2 * lags / (reach + 0.5)) ** np.minimum(reach / 2, 3).round()
    taps = np.sinc(lags) * window * (np.arange(2 * DELAY_REACH) < 2 * reach)
    return np.asarray(taps / taps.sum(axis=2, keepdims=True), np.float32)


@kernel
def _slide(
    ring: NDArray[np.float32],
    start: int,
    count: int,
    delays: NDArray[np.float64],
    slopes: NDArray[np.float64],
    ahead: int,
    interpolators: NDArray[np.float32],
) -> NDArray[np.float32]:
    out = np.empty((len(ring), count), np.float32)
    for c in range(len(ring)):
        delay, last = delays[c], delays[c] + slopes[c] * count
        low = int(np.floor(-max(delay, last))) - DELAY_REACH
        span = np.empty(count + int(abs(last - delay)) + 2 * DELAY_REACH + 3, np.float32)
        at = (start + low) % ring.shape[1]
        for n in range(len(span)):
            span[n], at = ring[c, at], at + 1 if at + 1 < ring.shape[1] else 0
        for n in range(count):
            steps = round((delay + slopes[c] * n) * DELAY_PHASES)
            whole, phase = divmod(-steps, DELAY_PHASES)
            reach = min(DELAY_REACH, ahead - whole)
            if phase == 0 or reach < 1:
                out[c, n] = span[n + whole - low]
                continue
            given, taps = span[n + whole - low - reach + 1 :], interpolators[reach - 1, phase]
            total = np.float32(0)
            for tap in range(2 * reach):
                total += given[tap] * taps[tap]
            out[c, n] = total
    return out
