"""Where the talkers are, in the units that the masks for a crowd start from.

A bearing is (2, microphones): the direct sound's delay at each, in samples, and its level, in units
that weigh about the same. Only differences between microphones count, so no geometry is needed.
A microphone at which a bearing is unknown has NaN.
"""

import numpy as np
from numpy.typing import NDArray

from streambss.dsp import Complex, Real
from streambss.models.gcc_phat import steering

LEVEL_DB = 6.0  # counts as much as a sample of delay,
COINCIDENT = 0.7  # but only at delays under this: behind a head it changes with every sound


def _per_db(delays: Real) -> Real:
    """What a level counts for, at these (bearings, microphones) delays."""
    spread = np.nanmax(delays, axis=1, keepdims=True) - np.nanmin(delays, axis=1, keepdims=True)
    return np.asarray(np.exp(-np.square(spread / COINCIDENT)) / LEVEL_DB)


def from_places(places: Real, rate: int, close: NDArray[np.bool_] | bool = False) -> Real:
    """From delays in ms and levels in dB. Levels count in full `close` to a microphone."""
    delays = places[:, 0] * np.float32(rate / 1000)
    per_db = np.where(np.reshape(close, (-1, 1)), np.float32(1 / LEVEL_DB), _per_db(delays))
    return np.stack([delays, per_db * places[:, 1]], axis=1)


def nearest(bearing: Real) -> int:
    """The microphone that hears it first or loudest, and so from the right side of any head.
    It is the first unless another is clearly better."""
    lateness = bearing[0] - bearing[1]
    lateness[0] -= 1
    return int(np.nan_to_num(lateness, nan=np.inf).argmin())


def direct_shapes(bearings: Real, bins: int) -> Complex:
    """The covariance of each one's direct sound: (bearings, microphones, microphones, bins).
    Where a bearing is unknown, the sound is taken to be unrelated to the rest."""
    gains = 10 ** (LEVEL_DB / 20 * np.nan_to_num(bearings[:, 1, :, None]))
    gains /= np.sqrt(np.square(gains).mean(axis=1, keepdims=True))
    paths = gains * steering(bearings[:, 0], np.linspace(0, np.pi, bins, dtype=np.float32))
    shapes: Complex = np.nan_to_num(paths.conj()[:, :, None] * paths[:, None])
    shapes[:, range(gains.shape[1]), range(gains.shape[1])] = np.square(gains)
    return shapes
