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
from streambss.live.source import HISTORY_STEPS, STEP_S, STEP_SLOTS, Source

TELLING_S = 2.0  # of speech
PIECES = 4  # of a step, each with a gain of its own
BANG, BANG_PIECES = 15.0, 5  # times the power of loud speech, and how much goes with it


@dataclass(frozen=True)
class Segment:
    """A whole number of the learner's steps. Slicing it picks steps."""

    ring: Ring
    start: int
    step: int
    sources: Sequence[Source]
    heard: NDArray[np.bool_]  # (talkers, steps)

    @classmethod
    def latest(
        cls, ring: Ring, end: int, step: int, sources: list[Source], steps: int
    ) -> "Segment":
        heard = np.array([source.heard() for source in sources], bool).reshape(-1, HISTORY_STEPS)
        return cls(ring, end - steps * step, step, sources, heard[:, HISTORY_STEPS - steps :])

    def __len__(self) -> int:
        return int(self.heard.shape[1])

    def __getitem__(self, steps: slice) -> "Segment":
        start = self.start + steps.indices(len(self))[0] * self.step
        return Segment(self.ring, start, self.step, self.sources, self.heard[:, steps])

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
        return dict(zip(self.sources, (counts / max(counts.sum(), 1)).tolist(), strict=True))

    @property
    def youngest_s(self) -> float:
        """The least speech that has been heard of anyone who speaks in it."""
        present = zip(self.sources, self.heard, strict=True)
        return max(STEP_S, min(source.speech_s for source, heard in present if heard.any()))

    @property
    def telling(self) -> bool:
        """Whether it has enough speech to stand beside what is known."""
        return bool(self.heard.any(axis=0).sum() * STEP_S >= min(TELLING_S, self.youngest_s / 2))

    @property
    def activity(self) -> Real:
        """(sources, slots), for a segment that ends now."""
        return np.stack([s.talker.activity[-len(self) * STEP_SLOTS :] for s in self.sources])

    @property
    def places(self) -> Real:
        """(sources, steps, 2, microphones), for a segment that ends now."""
        return np.array([list(s.path)[-len(self) :] for s in self.sources])

    def signals(self, through: Fir, earlier: int) -> Real:
        """The segment and some earlier samples, filtered. Its speech comes at unit power, so that
        each segment counts alike. Any bang is left out: turned down, it would mislead WPE."""
        spare = -earlier % (self.step // PIECES)
        signals = through.read(self.ring.read, self.start - earlier - spare, self.end)
        pieces = signals.reshape(len(signals), -1, self.step // PIECES)
        levels = np.vecdot(pieces, pieces).mean(axis=0) / pieces.shape[2] + TINY
        spoken = np.flatnonzero(np.repeat(self.heard.any(axis=0), PIECES)) - len(self) * PIECES
        bang = levels > BANG * quantile(levels[spoken], 0.85)
        bang &= bang.sum() <= BANG_PIECES  # what lasts longer is loud speech
        kept = ~ndimage.maximum_filter1d(bang, BANG_PIECES)
        gains = kept / np.sqrt(np.mean((levels * kept)[spoken]) + np.float32(TINY))
        return np.reshape(pieces * gains[:, None], signals.shape)[:, spare:]
