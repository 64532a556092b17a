"""`--method auto` on a window with more talkers than linear filters can part: by masks."""

import numpy as np

from streambss.batch.offline.split import Split
from streambss.dsp import Real
from streambss.dsp.stft import Stft
from streambss.dsp.whole import analyse, synthesise
from streambss.models import bearings, masking
from streambss.models.extraction import MOST_TALKERS

FRAME_MS, HOP_MS = 128, 32  # 0.9 dB better than the live mode's 64 ms
ITERATIONS, WIENER_ROUNDS = 12, 2  # twice as many of either gain under 0.2 dB


def find(signals: Real, rate: int, speakers: int | None) -> Real:
    """The talkers' bearings, or none if they leave a microphone to spare."""
    if len(signals) < 2:
        return signals[:0]
    found = bearings.find(signals, rate, MOST_TALKERS, speakers)
    return found if len(found) >= len(signals) else found[:0]


def split(signals: Real, rate: int, crowd: Real) -> Split:
    """Each talker as the nearest microphone hears them."""
    stft, ears = Stft.of(rate, FRAME_MS, HOP_MS), [bearings.nearest(bearing) for bearing in crowd]
    spectra = analyse(stft, signals)
    model = masking.fit(spectra, crowd, rate, ITERATIONS)
    parts = synthesise(stft, masking.wiener(spectra, *model, ears, WIENER_ROUNDS), signals.shape[1])
    speaking = Split.speech(parts[:-1], parts.sum(axis=0, keepdims=True), rate)
    return Split(parts[:-1], signals, speaking).only(np.asarray(speaking.any(axis=1)))
