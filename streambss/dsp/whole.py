"""The streaming transforms, applied to whole signals that have silence on both sides."""

import numpy as np

from streambss.dsp import Complex, Real
from streambss.dsp.fir import Fir
from streambss.dsp.stft import Stft

PIECE = 1 << 16  # samples transformed at a time, so that the temporaries stay small


def analyse(stft: Stft, signals: Real, bins: int | None = None) -> Complex:
    """Every frame that touches the signals, in all bins or the lowest."""
    padded = np.pad(signals, ((0, 0), (stft.overlap, stft.overlap + -signals.shape[1] % stft.hop)))
    frames, step = (padded.shape[1] - stft.overlap) // stft.hop, PIECE // stft.size + 1
    spectra = np.empty((frames, len(signals), bins or stft.bins), np.complex64)
    for first in range(0, frames, step):
        piece = padded[:, first * stft.hop : (first + step) * stft.hop + stft.overlap]
        spectra[first : first + step] = stft.analyse(piece)[..., :bins]
    return spectra


def synthesise(stft: Stft, spectra: Complex, length: int) -> Real:
    """The inverse of `analyse`."""
    return stft.synthesise(spectra)[:, stft.overlap : stft.overlap + length]


def excerpt(signals: Real, start: int, end: int) -> Real:
    """Those samples, which may lie before the first or after the last."""
    out = np.zeros((len(signals), end - start), np.float32)
    inside = signals[:, max(start, 0) : max(end, 0)]
    out[:, max(-start, 0) :][:, : inside.shape[1]] = inside
    return out


def level(signals: Real) -> np.float32:
    """The root mean square, to divide by: silence has 1."""
    energy = np.einsum("ij,ij->", signals, signals, dtype=float)
    return np.float32(np.sqrt(energy / max(signals.size, 1)) or 1)


def filtered(fir: Fir, signals: Real) -> Real:
    padded, reach = np.pad(signals, ((0, 0), (fir.history, fir.lead))), fir.history + fir.lead
    starts = range(0, signals.shape[1], 4 * PIECE)
    return np.hstack([fir.apply(padded[:, n : n + 4 * PIECE + reach]) for n in starts])
