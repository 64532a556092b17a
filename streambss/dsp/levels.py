"""Following levels over time, and smoothing them over frequency."""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from streambss.dsp import TINY, Complex, Real
from streambss.dsp.kernel import kernel

Values = TypeVar("Values", Real, Complex)
LevelState = tuple[NDArray[np.float64], int, float, float, float]

DIGITAL_SILENCE = 1e-26
FLOOR_SMOOTHING_S = 0.06  # evens out noise, and still dips between syllables
FLOOR_SPAN_S = 0.8  # the floor is the least level of the last one to two such spans
TAIL_DB_PER_S = 120.0  # how slowly a room's sound dies away: a T60 of half a second


@kernel
def _smooth(rows: Real, width: int, step: int) -> Real:
    """Not a running sum, whose rounding in loud bins would swamp the quiet ones after them."""
    out, length, reach = np.zeros_like(rows), rows.shape[1], width // 2 * step
    padded, share = np.empty(length + 2 * reach, np.float32), np.float32(1 / width)
    for n in range(len(rows)):
        row, total, middle = rows[n], out[n], padded[reach:]
        for i in range(length):
            middle[i] = row[i] * share
        for i in range(reach):  # the edge values go on for ever
            padded[i], middle[length + i] = middle[i % step], middle[length - step + i % step]
        for shift in range(0, width * step, step):
            shifted = padded[shift:]
            for i in range(length):
                total[i] += shifted[i]
    return out


def smooth(values: Values, width: int) -> Values:
    """The mean over an odd number of neighbours on the last axis."""
    if width == 1 or not values.size:
        return values
    rows = np.ascontiguousarray(values).view(np.float32)
    flat = _smooth(rows.reshape(-1, rows.shape[-1]), width, values.itemsize // 4)
    return flat.view(values.dtype).reshape(values.shape)


def quantile(values: Real, share: float) -> float:
    """The nearest of a few values; a tenth of the cost of `np.quantile`."""
    return float(np.sort(values)[round(share * (len(values) - 1))])


@kernel
def floor_and_tail(power: Real, levels: LevelState) -> Real:
    """`Levels.follow` for kernels: (floor and tail, frames, envelopes)."""
    state, span, step, decay, doubt = levels
    out = np.empty((2, *power.shape), np.float32)
    for i in range(power.shape[1]):
        level, least, least_before, tail, age, quiet = state[i]
        for t in range(len(power)):
            now = power[t, i] + np.float32(TINY)
            quiet = min(quiet + 1, span) if now < DIGITAL_SILENCE else 0
            # Before and after long digital silence, nothing is known of the noise.
            age = 0 if quiet == span or (quiet and not age) else age + 1
            age -= span * (age > 3 * span)
            level += max(step, 1 / max(age, 1)) * (now - level)
            if age * step < 1:  # a level of few frames is no minimum yet
                least = least_before = level
            elif age % span == 0:
                least, least_before = level, least
            least = min(least, level)
            out[0, t, i] = min(least, least_before) * min(1, (age + 1) / (doubt + 1)) ** 4
            out[1, t, i], tail = tail, max(tail * decay, now)
        state[i] = level, least, least_before, tail, age, quiet
    return out


class Levels:
    """The noise floor and the reverberant tail of several power envelopes.

    For the first `doubt_s` the floor is understated, since all that was heard may be speech.
    """

    def __init__(self, envelopes: int, hop_s: float, doubt_s: float = 0) -> None:
        self._state = np.zeros((envelopes, 6))
        span, decay = round(FLOOR_SPAN_S / hop_s), 10 ** (-TAIL_DB_PER_S * hop_s / 10)
        self.state = self._state, span, hop_s / FLOOR_SMOOTHING_S, decay, doubt_s / hop_s

    @property
    def sure(self) -> bool:
        """Whether the doubt is over."""
        return bool(self._state[:, 4].max() >= self.state[-1])

    def copy(self, source: slice, target: slice) -> None:
        self._state[target] = self._state[source]

    def follow(self, power: Real) -> tuple[Real, Real]:
        """For each of (frames, ...): the floor, and what is left of the frames before it."""
        flat = np.ascontiguousarray(power.reshape(len(power), -1))
        floor, tail = floor_and_tail(flat, self.state)
        return floor.reshape(power.shape), tail.reshape(power.shape)
