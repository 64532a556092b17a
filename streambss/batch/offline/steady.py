"""Filters that hold for a whole window. For talkers who keep still they beat any one turn's."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from streambss.batch.offline.split import Split
from streambss.batch.offline.stillness import steady_shares
from streambss.dsp import Complex, Real
from streambss.dsp.linalg import matmul
from streambss.dsp.stft import Stft
from streambss.dsp.whole import analyse, filtered, synthesise
from streambss.models import extraction, masking, overiva
from streambss.models.bearings import from_places, nearest
from streambss.models.postfilter import denoise
from streambss.models.wpe import Predictor

CROWDED = 0.3  # of the time, with no microphone to spare
GATE_MS = 32  # the fade at a turn's ends; between turns a recogniser would read the leaks
WPE_MS, WPE_DELAY = (64, 16), 2
UNKNOWNS, MASKED_UNKNOWNS = 60, 40  # per bin; before masks, more gain nothing
MOST_TAPS = 20  # a stereo pair's; later reverberation is too faint to predict
WPE_TUNING = 3, 1e-3, 0.03, 0.5  # see `Predictor`
IVA_MS, IVA_ITERATIONS = 256, 3  # later iterations fit the talkers' own fluctuations
SHORT_S = 20  # with less than this the IVA's frames overlap by three quarters, not by half
COMPANY_S, COMPANY_ITERATIONS = 4.0, 2  # of each member's speech, for filters of their own
MASKS_MS = 128, 32  # 0.9 dB better than the live mode's 64 ms
MASK_ITERATIONS, WIENER_ROUNDS = 12, 2  # twice as many of either gain under 0.2 dB


def blended(
    signals: Real,
    talkers: Real,
    speaking: NDArray[np.bool_],
    places: Real,
    rate: int,
    dereverb: bool,
) -> tuple[Real, NDArray[np.bool_]]:
    """The `talkers` as each turn's own filter gave them, with as much of the steady filter's output
    as suits each, and when they speak. The signals have unit level."""
    if len(talkers) <= len(signals):
        shares = steady_shares(signals, talkers, rate)[:, None]
        steady = _by_filters(signals, rate, talkers, speaking, dereverb)
    elif np.mean(speaking.sum(axis=0) >= len(signals)) > CROWDED:
        shares, steady = np.ones((1, 1), np.float32), _by_masks(signals, rate, places, dereverb)
        speaking = speaking | Split.speech(steady[:-1], steady.sum(axis=0, keepdims=True), rate)
        steady = steady[:-1]
    else:
        return talkers, speaking
    gates = ndimage.uniform_filter1d(speaking, rate * GATE_MS // 1000, output=np.float32)
    steady = np.stack([denoise(talker, rate) for talker in steady]) * gates
    return talkers + shares * (steady - talkers), speaking


def _by_filters(
    signals: Real, rate: int, start: Real, speaking: NDArray[np.bool_], dereverb: bool
) -> Real:
    """OverIVA from first estimates of the talkers. Each company of them then gets filters of its
    own, which need not spend any microphone on cancelling those who are silent."""
    if dereverb:
        signals = _wpe(signals, rate, UNKNOWNS, 1, start)
    length = signals.shape[1]
    stft = Stft.of(rate, IVA_MS, IVA_MS // (4 if length < SHORT_S * rate else 2), 1.0)
    spectra = analyse(stft, signals)
    demix = _refined(spectra, overiva.least_squares(spectra, analyse(stft, start)), IVA_ITERATIONS)
    estimates = matmul(spectra, demix)
    centres = np.arange(len(spectra)) * stft.hop + stft.hop - stft.size // 2
    active = speaking[:, np.clip(centres, 0, length - 1)].T
    for company in np.unique(active, axis=0):
        frames = ~active[:, ~company].any(axis=1)
        own, spoken = (active == company).all(axis=1), active[frames][:, company].sum(axis=0)
        if 0 < company.sum() < len(company) and spoken.min() * stft.hop >= COMPANY_S * rate:
            filters = _refined(spectra[frames], demix[:, company], COMPANY_ITERATIONS)
            estimates[np.ix_(own, company)] = matmul(spectra[own], filters)
    return synthesise(stft, estimates, length)


def _by_masks(signals: Real, rate: int, places: Real, dereverb: bool) -> Real:
    """For more talkers at once than filters can part: each as the nearest microphone hears them,
    and then the room."""
    if dereverb:
        signals = _wpe(signals, rate, MASKED_UNKNOWNS, 2)
    stft, bearings = Stft.of(rate, *MASKS_MS), from_places(places, rate)
    spectra, ears = analyse(stft, signals), [nearest(bearing) for bearing in bearings]
    model = masking.fit(spectra, bearings, rate, MASK_ITERATIONS)
    parts = masking.wiener(spectra, *model, ears, WIENER_ROUNDS)
    return synthesise(stft, parts, signals.shape[1])


def _wpe(
    signals: Real, rate: int, unknowns: int, iterations: int, guide: Real | None = None
) -> Real:
    """Only the filter's time-invariant part is applied, so the frames leave no aliasing."""
    stft, taps = Stft.of(rate, *WPE_MS), min(max(round(unknowns / len(signals)), 2), MOST_TAPS)
    predictor = Predictor(stft, range(WPE_DELAY, WPE_DELAY + taps), *WPE_TUNING)
    desired = None if guide is None else analyse(stft, guide)
    late = predictor.response(predictor.fit(analyse(stft, signals), iterations, desired))
    return signals - filtered(late.cut(0, late.history + 1), signals)


def _refined(spectra: Complex, demix: Complex, iterations: int) -> Complex:
    loading = extraction.loading(spectra)
    return overiva.fit(spectra, demix, iterations, overiva.local_variances, loading)
