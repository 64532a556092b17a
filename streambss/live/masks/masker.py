"""What the audio path applies: masks and a Wiener filter, worked out from each frame alone."""

from dataclasses import dataclass

import numpy as np

from streambss.audio.ring import Ring
from streambss.dsp import Complex, Real
from streambss.live.layout import Layout
from streambss.live.masks.front import Front, Source
from streambss.live.timing import Timing
from streambss.models import cacg, masking

PRIOR_ROUNDS, WIENER_ROUNDS = 3, 1
PIECE = 64  # hops at a time, when an utterance is separated again


@dataclass(frozen=True, eq=False)
class Masker:
    front: Front
    rate: int
    layout: Layout
    shapes: Complex | None = None  # without them, the first microphone is passed on
    ears: tuple[int, ...] = ()  # the microphone that each talker is heard by
    outputs: tuple[int, ...] = ()  # of the layout, for each talker

    @property
    def lead(self) -> int:
        """The most input past a sample that `read` needs for it."""
        return self.front.stft.size + (self.front.echo.lead if self.front.echo else 0)

    def frames(self, source: Source, start: int, end: int) -> Real:
        """The frames that end in these whole hops, to be overlapped and added: the layout's
        signals from `overlap` before `start`."""
        front, layout = self.front, self.layout
        dry = front.dry(front.wet(source, start, end))
        out = np.zeros((len(dry), layout.signals, dry.shape[2]), np.complex64)
        parts = dry[:, :1]
        if self.shapes is not None:
            belief = masking.posteriors(cacg.directions(dry), self.shapes, self.rate, PRIOR_ROUNDS)
            parts = masking.wiener(dry, self.shapes, *belief, [*self.ears], WIENER_ROUNDS)
        for n, output in enumerate([*self.outputs, layout.remainder]):
            out[:, output] += parts[:, n]
        if front.echo:
            echo = front.echo.read(source, start - front.stft.overlap, end)[front.microphones[:1]]
            out[:, layout.streams + 1] = front.stft.analyse(echo)[:, 0]
        return front.stft.synthesise(out)

    def read(self, source: Source, start: int, end: int) -> Real:
        """Those samples of the layout's signals."""
        hop, overlap = self.front.stft.hop, self.front.stft.overlap
        last = end + (start - end) % hop + overlap
        out = np.zeros((self.layout.signals, overlap + last - start), np.float32)
        for first in range(start, last, PIECE * hop):
            piece = self.frames(source, first, min(first + PIECE * hop, last))
            out[:, first - start :][:, : piece.shape[1]] += piece
        return out[:, overlap:][:, : end - start]


class Overlapper:
    """Runs maskers over the ring, in a convolver's place. Their frames overlap, so one fades
    into the next."""

    def __init__(self, ring: Ring, timing: Timing, masker: Masker) -> None:
        self._ring, self._timing, self._masker = ring, timing, masker
        stft = masker.front.stft
        self._framed = -(timing.delay // stft.hop + 1) * stft.hop
        self._sums = np.zeros((masker.layout.signals, stft.overlap), np.float32)  # up to there

    def replace(self, masker: Masker) -> None:
        self._masker = masker

    def process(self, start: int, end: int) -> Real:
        """(blocks, signals, samples), which lag the input from `start` to `end` by the lead."""
        stft, block, lead = self._masker.front.stft, self._timing.block, self._timing.lead
        start, end = start - lead, end - lead
        if (needed := end + -end % stft.hop + stft.overlap) > self._framed:
            new = self._masker.frames(self._ring.read, self._framed, needed)
            new[:, : stft.overlap] += self._sums[:, -stft.overlap :]
            self._sums = np.hstack([self._sums[:, : -stft.overlap][:, -stft.hop :], new])
            self._framed = needed
        signals = self._sums[:, start - self._framed : end - self._framed]
        return signals.reshape(len(signals), -1, block).swapaxes(0, 1).copy()
