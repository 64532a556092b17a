"""Taking the echo of the playback channels out of the microphones."""

import numpy as np
from numpy.typing import NDArray

from streambss.dsp import TINY, Real
from streambss.dsp.fir import Fir
from streambss.dsp.stft import Stft
from streambss.dsp.whole import analyse, filtered, level
from streambss.models.wpe import Predictor

FRAME_MS, HOP_MS = 128, 64
TAPS = 9  # frames: from one after the microphones', as a late loopback needs, to 450 ms before
ITERATIONS = 2  # the second knows when the talkers are quiet, and learns most there
LOADING = 1e-3  # a loudspeaker is loud, so its echo must be matched closely
ENVELOPE_MS, ENVELOPE_BINS = 256, 1024  # long frames forgive the delay; up to 4 kHz
FOLLOWS = 0.45  # the correlation of two spectrograms: an echo has 0.7, a talker 0.1 or so
FAINT, FAINT_FOLLOWS = 0.05, 0.2  # less will do for a signal so far below the microphones


def cancel(heard: Real, played: Real, rate: int) -> Real:
    if not played.any():
        return heard
    scale = level(heard)
    heard, played, stft = (
        heard / scale,
        played / level(played),
        Stft.of(rate, FRAME_MS, HOP_MS, 1.4),
    )
    predictor = Predictor(stft, range(TAPS), loading=LOADING)
    before = TAPS - 1
    sources = np.pad(analyse(stft, played), ((before - 1, 1), (0, 0), (0, 0)))
    targets = np.pad(analyse(stft, heard), ((before, 0), (0, 0), (0, 0)))
    stacked, left = predictor.stack(sources, targets), targets[before:]
    for _ in range(ITERATIONS):
        statistics = predictor.statistics(stacked, predictor.weights(left))
        filters = predictor.solve(statistics, TAPS * len(played), len(stacked))
        left = predictor.errors(stacked, filters)
    response = predictor.response(filters)
    return scale * (heard - filtered(Fir(response.taps, response.lead + stft.hop), played))


def follows(talkers: Real, played: Real, rate: int) -> NDArray[np.bool_]:
    """Which of the talkers are only what is left of the echo: they rise and fall with it.
    The microphones are taken to have had unit level."""
    stft = Stft.of(rate, ENVELOPE_MS, ENVELOPE_MS // 2)
    levels = np.sqrt(np.abs(analyse(stft, np.vstack([talkers, played]), ENVELOPE_BINS)))
    levels -= levels.mean(axis=0)
    levels /= np.sqrt(np.square(levels).sum(axis=(0, 2), keepdims=True) + TINY)
    correlations = np.einsum("tkf,tpf->kp", levels[:, : len(talkers)], levels[:, len(talkers) :])
    enough = np.where(talkers.std(axis=1) < FAINT, FAINT_FOLLOWS, FOLLOWS)
    return np.asarray(correlations.max(axis=1) > enough)
