"""Overdetermined independent vector analysis (Scheibler and Ono 2019) by iterative projection.

Equations are numbered as in Boeddeker, Rautenberg and Haeb-Umbach (2021). `demix` is
(channels, sources, bins), and `mixture` is the channels' covariance (19).
"""

from collections.abc import Callable

import numpy as np

from streambss.dsp import TINY, Complex, Real
from streambss.dsp.levels import smooth
from streambss.dsp.linalg import adjoint, covariance, identity, loaded, matmul, powers, solve

VARIANCE_BINS = 7  # one variance for all bins, as in (13), loses about 2 dB
VARIANCE_FLOOR = 5e-3  # of a source's mean power: the weight of frames in which it is silent
FLAT_FLOOR = 1e-6  # the same for the paper's model, where it only keeps the weights finite
LOADING = 1e-6  # of a batch fit; about what float32 can resolve

# From the spectra and the filters to the sources' variances: (sources, frames, bins or 1).
SourceModel = Callable[[Complex, Complex], Real]


def mixture_of(spectra: Complex) -> Complex:
    """(19), loaded so that a dead channel leaves it invertible."""
    return loaded(covariance(spectra, 1 / len(spectra)), LOADING)


def from_identity(spectra: Complex, sources: int) -> Complex:
    return identity(*spectra.shape[1:])[:, :sources].copy()


def from_eigenvectors(spectra: Complex, sources: int) -> Complex:
    """The principal components, strongest first."""
    vectors = np.linalg.eigh(mixture_of(spectra).transpose(2, 0, 1))[1]
    return np.ascontiguousarray(vectors.transpose(1, 2, 0)[:, ::-1][:, :sources])


def least_squares(
    spectra: Complex, estimates: Complex, width: int = 1, loading: float = 1e-4
) -> Complex:
    """The filters that best give another method's `estimates` (23), pooled over `width` bins."""
    cross = matmul(adjoint(spectra), estimates)
    return solve(smooth(covariance(spectra), width), smooth(cross, width), loading)


def steering(demix: Complex, mixture: Complex) -> Complex:
    """(sources, channels, bins), for a background that is uncorrelated with the sources."""
    cross = matmul(adjoint(demix), mixture)
    gram = matmul(cross, demix)
    scale = 1 / np.sqrt(np.maximum(np.diagonal(gram).real.T, 0) + TINY)[:, None]
    return np.asarray(scale * solve(gram * scale * scale.swapaxes(0, 1), scale * cross, 1e-5))


def weighted_covariances(spectra: Complex, variance: Real) -> Complex:
    """(sources, channels, channels, bins): line 6 of the paper's algorithm."""
    return covariance(spectra, np.divide(1, variance.swapaxes(0, 1), order="C"))


def project(demix: Complex, weighted: Complex, mixture: Complex, loading: float) -> Complex:
    """Update each source's filter in turn: lines 7 to 12."""
    demix = demix.copy()
    for k, matrix in enumerate(weighted):
        column = solve(matrix, adjoint(steering(demix, mixture)[k : k + 1]), loading)[:, 0]
        column /= np.abs(column).max(axis=0) + TINY
        demix[:, k] = column
    return demix


def scaled(demix: Complex, mixture: Complex, reference: int | list[int]) -> Complex:
    """Each source as the reference channel hears it, or its own of these: minimum distortion, for
    all at once."""
    return demix * steering(demix, mixture)[np.arange(demix.shape[1]), reference]


def minimum_distortion(demix: Complex, mixture: Complex, reference: int) -> Complex:
    """(21): `scaled`, for each source by itself."""
    return np.hstack([scaled(demix[:, [k]], mixture, reference) for k in range(demix.shape[1])])


def flat_variances(spectra: Complex, demix: Complex) -> Real:
    """The paper's source model, one variance for all bins: (13) and line 4."""
    variance = powers(spectra, demix, pooled=True)
    return np.asarray(variance / (variance.mean(axis=1, keepdims=True) + TINY) + FLAT_FLOOR)


def local_variances(spectra: Complex, demix: Complex) -> Real:
    """Each source's power around each bin, relative to its mean."""
    variance = smooth(powers(spectra, demix), VARIANCE_BINS)
    variance *= 1 / (variance.mean(axis=1, keepdims=True) + TINY)
    variance += VARIANCE_FLOOR
    return variance


def fit(
    spectra: Complex,
    demix: Complex,
    iterations: int,
    model: SourceModel = flat_variances,
    loading: float = LOADING,
    projections: int = 1,
) -> Complex:
    """Algorithm 1 from that start. The paper's model leaves the filters at the scale of line 8;
    any other compares neighbouring bins, so it gets them as channel 0 hears the sources."""
    mixture = mixture_of(spectra)
    for _ in range(iterations):
        variance = model(spectra, demix)
        weighted = covariance(spectra, np.divide(1 / len(spectra), variance, out=variance))
        for _ in range(projections):
            demix = project(demix, weighted, mixture, loading)
        if model is flat_variances:
            norms = [output_power(demix[:, [k]], matrix)[0] for k, matrix in enumerate(weighted)]
            least = LOADING * np.einsum("kiif->kf", weighted.real) / len(demix)  # or rounding's 0
            demix *= 1 / np.sqrt(np.maximum(norms, least) + TINY)
        else:
            demix = scaled(demix, mixture, 0)
    return demix


def output_power(demix: Complex, matrix: Complex) -> Real:
    return np.asarray(np.maximum((demix.conj() * matmul(matrix, demix)).real.sum(axis=0), 0))
