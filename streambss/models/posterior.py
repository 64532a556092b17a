"""What the mixtures of binaural cues share: which points count, and Bayes' rule."""

import numpy as np

from streambss.dsp import TINY, Complex, Real
from streambss.dsp.linalg import power

FAINT = 0.3  # of a bin's mean power: such a point counts half; counting all alike loses 0.6 dB
LEAST_EXPONENT = -30.0  # less would turn denormal, which is slow


def reliability(spectra: Complex, faint: float = FAINT) -> Real:
    """(frames, bins) weights for the M step. Pauses hold only reverberation and noise."""
    level = power(spectra).sum(axis=1)
    return np.asarray(level / (level + faint * level.mean(axis=0) + TINY))


def masks_of(log_joint: Real) -> Real:
    """The posteriors of (classes, frames, bins), in place."""
    log_joint -= log_joint.max(axis=0)
    masks = np.exp(np.maximum(log_joint, LEAST_EXPONENT, out=log_joint), out=log_joint)
    masks *= 1 / masks.sum(axis=0)
    return masks
