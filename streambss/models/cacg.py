"""The complex angular central Gaussian mixture (Ito, Araki and Nakatani 2016), fitted by EM.

Equations are numbered as in Boeddeker, Rautenberg and Haeb-Umbach (2021). Masks are
(classes, frames, bins). The priors vary with time and are shared by all bins, so a start from
priors that tell the sources apart leaves no frequency permutation to solve.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from streambss.dsp import TINY, Complex, Real
from streambss.dsp.kernel import kernel
from streambss.dsp.levels import smooth
from streambss.dsp.linalg import covariance, invert, power, quadratic, trace, weighed
from streambss.models.permutation import align, reorder

LOADING = 1e-3
PRIOR_FLOOR = 1e-3  # lets a class win a frame back
LEAST_FORM = 1e-6  # only digital silence has less
LEAST_ODDS = 1e-13  # of a class against the likeliest; less would turn denormal, which is slow


@dataclass(frozen=True)
class Mixture:
    shapes: Complex  # (classes, channels, channels, bins), of unit trace
    priors: Real  # (classes, frames)
    masks: Real


def directions(spectra: Complex) -> Complex:
    """Frames of unit length (6)."""
    return weighed(spectra, 1 / np.sqrt(power(spectra).sum(axis=1) + TINY))


def shapes(unit: Complex, masks: Real, forms: Real, width: int = 1) -> Complex:
    """The M step (8), pooled over `width` bins: (classes, channels, channels, bins)."""
    sums = smooth(covariance(unit, masks / forms), width)
    return np.stack([weighed(total, 1 / (trace(total) + TINY)) for total in sums])


@kernel
def _posteriors(forms: Real, volumes: Real, priors: Real, channels: int) -> Real:
    """A density is (form x volume) ** -channels. Against the largest, it cannot overflow."""
    classes, frames, bins = forms.shape
    masks, floor = np.empty_like(forms), np.float32(LEAST_ODDS ** (1 / channels))
    least, ratio = np.empty(bins, np.float32), np.empty(bins, np.float32)
    total = np.empty(bins, np.float32)
    for t in range(frames):
        least[:], total[:] = np.inf, 0
        for k in range(classes):
            form, volume = forms[k, t], volumes[k]
            for f in range(bins):
                form[f] = max(form[f], np.float32(LEAST_FORM))
                least[f] = min(least[f], form[f] * volume[f])
        for k in range(classes):
            form, volume, mask = forms[k, t], volumes[k], masks[k, t]
            for f in range(bins):
                ratio[f], mask[f] = max(least[f] / (form[f] * volume[f]), floor), priors[k, t]
            for _ in range(channels):
                for f in range(bins):
                    mask[f] *= ratio[f]
            for f in range(bins):
                total[f] += mask[f]
        for k in range(classes):
            mask = masks[k, t]
            for f in range(bins):
                mask[f] /= total[f]
    return masks


def posteriors(
    unit: Complex, shape: Complex, priors: Real, loading: float = LOADING
) -> tuple[Real, Real]:
    """The E step (7): the masks, and the quadratic forms that the next M step needs."""
    inverses, log_determinants = zip(*(invert(matrix, loading) for matrix in shape), strict=True)
    forms, channels = quadratic(unit, np.stack(inverses)), unit.shape[1]
    volumes = np.exp(np.stack(log_determinants) / channels)
    floored = np.add(priors, PRIOR_FLOOR, dtype=np.float32, order="C")
    return _posteriors(forms, volumes, floored, channels), forms


def steps(
    spectra: Complex, masks: Real, width: int = 1, loading: float = LOADING, aligned: bool = False
) -> Iterator[Mixture]:
    """The model after each round of EM from these masks, which may have one bin for all.
    If `aligned`, the permutation solver runs after every E step."""
    unit, forms, priors = directions(spectra), np.ones((1, 1, 1), np.float32), masks.mean(axis=2)
    while True:
        shape = shapes(unit, masks, forms, width)
        masks, forms = posteriors(unit, shape, priors, loading)
        if aligned:
            reorder(align(masks), masks, forms, shape)
        priors = masks.mean(axis=2)  # (9)
        yield Mixture(shape, priors, masks)


def fit(spectra: Complex, priors: Real, iterations: int, width: int = 1) -> Real:
    """The masks after EM from (classes, frames) priors."""
    return next(islice(steps(spectra, priors[..., None], width), iterations - 1, None)).masks


def fit_blind(
    spectra: Complex, classes: int, iterations: int, loading: float = LOADING, seed: int = 0
) -> Mixture:
    """The paper's fit: from random masks, with the permutation solver inside EM."""
    masks = np.random.default_rng(seed).random((classes, *spectra.shape[::2]), np.float32)
    masks /= masks.sum(axis=0) + TINY
    rounds = steps(spectra, masks, loading=loading, aligned=True)
    return next(islice(rounds, iterations - 1, None))
