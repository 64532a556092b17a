"""What the audio path applies: masks and a Wiener filter, worked out from each frame alone."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from streambss.audio.ring import Ring
from streambss.dsp import Complex, Real
from streambss.dsp.fir import Fir
from streambss.dsp.stft import Stft
from streambss.live.canceller import Canceller
from streambss.live.dereverberator import MASKS_FRAME_MS, MASKS_HOP_MS, Late
from streambss.live.layout import Layout
from streambss.live.timing import Timing
from streambss.models import cacg, masking

FRAME_MS = MASKS_FRAME_MS  # this mode's least latency
PRIOR_ROUNDS, WIENER_ROUNDS = 3, 1
Read = Callable[[int, int], Real]  # any of the ring's samples


@dataclass(frozen=True)
class Analysis:
    """The front end's filters, applied frame by frame."""

    stft: Stft
    microphones: list[int]  # in use
    echo_lead: int  # the look-ahead that is left beyond the frame
    echo: Fir | None  # from all channels to each microphone's echo
    late: Late | None

    @classmethod
    def of(
        cls, timing: Timing, microphones: list[int], canceller: Canceller | None, late: Late | None
    ) -> "Analysis":
        stft = Stft.of(timing.rate, FRAME_MS, MASKS_HOP_MS)
        lead = timing.lead + timing.block - stft.size
        echo = canceller.echo.cut(lead, lead + timing.taps) if canceller else None
        return cls(stft, microphones, lead, echo, late)

    def dry(self, read: Read, start: int, end: int, stride_ms: int = MASKS_HOP_MS) -> Complex:
        """The frames whose last hops are these samples, without echo or late reverberation."""
        stride = stride_ms // MASKS_HOP_MS
        return np.ascontiguousarray(self.frames(read, start, end)[1][stride - 1 :: stride])

    def frames(self, read: Read, start: int, end: int) -> tuple[Complex, Complex]:
        """Every such frame, with its late reverberation and without."""
        start -= self.stft.overlap + (self.late[0].lags[-1] * self.stft.hop if self.late else 0)
        signals = read(start, end)[self.microphones]
        if self.echo:
            signals -= self.echo.read(read, start, end)[self.microphones]
        spectra = self.stft.analyse(signals)
        if not self.late:
            return spectra, spectra
        predictor, filters = self.late
        dry = predictor.errors(predictor.stack(spectra, spectra), filters)
        return spectra[-len(dry) :], np.ascontiguousarray(dry)


@dataclass(frozen=True, eq=False)
class Masker:
    front: Analysis
    rate: int
    layout: Layout
    shapes: Complex | None = None  # without them, the first microphone is passed on
    ears: Sequence[int] = ()  # the microphone that each talker is heard by
    outputs: Sequence[int | None] = ()  # the stream of each
    plain: Sequence[float] = ()  # the share of it that is their microphone as it is
    rest: Sequence[int] = (0,)  # the microphones that the room is heard by

    def frames(self, source: Read, start: int, end: int) -> Real:
        """The frames that end in these whole hops, to be overlapped and added: the layout's
        signals from `overlap` before `start`."""
        front, layout = self.front, self.layout
        clean, dry = front.frames(source, start, end)
        out = np.zeros((len(dry), layout.signals, dry.shape[2]), np.complex64)
        parts = dry[:, :1]
        if self.shapes is not None:
            belief = masking.posteriors(cacg.directions(dry), self.shapes, self.rate, PRIOR_ROUNDS)
            parts = masking.wiener(dry, self.shapes, *belief, self.ears, WIENER_ROUNDS, self.rest)
        for n, plain in enumerate(self.plain):
            if plain:
                parts[:, n] += np.float32(plain) * (clean[:, self.ears[n]] - parts[:, n])
        for n, output in enumerate([*self.outputs, None]):
            out[:, layout.residual if output is None else output] += parts[:, n]
        if front.echo:
            echo = front.echo.read(source, start - front.stft.overlap, end)[front.microphones[:1]]
            out[:, layout.streams + 1] = front.stft.analyse(echo)[:, 0]
        return front.stft.synthesise(out)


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
