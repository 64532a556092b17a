"""Kaldi's log mel filter bank, which is what speaker models take."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from streambss.dsp import Real
from streambss.dsp.linalg import power

RATE, FRAME, HOP, SIZE, BANDS = 16000, 400, 160, 512, 80
LOWEST_HZ, EMPHASIS = 20, 0.97
FRAME_S = HOP / RATE


def filter_bank(speech: Real) -> Real:
    """(frames, bands), of at least one frame's samples."""
    frames = sliding_window_view(speech, FRAME)[::HOP]
    frames = frames - frames.mean(axis=1, keepdims=True)
    frames -= EMPHASIS * np.hstack([frames[:, :1], frames[:, :-1]])
    window, triangles = _shapes()
    energies = power(fft.rfft(frames * window, SIZE)) @ triangles
    bank: Real = np.log(np.maximum(energies, np.finfo(np.float32).eps))
    return bank


@cache
def _shapes() -> tuple[Real, Real]:
    mels = np.log1p(fft.rfftfreq(SIZE, 1 / RATE) / 700)
    centres, width = np.linspace(np.log1p(LOWEST_HZ / 700), mels[-1], BANDS + 2, retstep=True)
    triangles = np.maximum(1 - np.abs(mels[:, None] - centres[1:-1]) / width, 0)
    return (np.hanning(FRAME) ** 0.85).astype(np.float32), triangles.astype(np.float32)
