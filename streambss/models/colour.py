"""What a separated source should sound like, where the reference microphone is noisy.

Minimum distortion gives each source the colour that it has at one microphone. In noise that
colour is estimated raggedly from bin to bin, and a ragged gain rings like a room. A short beam at
the source hears less noise, and its colour is the steadier one to take.
"""

import numpy as np

from streambss.dsp import TINY, Complex, Real
from streambss.dsp.levels import Values, smooth
from streambss.dsp.linalg import (
    adjoint,
    covariance,
    matmul,
    power,
    quadratic,
    solve,
    trace,
    weighed,
)

BAND_BINS, POOLED_BANDS = 32, 5  # which makes the beam's filter about a millisecond long
SAMPLED = 4  # one bin in so many is enough for the beam
LOADING = 4e-3
NOISY = 0.12  # the noise's share of the reference at which the two colours count alike


def _pooled(values: Values, every: int = 1) -> Values:
    """From every so many bins to bands. The last bin is left out."""
    bands = values[..., :-1].reshape(*values.shape[:-1], -1, BAND_BINS // every)
    return smooth(
        bands @ np.full(BAND_BINS // every, every / BAND_BINS, values.dtype), POOLED_BANDS
    )


def _spread(bands: Values) -> Values:
    """From bands to all bins."""
    bins = np.repeat(bands, [*[BAND_BINS] * (bands.shape[-1] - 1), BAND_BINS + 1], axis=-1)
    return smooth(bins, BAND_BINS + 1)


def beam_gain(path: Complex, others: Complex, noise_share: Real, reference: int) -> Complex:
    """Per bin, the factor from the reference's colour towards the beam's.

    `path` is the source's steering, (1, channels, bins), and `others` the covariance to reject.
    """
    some, others = path[..., ::SAMPLED], others[..., ::SAMPLED]
    own = _pooled(covariance(some, 1 / (power(some).sum(axis=1) + TINY)), SAMPLED)
    rest = _pooled(weighed(others, 1 / (trace(others) + TINY)), SAMPLED)
    beam = solve(rest, own[:, reference, None], LOADING)
    beam *= 1 / (np.abs(beam).max(axis=0) + TINY)
    beam *= matmul(own[None, reference], beam).real / (quadratic(adjoint(beam), own) + TINY)
    gain = matmul(path, _spread(beam))[0, 0]
    gain *= _spread(1 / np.sqrt(_pooled(power(gain)) + TINY))  # no band gets weaker
    noise = _spread(_pooled(noise_share)) ** 2
    return np.asarray(1 + noise / (noise + NOISY**2) * (gain - 1))
