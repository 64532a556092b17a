"""What a method makes of one window."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from streambss.dsp import Real
from streambss.dsp.linalg import power
from streambss.dsp.stft import Stft
from streambss.dsp.whole import analyse
from streambss.models import activity

FRAME_MS, HOP_MS = 32, 16  # of the frames in which speech is timed
BINS = 128  # up to 4 kHz


@dataclass(frozen=True)
class Split:
    talkers: Real  # (talkers, samples)
    channels: Real  # that they were drawn from: dereverberated, if that was asked for
    speaking: NDArray[np.bool_]  # (talkers, samples)

    @classmethod
    def of(cls, talkers: Real, channels: Real, rate: int) -> "Split":
        """Times the speech, and drops the signals that hold none."""
        speaking = cls.speech(talkers, channels, rate)
        return cls(talkers, channels, speaking).only(np.asarray(speaking.any(axis=1)))

    @staticmethod
    def speech(talkers: Real, channels: Real, rate: int) -> NDArray[np.bool_]:
        stft = Stft.of(rate, FRAME_MS, HOP_MS)
        signals = np.vstack([talkers, channels[0] - talkers.sum(axis=0)])
        spectrograms = np.ascontiguousarray(power(analyse(stft, signals, BINS)).swapaxes(0, 1))
        frames = activity.speaking(spectrograms, HOP_MS / 1000, 1000 / FRAME_MS)
        return frames.repeat(stft.hop, axis=1)[:, stft.hop // 2 :][:, : talkers.shape[1]]

    def only(self, talkers: NDArray[np.bool_]) -> "Split":
        return Split(self.talkers[talkers], self.channels, self.speaking[talkers])


# From (microphones, samples) of unit level, the rate, `--speakers` and whether to dereverberate.
Splitter = Callable[[Real, int, int | None, bool], Split]
