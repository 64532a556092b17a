"""A held-out check of whether a talker keeps still enough for one filter to fit a whole window.

The room's response to each stretch of their speech is predicted twice without it: from the
stretches beside it, and from all the others. Someone still is predicted better by the many.
"""

import numpy as np

from streambss.dsp import TINY, Complex, Real
from streambss.dsp.linalg import power
from streambss.dsp.stft import Stft
from streambss.dsp.whole import analyse

FRAME_MS, HOP_MS, TAPER, BAND = 128, 64, 1.5, slice(40, 400)
STRETCH, NEAR, LOUD = 12, 2, 0.2  # frames; stretches to each side; of their mean energy
# The window's miss against the neighbours', and the steady filter's share of the output then. The
# two filters' errors differ, so a blend beats either.
RATIOS, SHARES = (0.8, 1.0, 1.4, 2.0), (0.92, 0.35, 0.2, 0.0)
UNSURE, UNSURE_STRETCHES = 0.5, 10


def steady_shares(signals: Real, talkers: Real, rate: int) -> Real:
    """From the microphones' signals and an estimate of each talker."""
    stft = Stft.of(rate, FRAME_MS, HOP_MS, TAPER)
    heard, each = (_stretches(analyse(stft, x, BAND.stop)[..., BAND]) for x in (signals, talkers))
    return np.array([_share(heard, each[:, :, [k]]) for k in range(len(talkers))], np.float32)


def _stretches(spectra: Complex) -> Complex:
    whole = spectra[: len(spectra) // STRETCH * STRETCH]
    return whole.reshape(-1, STRETCH, *spectra.shape[1:])


def _share(heard: Complex, own: Complex) -> float:
    energy = power(own).sum(axis=(1, 2, 3))
    spoken = np.flatnonzero(energy > LOUD * energy.sum() / max(np.count_nonzero(energy), 1))
    apart = np.abs(spoken[:, None] - spoken)
    near, far = (apart > 0) & (apart <= NEAR), apart > NEAR
    tried = near.any(axis=1) & far.any(axis=1)
    if not tried.any():
        return UNSURE
    paths = (heard[spoken] * own[spoken].conj()).sum(axis=1)
    paths *= np.exp(-1j * np.angle(paths[:, :1])) / np.sqrt(
        power(paths).sum(1, keepdims=True) + TINY
    )

    def miss(others: np.ndarray) -> float:
        guess = np.tensordot(others[tried].astype(np.float32), paths, 1)
        fits = power((guess.conj() * paths[tried]).sum(axis=1)) / (power(guess).sum(axis=1) + TINY)
        return 1 - float(fits.mean())

    share = float(np.interp(miss(far) / (miss(near) + 1e-6), RATIOS, SHARES))
    return share + (UNSURE - share) / (1 + (int(tried.sum()) / UNSURE_STRETCHES) ** 2)
