"""A place: the direct sound's delay in ms and level in dB at each microphone, (2, microphones).

Only differences between microphones count, so no geometry is needed. A microphone at which a place
is unknown has NaN.
"""

import numpy as np

from streambss.dsp import TINY, Complex, Real
from streambss.dsp.kernel import kernel

LEAST_SIZE_MS = 0.06  # that of the smallest arrays
OUTWARDS = 0.5  # floors, tables and ceilings scale all delays alike, so that counts this much
PAIR = 1.5  # times as much as on a ring, a difference of delay counts on two microphones
LEVEL_DB = 14.0  # counts as a radian, where there are no delays to go by
FALLEN, FALLEN_RADIANS = 0.3, 0.94  # a diffuse field's coherence, at this frequency times size
COHERENT, LOWEST_BINS = 0.15, 8  # with less coherence even there, only sensor noise was heard


@kernel
def offset(place: Real, other: Real) -> Real:
    """From one to the other, with a mean of zero, and zero where either is unknown."""
    out = other - place
    for row in range(2):
        mean = np.nanmean(out[row])
        for m in range(place.shape[1]):
            out[row, m] = 0 if np.isnan(out[row, m]) else out[row, m] - mean
    return out


@kernel
def moved(place: Real, towards: Real, share: float) -> Real:
    """That share of the way there. Where it was unknown, it takes the other's values."""
    out = place + np.float32(share) * offset(place, towards)
    for row in range(2):
        shift = np.nanmean(out[row] - towards[row])
        for m in range(place.shape[1]):
            out[row, m] = towards[row, m] + shift if np.isnan(out[row, m]) else out[row, m]
    return out


@kernel
def _apart(place: Real, other: Real, size_ms: float) -> float:
    known = one = two = both = levels = sum_one = sum_two = sum_levels = 0.0
    for m in range(place.shape[1]):
        a, b, level = place[0, m], other[0, m], other[1, m] - place[1, m]
        if not (np.isnan(a) or np.isnan(b)):
            known, sum_one, sum_two = known + 1, sum_one + a, sum_two + b
            one, two, both = one + a * a, two + b * b, both + a * b
            levels, sum_levels = levels + level * level, sum_levels + level
    if known < 2:
        return np.inf
    one = max(one / known - (sum_one / known) ** 2, 0)
    two = max(two / known - (sum_two / known) ** 2, 0)
    delays = one + two - 2 * (both / known - sum_one * sum_two / known**2)
    square = max(min(one, two), size_ms**2)
    outwards = (np.sqrt(one) - np.sqrt(two)) ** 2 * min(one, two) / square
    if known == 2:  # one delay is all that tells talkers apart, and reflections hardly move it
        outwards, square = 0, square / PAIR**2
    coincident = np.exp(-4 * (one + two + size_ms**2 - LEAST_SIZE_MS**2) / LEAST_SIZE_MS**2)
    levels = coincident * (levels / known - (sum_levels / known) ** 2) / LEVEL_DB**2
    return float(np.sqrt(max((delays - (1 - OUTWARDS**2) * outwards) / square + levels, 0)))


class Aperture:
    """The array's size, as the root mean square of a talker's delays. It makes angles of them."""

    def __init__(self, size_ms: float = LEAST_SIZE_MS) -> None:
        self.size_ms = size_ms

    def apart(self, place: Real, other: Real) -> float:
        """On a ring of microphones, about the angle between two places in radians."""
        return _apart(place, other, self.size_ms)

    def estimate(self, background: Complex, radians: Real) -> None:
        """The larger an array, the lower the frequency at which a room's sound loses coherence."""
        mics, scales = len(background), (np.diagonal(background.real).T + TINY) ** -0.5
        total = np.einsum("ijf,if,jf->f", background.real, scales, scales)
        coherence = (total - mics) / max(mics * mics - mics, 1)
        if (lowest := coherence[:LOWEST_BINS].mean()) > COHERENT:
            fallen = np.append(coherence[:-1] < FALLEN * lowest, True).argmax()
            self.size_ms = max(FALLEN_RADIANS / float(radians[fallen]), LEAST_SIZE_MS)
