"""A place: the direct sound's delay in ms and level in dB at each microphone, (2, microphones).

Only differences between microphones count, so no geometry is needed. A microphone at which a place
is unknown has NaN.
"""

import math

import numpy as np

from streambss.dsp import TINY, Complex, Real
from streambss.dsp.kernel import kernel

LEAST_SIZE_MS = 0.06  # that of the smallest arrays
OUTWARDS = 0.5  # floors, tables and ceilings scale all delays alike, so that counts this much
PAIR = 1.5  # times as much as on a ring, a difference of delay counts on two microphones
PANNED = 0.9  # radians for a unit of distance between gains, where there are no delays to go by
NEAR_DB = 18.0, 9.0  # under the loudest, a delay is chance: in an array, and on spaced microphones
CLOSE_DB = 5.0, 15.0  # over most others, a microphone is a talker's own: in an array the second
ISOLATED_DB = 21.0  # over the others, a microphone is as clean as a filter would make it
PANNED_MS = 0.01  # with less delay than this, the levels are a mixer's and not an array's
CLEARLY_DB, NEPERS = 3.0, np.log(10) / 20
SPACED_MS = 1.0  # the size that is taken for spaced microphones
WIDE_MS, WIDE_SHARE, WIDE_SOUNDS = 0.5, 0.3, 8  # which have such delays in this share of so many
FALLEN, FALLEN_RADIANS = 0.3, 0.94  # a diffuse field's coherence, at this frequency times size
# With less coherence even in these bins only sensor noise was heard, or the microphones are spaced.
COHERENT, LOWEST_BINS = (0.15, 0.35), 8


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
def _by_delays(place: Real, other: Real, size_ms: float, near_db: float) -> tuple[float, float]:
    """The square of the distance, at the microphones that these places reach within `near_db` of
    their loudest, on average. Also how far delays can tell these two apart at all, from 0 to 1."""
    least = np.nanmax(place[1]) + np.nanmax(other[1]) - 2 * near_db
    known = near = one = two = both = sum_one = sum_two = 0.0
    for m in range(place.shape[1]):
        a, b = place[0, m], other[0, m]
        if not (np.isnan(a) or np.isnan(b)):
            known += 1
            if place[1, m] + other[1, m] > least:
                near, sum_one, sum_two = near + 1, sum_one + a, sum_two + b
                one, two, both = one + a * a, two + b * b, both + a * b
    if near < 2:
        return (np.inf if known < 2 else 0.0), 0.0
    one = max(one / near - (sum_one / near) ** 2, 0)
    two = max(two / near - (sum_two / near) ** 2, 0)
    delays = one + two - 2 * (both / near - sum_one * sum_two / near**2)
    square = max(min(one, two), size_ms**2)
    outwards = (np.sqrt(one) - np.sqrt(two)) ** 2 * min(one, two) / square
    if near == 2:  # one delay is all that tells talkers apart, and reflections hardly move it
        outwards, square = 0, square / PAIR**2
    coincident = np.exp(-4 * (one + two + size_ms**2 - LEAST_SIZE_MS**2) / LEAST_SIZE_MS**2)
    return max(delays - (1 - OUTWARDS**2) * outwards, 0) / square, 1 - coincident


@kernel
def _by_levels(place: Real, other: Real) -> float:
    """The square of the distance between the gains, at unit length. Unlike decibels, those do not
    swing with the noise at a microphone that hardly hears the talker."""
    one = two = both = 1e-30
    for m in range(place.shape[1]):
        a, b = np.exp(NEPERS * place[1, m]), np.exp(NEPERS * other[1, m])
        if not (np.isnan(a) or np.isnan(b)):
            one, two, both = one + a * a, two + b * b, both + a * b
    return max(2 - 2 * both / np.sqrt(one * two), 0)


@kernel
def _apart(place: Real, other: Real, size_ms: float) -> float:
    spaced = size_ms >= SPACED_MS
    delays, telling = _by_delays(place, other, size_ms, NEAR_DB[int(spaced)])
    if telling > 0.999 and not spaced:
        return float(np.sqrt(delays))
    levels = _by_levels(place, other)
    # A room or a turning head moves levels a little, so only large differences count in full.
    levels *= levels if spaced or not telling else (1 - telling) * PANNED**2
    return float(np.sqrt(delays + levels))


@kernel
def _deviation(delays: Real) -> float:
    return float(np.nanstd(delays))


class Aperture:
    """The array's size, as the root mean square of a talker's delays. It makes angles of them.

    Microphones that are `spaced` about a room or a table are no array. There levels tell talkers
    apart, and a delay counts only at a microphone that is about as near as the nearest."""

    def __init__(self, size_ms: float = LEAST_SIZE_MS) -> None:
        self.size_ms = size_ms
        self._wide = 0.0  # the recent share of sounds with delays that no compact array has
        self._coherence = 0.0  # of the background, at the lowest frequencies

    @property
    def spaced(self) -> bool:
        return self.size_ms >= SPACED_MS

    def apart(self, place: Real, other: Real) -> float:
        """On a ring of microphones, about the angle between two places in radians."""
        return _apart(place, other, self.size_ms)

    def close(self, place: Real) -> bool:
        """Whether a talker there has a microphone of their own, as with a headset or a lapel."""
        lead = lead_db(place)
        if lead > CLOSE_DB[0]:
            return lead > CLOSE_DB[1] or self.spaced or _deviation(place[0]) < PANNED_MS
        return False

    def odd(self, place: Real) -> bool:
        """Whether an array hears it so unevenly that a microphone is likelier to be failing."""
        return LEAST_SIZE_MS < self.size_ms < SPACED_MS and lead_db(place) > CLOSE_DB[1]

    def hear(self, delays: Real) -> None:
        """Those of a clear sound."""
        self._wide += (float(_deviation(delays) > WIDE_MS) - self._wide) / WIDE_SOUNDS
        if self._wide > WIDE_SHARE and self._coherence < COHERENT[1]:
            self.size_ms = SPACED_MS

    def estimate(self, background: Complex, radians: Real) -> None:
        """The larger an array, the lower the frequency at which a room's sound loses coherence."""
        mics, scales = len(background), (np.diagonal(background.real).T + TINY) ** -0.5
        total = np.einsum("ijf,if,jf->f", background.real, scales, scales)
        coherence = (total - mics) / max(mics * mics - mics, 1)
        self._coherence = lowest = coherence[:LOWEST_BINS].mean()
        if lowest > COHERENT[self.spaced]:
            fallen = np.append(coherence[:-1] < FALLEN * lowest, True).argmax()
            self.size_ms = max(FALLEN_RADIANS / float(radians[fallen]), LEAST_SIZE_MS)


def lead_db(place: Real) -> float:
    """How much louder a talker there is at one microphone than at most of the others."""
    levels = sorted(level for level in place[1].tolist() if not math.isnan(level))
    return float(levels[-1] - levels[len(levels) // 2 - 1]) if levels else 0.0


def best_microphone(place: Real, usual: int = 0) -> int:
    """The one that hears a talker there best: the `usual` one, unless another is clearly louder."""
    levels = np.where(np.isnan(place[1]), -np.inf, place[1])
    levels[usual] += CLEARLY_DB
    return int(levels.argmax()) if np.isfinite(levels).any() else usual
