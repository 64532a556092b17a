"""The input that one fit learns from."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from streambss.audio.ring import Ring
from streambss.dsp import TINY, Real
from streambss.dsp.fir import Fir
from streambss.dsp.levels import quantile
from streambss.live.memory import Shares
from streambss.live.talkers.talker import STEP_FRAMES, STEP_S, Talker

TELLING_S = 2.0  # of speech
PIECES = 4  # of a step, each with a gain of its own
BANG, BANG_PIECES = 15.0, 5  # times the power of loud speech, and how much goes with it


@dataclass(frozen=True)
class Stretch:
    """A whole number of the learner's steps. Slicing it picks steps."""

    ring: Ring
    start: int
    step: int
    talkers: Sequence[Talker]
    heard: NDArray[np.bool_]  # (talkers, steps)

    def __len__(self) -> int:
        return int(self.heard.shape[1])

    def __getitem__(self, steps: slice) -> "Stretch":
        start = self.start + steps.indices(len(self))[0] * self.step
        return Stretch(self.ring, start, self.step, self.talkers, self.heard[:, steps])

    @property
    def end(self) -> int:
        return self.start + len(self) * self.step

    @property
    def seconds(self) -> float:
        return len(self) * STEP_S

    @property
    def shares(self) -> Shares:
        """Each talker's, of the speech in it."""
        counts = self.heard.sum(axis=1)
        return dict(zip(self.talkers, (counts / max(counts.sum(), 1)).tolist(), strict=True))

    @property
    def youngest_s(self) -> float:
        """The least speech that has been heard of anyone who speaks in it."""
        present = zip(self.talkers, self.heard, strict=True)
        return max(STEP_S, min(talker.speech_s for talker, heard in present if heard.any()))

    @property
    def telling(self) -> bool:
        """Whether it has enough speech to stand beside what is known."""
        return bool(self.heard.any(axis=0).sum() * STEP_S >= min(TELLING_S, self.youngest_s / 2))

    @property
    def activity(self) -> Real:
        """The census's frames, for a stretch that ends now."""
        frames = len(self) * STEP_FRAMES
        return np.stack([talker.place.history[-frames:] for talker in self.talkers])

    def signals(self, through: Fir, earlier: int) -> Real:
        """The stretch and some earlier samples, filtered. Its speech comes at unit power, so that
        each stretch counts alike. Any bang is left out: turned down, it would mislead WPE."""
        signals = through.read(self.ring.read, self.start - earlier, self.end)
        pieces = signals.reshape(len(signals), -1, self.step // PIECES)
        levels = np.vecdot(pieces, pieces).mean(axis=0) / pieces.shape[2] + TINY
        spoken = np.flatnonzero(np.repeat(self.heard.any(axis=0), PIECES)) - len(self) * PIECES
        kept = ndimage.maximum_filter1d(levels, BANG_PIECES) <= BANG * quantile(
            levels[spoken], 0.85
        )
        gains = kept / np.sqrt(np.mean((levels * kept)[spoken]) + np.float32(TINY))
        return np.reshape(pieces * gains[:, None], signals.shape)
