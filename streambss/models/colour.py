"""What a separated source should sound like, where the reference microphone is noisy.

Minimum distortion gives each source the colour that it has at one microphone. In noise that
colour is estimated raggedly from bin to bin, and a ragged gain rings like a room. A short beam at
the source hears less noise, and its colour is the steadier one to take.
"""

from functools import partial

import numpy as np
from scipy import ndimage

from streambss.dsp import TINY, Complex, Real
from streambss.dsp.linalg import adjoint, covariance, matmul, power, quadratic, solve, trace

BEAM_BINS = 161  # pooled, which makes the beam's filter about a millisecond long
LOADING = 4e-3
NOISY = 0.12  # the noise's share of the reference at which the two colours count alike

_pooled = partial(ndimage.uniform_filter1d, size=BEAM_BINS, mode="nearest")


def beam_gain(path: Complex, others: Complex, noise_share: Real, reference: int) -> Complex:
    """Per bin, the factor from the reference's colour towards the beam's.

    `path` is the source's steering, (1, channels, bins), and `others` the covariance to reject.
    """
    own = _pooled(covariance(path, 1 / (power(path).sum(axis=1) + TINY)))
    rest = _pooled(others * (1 / (trace(others) + TINY)))
    beam = solve(rest, own[:, reference, None], LOADING)
    beam *= 1 / (np.abs(beam).max(axis=0) + TINY)
    beam *= matmul(own[None, reference], beam).real / (quadratic(adjoint(beam), own) + TINY)
    gain = matmul(path, beam)[0, 0]
    gain *= 1 / np.sqrt(_pooled(power(gain)) + TINY)  # no band gets weaker
    noise = _pooled(noise_share) ** 2
    return np.asarray(1 + noise / (noise + NOISY**2) * (gain - 1))
