"""A fresh estimate of each talker by the cACG mask model and MVDR, to start the demixer from.

The recursion alone keeps whatever mistake it once made in a band. The mask model owes it nothing.
"""

from itertools import islice

import numpy as np

from streambss.dsp import Complex, Real
from streambss.dsp.fir import Fir
from streambss.dsp.linalg import matmul, power
from streambss.dsp.stft import Stft
from streambss.models import cacg
from streambss.models.beamforming import mvdr
from streambss.models.gcc_phat import steering

FRAME_MS, HOP_MS = 64, 32  # masks need frames in which speech is sparse
ROUNDS = 3  # of EM; enough, since the tracker has said who spoke when and from where
POOLED_BINS = 5
PULL, NOISE_FIT = (
    6.0,
    0.4,
)  # of the direct path on the masks, in nepers; the fit that noise is given
NOISE_PRIOR, LEAST_PRIOR = 0.1, 0.01


def masked_beams(signals: Real, activity: Real, delays: Real, rate: int, reference: int) -> Fir:
    """One output per talker. Their `activity` and `delays` are for equal slices of the signals."""
    stft = Stft.of(rate, FRAME_MS, HOP_MS)
    spectra = stft.analyse(signals)
    when = (np.arange(len(spectra)) + 1) / (len(spectra) + 1)
    slots = (np.arange(activity.shape[1]) + 0.5) / activity.shape[1]
    priors = np.array(
        [*(np.interp(when, slots, own) for own in activity), when * 0 + NOISE_PRIOR], np.float32
    )
    odds = np.exp(PULL * _fits(spectra, delays, rate)) * (priors[..., None] + LEAST_PRIOR)
    rounds = cacg.steps(spectra, odds / odds.sum(axis=0), POOLED_BINS)
    masks = next(islice(rounds, ROUNDS - 1, None)).masks[:-1]
    return Fir(stft.response(mvdr(spectra, masks, reference)), stft.size)


def _fits(spectra: Complex, delays: Real, rate: int) -> Real:
    """(talkers and the noise, frames, bins): how much of each point a beam at each would take."""
    frames, mics, bins = spectra.shape
    radians = np.linspace(0, np.pi * rate / 1000, bins, dtype=np.float32)
    unit, fits = cacg.directions(spectra), np.full((len(delays) + 1, frames, bins), NOISE_FIT, "f")
    parts = -(-delays.shape[1] // 4)
    for n in range(parts):
        at, part = (
            (2 * n + 1) * delays.shape[1] // (2 * parts),
            slice(n * frames // parts, (n + 1) * frames // parts),
        )
        beams = np.nan_to_num(steering(-delays[:, at].T, radians))
        fits[:-1, part] = power(matmul(unit[part], beams)).swapaxes(0, 1) / mics
    return fits
