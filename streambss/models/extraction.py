"""Counting talkers by extracting them, one at a time, for as long as each is real.

The next talker is looked for where the remainder is strongest against those already found, and
OverIVA refines all of them together. Reverberation that is extracted in this way never outweighs
the talker that it follows; a real talker has moments of their own.
"""

import numpy as np
from scipy import ndimage

from streambss.dsp import TINY, Complex, Real
from streambss.dsp.levels import smooth
from streambss.dsp.linalg import covariance, matmul, powers, solve
from streambss.dsp.stft import Stft
from streambss.dsp.whole import analyse
from streambss.models import activity, overiva, permutation

FRAME_MS, HOP_MS, TAPER = 128, 64, 1.0
BINS = 512  # up to 4 kHz, where nearly all of speech is
MOST_TALKERS = 8  # at once; the work grows with their square
SEED_FRAMES = 5  # about a syllable, which is mostly one talker's
SEED_ITERATIONS, SEED_LOADING = 3, 1e-3  # of the power method
STAGES, USUAL_STAGES, PROJECTIONS = (2, 5, 4, 6, 6, 6), 3, 2  # iterations between judgements
LOADING, LOADING_PER_FRAME = 1e-5, 0.01
ENVELOPE_BINS, ENVELOPE_FLOOR = 31, 1e-2  # a bin's mean is taken over 240 Hz, past the harmonics
ALIGN_FLOOR = 0.1  # of a bin's mean power: points that are fainter belong to nobody
PROOF_FRAMES = 6  # a talker's best 0.4 s
QUIET = 0.1  # a share of the bands that counts against all signals, so that faint ones prove little
DOMINANCE = 0.5  # in those frames; reverberation gets 0.2 to 0.4, and talkers 0.6 to 0.9
PROMISING, SETTLED, RISING = 0.25, 0.7, 0.02  # between these it gets more stages while it rises


def find_talkers(signals: Real, rate: int) -> tuple[Complex, Complex]:
    """The spectra that were searched, and a filter for each talker in them."""
    spectra = analyse(Stft.of(rate, FRAME_MS, HOP_MS, TAPER), signals, BINS)
    mixture, demix = overiva.mixture_of(spectra), overiva.from_identity(spectra, 0)
    while demix.shape[1] < min(MOST_TALKERS, len(signals)):
        seed = _seed(spectra, mixture, demix, shares_of(spectra, demix)[-1])
        if (more := _proven(spectra, overiva.scaled(np.hstack([demix, seed]), mixture, 0))) is None:
            break
        demix = more
    return spectra, demix


def loading(spectra: Complex) -> float:
    """For OverIVA, so that few frames give cautious filters."""
    return LOADING + LOADING_PER_FRAME / len(spectra)


def shares_of(spectra: Complex, demix: Complex) -> Real:
    power = powers(spectra, np.hstack([demix, _remainder(demix)]))
    return activity.shares(power, HOP_MS / 1000, 1000 / FRAME_MS)


def dominance(shares: Real) -> Real:
    """How far each talker rules the frames in which they are clearest."""
    ruled = shares[:-1] / (shares.sum(axis=0) + QUIET)
    return np.asarray(np.sort(ruled)[:, -PROOF_FRAMES:].mean(axis=1))


def _proven(spectra: Complex, demix: Complex) -> Complex | None:
    """The last stage of OverIVA at which every output is a talker. Given long enough it gives
    up someone who said a word or two, and on a small array it needs long to find anyone."""
    proven, before = None, 0.0
    for stage, iterations in enumerate(STAGES, 1):
        if stage >= USUAL_STAGES:
            demix = _aligned(spectra, demix)
        demix = overiva.fit(spectra, demix, iterations, _envelopes, loading(spectra), PROJECTIONS)
        least = float(dominance(shares_of(spectra, demix)).min())
        if least > DOMINANCE:
            proven = demix
        if stage >= USUAL_STAGES and not max(PROMISING, before + RISING) < least <= SETTLED:
            break
        before = least
    return proven


def _remainder(demix: Complex) -> Complex:
    """The filter for what the talkers leave of channel 0."""
    remainder: Complex = -demix.sum(axis=1, keepdims=True)
    remainder[0] += 1
    return remainder


def _seed(spectra: Complex, mixture: Complex, demix: Complex, unexplained: Real) -> Complex:
    """The filter, uncorrelated with the others, that most favours the least explained moment."""
    peak = int(ndimage.uniform_filter1d(unexplained, SEED_FRAMES, mode="constant").argmax())
    moment = slice(max(0, peak - SEED_FRAMES // 2), peak + SEED_FRAMES // 2 + 1)
    heard, seed = covariance(spectra[moment], unexplained[moment, None] ** 2), _remainder(demix)
    for _ in range(SEED_ITERATIONS):
        seed = solve(mixture, matmul(heard, seed), SEED_LOADING)
        if demix.size:
            seed -= matmul(demix, matmul(overiva.steering(demix, mixture), seed))
        seed /= np.abs(seed).max(axis=0) + TINY
    return seed


def _aligned(spectra: Complex, demix: Complex) -> Complex:
    """IVA can settle with two talkers swapped above some frequency. This swaps them back."""
    power = powers(spectra, demix)
    power *= 1 / (power.sum(axis=0) + ALIGN_FLOOR * power.mean(axis=1).sum(axis=0) + TINY)
    return np.take_along_axis(demix, permutation.align(power)[None], axis=1)


def _envelopes(spectra: Complex, demix: Complex) -> Real:
    """One variance for all bins, which holds them to one talker. Each counts by its amplitude
    against its own mean, so that no loud bin decides alone."""
    amplitude = np.sqrt(powers(spectra, demix))
    scale = 1 / (smooth(amplitude.mean(axis=1), ENVELOPE_BINS) + TINY)
    variance = np.square(amplitude @ scale[..., None])
    return np.asarray(variance / (variance.mean(axis=1, keepdims=True) + TINY) + ENVELOPE_FLOOR)
