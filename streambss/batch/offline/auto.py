"""`--method auto` on one window: find the talkers, then fit the best filters for them."""

import numpy as np
from scipy import ndimage

from streambss.batch.offline import crowd
from streambss.batch.offline.split import Split
from streambss.dsp import Complex, Real
from streambss.dsp.linalg import matmul
from streambss.dsp.stft import Stft
from streambss.dsp.whole import analyse, filtered, synthesise
from streambss.models import cacg, extraction, overiva
from streambss.models.beamforming import mvdr
from streambss.models.postfilter import denoise
from streambss.models.wpe import Predictor

# Triples are an STFT's (frame_ms, hop_ms, taper). Unknowns per bin set the number of taps.
ROUGH_WPE, ROUGH_DELAY, ROUGH_UNKNOWNS = (96, 48, 1.4), 1, 24  # enough to find the talkers by
FINE_WPE, FINE_DELAY, FINE_UNKNOWNS = (64, 16, 2.0), 2, 60  # 0.6 dB better, at twice the cost
# More microphones cost their square, and in a short clip find phantoms. Only a crowd needs them.
SEARCHED, CROWD = 8, 6
MASKED_UNKNOWNS = 40  # before masks, more gain nothing
MOST_TAPS = 20  # a stereo pair's; later reverberation is too faint to predict
# Sharper weights than the recursion's, as hindsight allows, and more loading for short clips.
WPE_BINS, WPE_FLOOR, WPE_LOADING, WPE_CAUTION = 3, 1e-3, 0.03, 0.5
MASKS, MASK_ITERATIONS, MASK_BINS = (64, 32, 1.5), 6, 3  # frames in which speech is sparse
NOISE_PRIOR, LEAST_PRIOR = 0.1, 0.01  # every class keeps a chance in every frame
IVA_MS, IVA_ITERATIONS = 256, 3  # later iterations fit the talkers' own fluctuations
SHORT_S = 20  # with less than this the IVA's frames overlap by three quarters, not by half
COMPANY_S, COMPANY_ITERATIONS = 4.0, 2  # of each member's speech, for filters of their own
GATE_MS = 32  # the fade at a turn's ends; between turns a recogniser would read the leaks


def split(signals: Real, rate: int, speakers: int | None, dereverb: bool) -> Split:
    """Everyone is separated, even if fewer `speakers` are wanted: by linear filters, as channel 0
    hears them, or by masks if they are too many for that."""
    mics = len(signals)
    expected = (speakers or 0) > mics
    if expected and len(bearings := crowd.find(signals, rate, speakers)):
        return _by_masks(signals, rate, bearings, dereverb)
    spread = signals[np.arange(SEARCHED) * mics // SEARCHED] if mics > SEARCHED else signals
    talkers = _rough(spread, rate, dereverb)
    if mics > SEARCHED and len(talkers) >= CROWD:
        talkers = _rough(signals, rate, dereverb)
    full = not expected and len(talkers) >= mics - 1  # a fan may have taken the last microphone
    if full and len(bearings := crowd.find(signals, rate, speakers)) > len(talkers):
        return _by_masks(signals, rate, bearings, dereverb)
    if not len(talkers):
        return Split.of(talkers, signals, rate)
    dry = signals
    if dereverb:
        dry = _wpe(signals, Stft.of(rate, *FINE_WPE), FINE_DELAY, FINE_UNKNOWNS, 1, talkers)
    return _polished(_iva(dry, rate, talkers), rate)


def _by_masks(signals: Real, rate: int, bearings: Real, dereverb: bool) -> Split:
    if dereverb:
        signals = _wpe(signals, Stft.of(rate, *FINE_WPE), FINE_DELAY, MASKED_UNKNOWNS, 2)
    return _polished(crowd.split(signals, rate, bearings), rate)


def _polished(found: Split, rate: int) -> Split:
    for talker, speaking in zip(found.talkers, found.speaking, strict=True):
        gate = ndimage.uniform_filter1d(speaking, rate * GATE_MS // 1000, output=np.float32)
        talker[:] = denoise(talker, rate) * gate
    return found


def _rough(signals: Real, rate: int, dereverb: bool) -> Real:
    """A first estimate of everyone who can be found."""
    if dereverb:
        signals = _wpe(signals, Stft.of(rate, *ROUGH_WPE), ROUGH_DELAY, ROUGH_UNKNOWNS, 2)
    shares = extraction.shares_of(*extraction.find_talkers(signals, rate))[:-1]
    return _masked_beams(signals, rate, shares) if len(shares) else signals[:0]


def _wpe(
    signals: Real, stft: Stft, delay: int, unknowns: int, iterations: int, guide: Real | None = None
) -> Real:
    """Only the filter's time-invariant part is applied, so the frames leave no aliasing."""
    lags = range(delay, delay + min(max(round(unknowns / len(signals)), 2), MOST_TAPS))
    predictor = Predictor(stft, lags, WPE_BINS, WPE_FLOOR, WPE_LOADING, WPE_CAUTION)
    desired = None if guide is None else analyse(stft, guide)
    late = predictor.response(predictor.fit(analyse(stft, signals), iterations, desired))
    return signals - filtered(late.cut(0, late.history + 1), signals)


def _masked_beams(signals: Real, rate: int, shares: Real) -> Real:
    """The search may have swapped talkers in some bands. Who spoke when is right even so, and
    the mask model starts every bin afresh from that."""
    stft = Stft.of(rate, *MASKS)
    spectra = analyse(stft, signals)
    times = np.arange(len(spectra)) * MASKS[1] / extraction.HOP_MS
    priors = [np.interp(times, np.arange(len(share)), share) ** 2 for share in shares]
    odds = np.array([*priors, np.full(len(times), NOISE_PRIOR)], np.float32) + LEAST_PRIOR
    masks = cacg.fit(spectra, odds / odds.sum(axis=0), MASK_ITERATIONS, MASK_BINS)
    return synthesise(stft, matmul(spectra, mvdr(spectra, masks[:-1], 0)), signals.shape[1])


def _iva(signals: Real, rate: int, start: Real) -> Split:
    """One fit for everyone tells who speaks when. Then each company of talkers gets filters of
    its own, which need not spend any microphone on cancelling those who are silent."""
    length = signals.shape[1]
    stft = Stft.of(rate, IVA_MS, IVA_MS // (4 if length < SHORT_S * rate else 2), 1.0)
    spectra = analyse(stft, signals)
    demix = _refined(spectra, overiva.least_squares(spectra, analyse(stft, start)), IVA_ITERATIONS)
    estimates = matmul(spectra, demix)
    speaking = Split.speech(synthesise(stft, estimates, length), signals, rate)
    centres = np.arange(len(spectra)) * stft.hop + stft.hop - stft.size // 2
    active = speaking[:, np.clip(centres, 0, length - 1)].T
    for company in np.unique(active, axis=0):
        frames = ~active[:, ~company].any(axis=1)
        own, spoken = (active == company).all(axis=1), active[frames][:, company].sum(axis=0)
        if 0 < company.sum() < len(company) and spoken.min() * stft.hop >= COMPANY_S * rate:
            filters = _refined(spectra[frames], demix[:, company], COMPANY_ITERATIONS)
            estimates[np.ix_(own, company)] = matmul(spectra[own], filters)
    talkers = synthesise(stft, estimates, length)
    return Split(talkers, signals, speaking).only(np.asarray(speaking.any(axis=1)))


def _refined(spectra: Complex, demix: Complex, iterations: int) -> Complex:
    loading = extraction.loading(spectra)
    return overiva.fit(spectra, demix, iterations, overiva.local_variances, loading)
