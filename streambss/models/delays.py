"""A source's delays between the microphones, which are the same at every frequency."""

import numpy as np
from scipy import fft

from streambss.dsp import TINY, Complex

OVERSAMPLING = 8  # a sixteenth of a period at the top of the band is near enough


def direct_path(shape: Complex, trusted: slice, bins: int) -> Complex:
    """For all of an STFT's `bins`, the phases between channels that the direct sound alone would
    have, with a zero diagonal. The delays are the peaks of GCC-PHAT over the `trusted` bins."""
    pairs = np.triu_indices(len(shape), 1)
    size, phases = 2 * (bins - 1) * OVERSAMPLING, np.zeros((len(pairs[0]), bins), np.complex64)
    phases[:, trusted] = (shape[pairs] / (np.abs(shape[pairs]) + TINY))[:, trusted]
    lags = fft.irfft(phases, size).argmax(axis=1)
    result = np.zeros((*shape.shape[:2], bins), np.complex64)
    result[pairs] = np.exp(-2j * np.pi / size * np.outer(lags, np.arange(bins)))
    return result + result.conj().swapaxes(0, 1)
