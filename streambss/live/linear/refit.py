"""A fresh estimate of each talker by the cACG mask model and MVDR, to start the demixer from.

The recursion alone keeps whatever mistake it once made in a band. The mask model owes it nothing.
"""

from itertools import islice

import numpy as np

from streambss.dsp import TINY, Complex, Real
from streambss.dsp.fir import Fir
from streambss.dsp.linalg import matmul, power
from streambss.dsp.stft import Stft
from streambss.models import cacg
from streambss.models.beamforming import mvdr
from streambss.models.gcc_phat import steering

FRAME_MS, HOP_MS = 64, 32  # masks need frames in which speech is sparse
ROUNDS = 3  # of EM; enough, since the tracker has said who spoke when and from where
POOLED_BINS = 5
PULL = 18.0  # of the direct path on the masks, in nepers for a perfect fit
NOISE_PRIOR, LEAST_PRIOR = 0.1, 0.1  # the tracker misses much of someone who is drowned out
STEERED_SLICES = 4  # of the places, that share one steering vector


def masked_beams(
    signals: Real, activity: Real, places: Real, rate: int, references: list[int]
) -> Fir:
    """One output per talker. Their `activity` and `places` are for equal slices of the signals."""
    stft = Stft.of(rate, FRAME_MS, HOP_MS)
    spectra = stft.analyse(signals)
    when = (np.arange(len(spectra)) + 1) / (len(spectra) + 1)
    slices = (np.arange(activity.shape[1]) + 0.5) / activity.shape[1]
    priors = np.full((len(activity) + 1, len(spectra), 1), NOISE_PRIOR, np.float32)
    priors[:-1, :, 0] = [np.interp(when, slices, own) for own in activity]
    fits = _fits(spectra, places, stft.radians * np.float32(rate / 1000))
    odds = np.exp(PULL * (fits - 1)) * (priors + LEAST_PRIOR)
    rounds = cacg.steps(spectra, odds / odds.sum(axis=0), POOLED_BINS)
    masks = next(islice(rounds, ROUNDS - 1, None)).masks[:-1]
    beams = [mvdr(spectra, masks[[k]], reference) for k, reference in enumerate(references)]
    return Fir(stft.response(np.hstack(beams)), stft.size)


def _fits(spectra: Complex, places: Real, radians: Real) -> Real:
    """(talkers and the noise, frames, bins): the share of each point that a beam at each talker
    takes. The noise is given the usual share in each bin."""
    frames, _, bins = spectra.shape
    unit, fits = cacg.directions(spectra), np.empty((len(places) + 1, frames, bins), np.float32)
    parts = -(-places.shape[1] // STEERED_SLICES)
    for n in range(parts):
        delays, levels = places[:, (2 * n + 1) * places.shape[1] // (2 * parts)].transpose(1, 2, 0)
        gains = np.nan_to_num(10 ** (levels / 20))
        gains /= np.linalg.norm(gains, axis=0) + TINY
        part = slice(n * frames // parts, (n + 1) * frames // parts)
        beams = np.nan_to_num(steering(-delays, radians)) * gains[..., None]
        fits[:-1, part] = power(matmul(unit[part], beams)).swapaxes(0, 1)
    fits[-1] = fits[:-1].mean(axis=(0, 1))
    return fits
