"""Sawada, Araki and Makino's cue (2007): a source's whitened frames lie along one complex line.

This is (3) of Chandna and Wang (2014), for any number of channels.
"""

from dataclasses import dataclass

import numpy as np

from streambss.dsp import TINY, Complex, Real
from streambss.dsp.linalg import covariance, matmul, quadratic, trace
from streambss.models.cacg import directions

LEAST_EIGENVALUE = 1e-4  # against the largest, so that whitening does not raise rounding errors
LEAST_VARIANCE = 1e-3  # so that no class collapses on a few points
SQUARINGS = 6  # the 64th power of a covariance is its principal component


def whitener(spectra: Complex) -> Complex:
    """The matrices that make the frames' directions uncorrelated."""
    values, vectors = np.linalg.eigh(covariance(directions(spectra)).transpose(2, 0, 1))
    gains = (np.maximum(values / (values[:, -1:] + TINY), LEAST_EIGENVALUE)) ** -0.5
    return np.ascontiguousarray((vectors * gains[:, None]).transpose(1, 2, 0), np.complex64)


def whitened(spectra: Complex, matrices: Complex) -> Complex:
    return directions(matmul(spectra, matrices))


@dataclass(frozen=True)
class Lines:
    """A line is held as its projector, which unlike a vector has no arbitrary phase."""

    projectors: Complex  # (classes, channels, channels, bins)
    variances: Real  # (classes, bins), of the distance from the line

    @classmethod
    def fit(cls, unit: Complex, weights: Real) -> "Lines":
        """The M step, from whitened frames and (classes, frames, bins) weights."""
        scatters = np.stack([_of_unit_trace(total) for total in covariance(unit, weights)])
        projectors = np.stack([_principal(scatter) for scatter in scatters])
        along = (scatters * projectors.conj()).real.sum(axis=(1, 2))
        return cls(projectors, np.maximum((1 - along) / (unit.shape[1] - 1), LEAST_VARIANCE))

    def add_log_density(self, unit: Complex, total: Real) -> None:
        precisions = 1 / self.variances
        total += quadratic(unit, self.projectors * precisions[:, None, None])
        total -= (precisions + (unit.shape[1] - 1) * np.log(self.variances))[:, None]


def _principal(matrix: Complex) -> Complex:
    for _ in range(SQUARINGS):
        matrix = _of_unit_trace(matmul(matrix, matrix))
    return matrix


def _of_unit_trace(matrix: Complex) -> Complex:
    return np.asarray(matrix * (1 / (trace(matrix) + TINY)))
