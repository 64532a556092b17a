"""The talkers' delays between two microphones, from the PHAT histogram (Aarabi 2002).

Every frame votes for the peak of its GCC-PHAT. A delay is in samples, and positive if the second
microphone hears the talker later.
"""

from dataclasses import dataclass

import numpy as np
import scipy  # loads `signal` on first use, which spares the live engine its memory
from scipy import ndimage

from streambss.dsp import TINY, Complex, Real
from streambss.dsp.linalg import power
from streambss.models.gcc_phat import REACH_MS, Gcc

STEPS = 4  # per sample
BLUR = 1.3  # in steps: one talker's votes make one peak, and talkers a sample apart make two
MEMORY = 0.7  # per frame, of the level that a point must rise above to count as direct sound
LEAST_SHARE, LEAST_VOTES = 0.02, 8  # of a talker; reflections and chance seldom reach both
AMPLE_VOTES = 30  # a sentence in a long recording
PIECE = 256  # frames correlated at a time


@dataclass(frozen=True)
class Peaks:
    """The most prominent comes first."""

    delays: Real
    votes: Real  # above the histogram's floor
    talkers: int  # so many stand out clearly
    possible: int  # and so many enough to be believed, if talkers are expected


def peaks(pair: Complex, rate: int) -> Peaks:
    """Of (frames, 2, bins) spectra."""
    reach = REACH_MS * rate // 1000 * STEPS
    counts = _histogram(pair, reach)
    counts[reach] += 1e-3  # so that there always is a peak
    blurred = ndimage.gaussian_filter1d(counts, BLUR, mode="constant")
    places, facts = scipy.signal.find_peaks(blurred, prominence=0)
    votes = facts["prominences"] * BLUR * np.sqrt(2 * np.pi)
    order, least = np.argsort(-votes), LEAST_SHARE * counts.sum()
    talkers = int(np.sum(votes >= max(least, LEAST_VOTES)))
    possible = int(np.sum(votes > min(least, AMPLE_VOTES)))
    delays = (places[order] - reach) / STEPS
    return Peaks(delays.astype(np.float32), votes[order].astype(np.float32), talkers, possible)


def _histogram(pair: Complex, reach: int) -> Real:
    """Only rising points count: without that, reverberation buries the talkers at the sides."""
    level, cross = power(pair).sum(axis=1), pair[:, 0].conj() * pair[:, 1]
    before = scipy.signal.lfilter([0, 1 - MEMORY], [1, -MEMORY], level, axis=0).astype(np.float32)
    cross *= np.maximum(level - before, 0) / (level + TINY) / (np.abs(cross) + TINY)
    gcc = Gcc(np.linspace(0, np.pi, pair.shape[2], dtype=np.float32), reach / STEPS, 1 / STEPS)
    cross, counts = cross[cross.any(axis=1)], np.zeros(len(gcc.lags), np.float32)
    for first in range(0, len(cross), PIECE):
        correlations = gcc.correlate(cross[first : first + PIECE])
        counts += np.bincount(correlations.argmax(axis=1), minlength=len(counts))
    return counts
