"""Telling a reflection or a leak of someone's speech from a second talker.

Two people's loudness and vowels often agree for a moment, but their pitches do not. So extracts are
compared by their harmonics.
"""

import numpy as np

from streambss.dsp import TINY, Complex, Real
from streambss.dsp.levels import smooth
from streambss.dsp.linalg import power
from streambss.refit import beam

BAND, ENVELOPE_BINS = slice(12, 256), 25  # up to 4 kHz
LAGS = 4  # frames by which a copy may be later
ALIKE = 0.22  # a remark over someone has less than this, and their reflection 0.3 to 0.7
SAME = 0.8  # with this much it is one sound under two names, whichever is louder


def repeats(own: Complex, spectra: Complex, masks: Real, frames: slice, doubt: float) -> bool:
    """Whether in these frames `own` is a copy of anyone who has one of the `masks`. A weaker one
    must be more alike by the `doubt`, for a quiet talker's extract holds some of a loud one."""
    for mask in masks:
        other = beam.rough(spectra, mask, np.ones((len(spectra), 1), np.float32), 0)
        mine, theirs = (power(each[frames, 0, BAND]) for each in (own, other))
        if _likeness(mine, theirs) > (ALIKE + doubt if mine.sum() < theirs.sum() else SAME):
            return True
    return False


def _likeness(later: Real, earlier: Real) -> float:
    a, b = (roots - smooth(roots, ENVELOPE_BINS) for roots in np.sqrt(np.sqrt([later, earlier])))
    lengths = np.sqrt(np.vdot(a, a) * np.vdot(b, b)) + TINY
    return max(
        float(np.vdot(a[lag:], b[: len(b) - lag]) / lengths) for lag in range(min(LAGS, len(a)))
    )
