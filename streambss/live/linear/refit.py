"""A fresh estimate of each talker by the cACG mask model and MVDR, to start the demixer from.

The recursion alone keeps whatever mistake it once made in a band. The mask model owes it nothing.
"""

from itertools import islice

import numpy as np

from streambss.dsp import Complex, Real
from streambss.dsp.fir import Fir
from streambss.dsp.linalg import quadratic
from streambss.dsp.stft import Stft
from streambss.models import cacg
from streambss.models.beamforming import mvdr
from streambss.models.delays import direct_path

FRAME_MS, HOP_MS = 64, 32  # masks need frames in which speech is sparse
FIRST_ROUNDS, LAST_ROUNDS = 2, 2  # of EM; enough, since the census has said who spoke when
POOLED_BINS = 5
TRUSTED_HZ = 300, 3500  # where the census's timing tells talkers apart
PULL = 10.0  # of the direct path on the masks, in nepers
NOISE_PRIOR, LEAST_PRIOR = 0.1, 0.01


def masked_beams(signals: Real, activity: Real, rate: int, reference: int) -> Fir:
    """One output per talker. `activity` is each one's share of equal slices of the signals."""
    stft = Stft.of(rate, FRAME_MS, HOP_MS)
    spectra = stft.analyse(signals)
    slices = activity.reshape(len(activity), len(spectra) + 1, -1).mean(axis=2)
    priors = np.full((len(activity) + 1, len(spectra)), LEAST_PRIOR, np.float32)
    priors[:-1] += (slices[:, 1:] + slices[:, :-1]) / 2
    priors[-1] += NOISE_PRIOR
    priors /= priors.sum(axis=0)
    return Fir(stft.response(mvdr(spectra, _masks(spectra, priors)[:-1], reference)), stft.size)


def _masks(spectra: Complex, priors: Real) -> Real:
    """Fricatives come at other times than the vowels that the priors follow, so the top of the
    band can go to the wrong talker. It joins half way, by the delays that were found below it."""

    def fitted(spectra: Complex, masks: Real, rounds: int) -> cacg.Mixture:
        return next(islice(cacg.steps(spectra, masks, POOLED_BINS), rounds - 1, None))

    if len(priors) == 2:  # one talker and the noise
        return fitted(spectra, priors[..., None], FIRST_ROUNDS + LAST_ROUNDS).masks
    low, high = (hz * FRAME_MS // 1000 for hz in TRUSTED_HZ)
    first = fitted(spectra[..., :high], priors[..., None], FIRST_ROUNDS)
    unit, bins = cacg.directions(spectra[..., high:]), spectra.shape[2]
    paths = [direct_path(shape, slice(low, high), bins)[..., high:] for shape in first.shapes[:-1]]
    odds = np.exp(PULL / max(1, spectra.shape[1] - 1) * quadratic(unit, np.stack(paths)))
    noise = np.broadcast_to(first.priors[-1, :, None], odds.shape[1:])
    top = np.concatenate([(1 - noise) * odds / odds.sum(axis=0), noise[None]])
    return fitted(spectra, np.concatenate([first.masks, top], axis=2), LAST_ROUNDS).masks
