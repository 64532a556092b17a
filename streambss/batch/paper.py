"""The methods of Boeddeker, Rautenberg and Haeb-Umbach (2021), on (channels, samples) arrays.

The paper's STFT sizes are for 8 kHz. Here they are in milliseconds, as (frame, shift).
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice
from typing import Literal

import numpy as np

from streambss.batch.bootstrap import PLAIN, Bootstrap
from streambss.batch.offline.split import Split, Splitter
from streambss.dsp import TINY, Complex, Real
from streambss.dsp.linalg import matmul, power
from streambss.dsp.stft import Stft
from streambss.dsp.whole import analyse, synthesise
from streambss.models import beamforming, cacg, extraction, overiva
from streambss.models.bagging import WARM_ROUNDS, Original
from streambss.models.permutation import match, reorder
from streambss.models.wpe import Predictor

Sizes = tuple[int, int]

WPE_MS, SMM_MS, IVA_MS = (64, 16), (128, 16), (256, 32)  # 512/128, 1024/128 and 2048/256
WPE_LAGS, WPE_ITERATIONS = range(2, 12), 3  # the paper names none; a delay of 3 loses 0.9 dB
WPE_UNKNOWNS = 64  # per bin, at most: with over 6 microphones fewer lags do better, and cost less
WPE_FLOOR = 1e-4  # of the variance; the paper has none, but float32 needs one
SMM_ITERATIONS = 25  # with the solver inside EM, more bring nothing
IVA_ITERATIONS, STARTED_ITERATIONS = 50, 20  # from nothing, and from another method's result
LOADING = 1e-6  # only what float32 needs


def wpe(signals: Real, rate: int, sizes_ms: Sizes = WPE_MS) -> Real:
    """Every channel without its late reverberation."""
    stft = Stft.of(rate, *sizes_ms)
    lags = WPE_LAGS[: max(2, WPE_UNKNOWNS // len(signals))]
    predictor = Predictor(stft, lags, 1, WPE_FLOOR, 0, least_loading=LOADING)
    spectra = analyse(stft, signals)
    filters = predictor.fit(spectra, WPE_ITERATIONS)
    return synthesise(stft, predictor.dereverberated(spectra, filters), signals.shape[1])


@dataclass(frozen=True)
class Smm:
    """The spatial mixture model's parameters, as the bootstrap averages them."""

    shapes: Complex
    priors: Real

    def masks(self, spectra: Complex) -> Real:
        return cacg.posteriors(cacg.directions(spectra), self.shapes, self.priors, LOADING)[0]

    def replica(self, spectra: Complex, masks: Real) -> tuple["Smm", Real]:
        rounds = cacg.steps(spectra, self.masks(spectra), loading=LOADING)
        fit = next(islice(rounds, WARM_ROUNDS - 1, None))
        reorder(match(fit.masks, masks), fit.masks, fit.shapes)
        return Smm(fit.shapes, fit.masks.mean(axis=2)), fit.masks


def smm_fit(spectra: Complex, talkers: int, seed: int = 0) -> tuple[Smm, Real]:
    """The spatial mixture model and its masks: the talkers' and then the noise's."""
    fit = cacg.fit_blind(spectra, talkers + 1, SMM_ITERATIONS, LOADING, seed)
    heard = np.einsum("ktf,tf->k", fit.masks, power(spectra).sum(axis=1))
    order = np.argsort(-heard / (fit.masks.sum(axis=(1, 2)) + TINY))  # noise has the faint points
    return Smm(fit.shapes[order], fit.priors[order]), fit.masks[order]


def smm_beams(spectra: Complex, talkers: int, seed: int = 0) -> Complex:
    """(10) for the talkers and then the noise."""
    return beamforming.mvdr(spectra, smm_fit(spectra, talkers, seed)[1], None, LOADING)


def smm(
    signals: Real,
    rate: int,
    talkers: int,
    sizes_ms: Sizes = SMM_MS,
    by: Literal["mvdr", "mask"] = "mvdr",
    bootstrap: Bootstrap = PLAIN,
) -> Real:
    """(talkers + 1, samples), the noise last. Masks are applied to channel 0."""
    stft = Stft.of(rate, *sizes_ms)
    spectra = analyse(stft, signals)
    model, masks = smm_fit(spectra, talkers)
    if bootstrap.fits:  # its priors know the neighbourhood already, so the mean masks only blur
        masks = bootstrap.bag(Original(signals, rate, stft, model, masks)).by_parameters(spectra)
    if by == "mask":
        estimates = masks.swapaxes(0, 1) * spectra[:, :1]
    else:
        estimates = matmul(spectra, beamforming.mvdr(spectra, masks, None, LOADING))
    return synthesise(stft, estimates, signals.shape[1])


def iva(
    signals: Real,
    rate: int,
    talkers: int,
    sizes_ms: Sizes = IVA_MS,
    start: Literal["identity", "eigenvectors"] | Real | Complex = "identity",
) -> Real:
    """(talkers + 1, samples), the noise last, if there is a channel to spare for it.

    `start` may also be (channels, sources, bins) filters for this STFT, or (sources, samples)
    estimates that are matched by least squares (23).
    """
    stft, sources = Stft.of(rate, *sizes_ms), min(talkers + 1, len(signals))
    spectra = analyse(stft, signals)
    if isinstance(start, str):
        starts = {"identity": overiva.from_identity, "eigenvectors": overiva.from_eigenvectors}
        demix = starts[start](spectra, sources)
    elif start.ndim == 3:
        demix = start[:, :sources].astype(np.complex64)
    else:
        estimates = analyse(stft, start[:sources].real.astype(np.float32))
        demix = overiva.least_squares(spectra, estimates, loading=LOADING)
    demix = overiva.fit(
        spectra, demix, IVA_ITERATIONS if isinstance(start, str) else STARTED_ITERATIONS
    )
    demix = overiva.minimum_distortion(demix, overiva.mixture_of(spectra), 0)
    estimates = matmul(spectra, demix)
    return synthesise(stft, estimates, signals.shape[1])[np.argsort(-_speech(estimates))]


def smm_iva(signals: Real, rate: int, talkers: int) -> Real:
    """The paper's best chain: the mixture model's beams start the IVA at twice their size."""
    return iva(signals, rate, talkers, start=smm(signals, rate, talkers))


def splitter(method: Callable[[Real, int, int], Real]) -> Splitter:
    """The paper is told how many talk. Where the user has not said, they are counted first."""

    def split(signals: Real, rate: int, speakers: int | None, dereverb: bool) -> Split:
        dry = wpe(signals, rate) if dereverb else signals
        talkers = speakers or extraction.find_talkers(dry, rate)[1].shape[1]
        return Split.of(method(dry, rate, talkers)[:talkers] if talkers else dry[:0], dry, rate)

    return split


def _speech(estimates: Complex) -> Real:
    """Each output's energy above its steady level: speech is loud, and comes and goes."""
    energy = power(estimates).sum(axis=2)
    return np.asarray(np.maximum(energy - 2 * np.median(energy, axis=0), 0).sum(axis=0))
