"""Beamformers from time-frequency masks."""

import numpy as np

from streambss.dsp import TINY, Complex, Real
from streambss.dsp.linalg import covariance, matmul, solve, trace

LOADING = 1e-4
LEAST_REST = 1e-3  # keeps the rest's covariance sound where a mask takes everything


def mvdr(spectra: Complex, masks: Real, reference: int | None, loading: float = LOADING) -> Complex:
    """Souden's MVDR for each of (sources, frames, bins) masks: (channels, sources, bins).

    With no `reference` each source gets the channel with the best expected SNR (Erdogan et al.
    2016).
    """
    beams = []
    for mask in masks:
        own, rest = covariance(spectra, np.stack([mask, np.maximum(1 - mask, LEAST_REST)]))
        ratio = solve(rest, own, loading)
        choices = ratio / (trace(ratio) + TINY)
        if reference is None:
            signal, noise = (
                (choices.conj() * matmul(matrix, choices)).real.sum(axis=(0, 2))
                for matrix in (own, rest)
            )
            beams.append(choices[:, np.argmax(signal / (noise + TINY))])
        else:
            beams.append(choices[:, reference])
    return np.stack(beams, axis=1)
