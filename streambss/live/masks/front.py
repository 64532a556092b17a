"""From the ring to the spectra that are masked: less the echo, less the late reverberation."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from streambss.dsp import Complex, Real
from streambss.dsp.fir import Fir
from streambss.dsp.stft import Stft
from streambss.models.wpe import Predictor

FRAME_MS, HOP_MS = 64, 16  # the frame is this mode's least latency
Source = Callable[[int, int], Real]  # of any of the ring's samples


def frames_at(rate: int) -> Stft:
    return Stft.of(rate, FRAME_MS, HOP_MS)


@dataclass(frozen=True)
class Front:
    stft: Stft
    microphones: list[int]  # in use
    echo: Fir | None = None  # from all channels to each microphone's echo
    late: tuple[Predictor, Complex] | None = None  # WPE and its filters

    def signals(self, source: Source, start: int, end: int) -> tuple[Real, Real | None]:
        """The microphones, and the echo that was taken from them."""
        heard = source(start, end)[self.microphones]
        if not self.echo:
            return heard, None
        echo = self.echo.read(source, start, end)[self.microphones]
        return heard - echo, echo

    def wet(self, source: Source, start: int, end: int) -> Complex:
        """The frames whose last hops are these samples, after those that WPE looks back on."""
        earlier = self.stft.overlap + (self.late[0].lags[-1] * self.stft.hop if self.late else 0)
        return self.stft.analyse(self.signals(source, start - earlier, end)[0])

    def dry(self, wet: Complex) -> Complex:
        if not self.late:
            return wet
        predictor, filters = self.late
        return np.ascontiguousarray(predictor.errors(predictor.stack(wet, wet), filters))
