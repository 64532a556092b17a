"""Multichannel FIR filters, applied to long signals and to each other."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from streambss.dsp import Complex, Real
from streambss.dsp.linalg import matmul


@dataclass(frozen=True, eq=False)
class Fir:
    taps: Real  # (inputs, outputs, taps)
    lead: int = 0  # how many of them act on the future

    @classmethod
    def identity(cls, channels: int) -> "Fir":
        return cls(np.eye(channels, dtype=np.float32)[..., None])

    @property
    def history(self) -> int:
        """How many past samples an output sample needs."""
        return int(self.taps.shape[2]) - 1 - self.lead

    @property
    def _size(self) -> int:
        return max(256, 1 << (2 * self.taps.shape[2] - 1).bit_length())

    @cached_property
    def _response(self) -> Complex:
        response: Complex = fft.rfft(self.taps, self._size)
        return response

    @cached_property
    def _busy(self) -> tuple[NDArray[np.intp], NDArray[np.intp], Complex]:
        """The inputs and outputs that have any taps, and the response between just those."""
        used = np.asarray(self.taps.any(axis=2))
        inputs, outputs = np.flatnonzero(used.any(axis=1)), np.flatnonzero(used.any(axis=0))
        if used.all():
            return inputs, outputs, self._response
        return inputs, outputs, fft.rfft(self.taps[inputs[:, None], outputs], self._size)

    def gains(self, size: int) -> Complex:
        """In the bins of a transform of that size, which must hold all the taps."""
        spectrum: Complex = fft.rfft(np.roll(self.cut(self.lead, size).taps, -self.lead, axis=2))
        return spectrum

    def apply(self, signals: Real) -> Real:
        """Overlap-save. The result lacks the first `history` and the last `lead` samples."""
        overlap = self.taps.shape[2] - 1
        if not overlap:
            return self.taps[..., 0].T @ signals
        inputs, outputs, response = self._busy
        length, hop = signals.shape[1] - overlap, self._size - overlap
        count = -(-length // hop)
        frames = np.zeros((count, len(inputs), self._size), np.float32)
        for n, frame in enumerate(frames):
            piece = signals[inputs, n * hop : n * hop + self._size]
            frame[:, : piece.shape[1]] = piece
        pieces = fft.irfft(matmul(fft.rfft(frames), response))[:, :, overlap:]
        result = np.zeros((self.taps.shape[1], count, hop), np.float32)
        result[outputs] = pieces.swapaxes(0, 1)
        return result.reshape(len(result), -1)[:, :length]

    def read(self, source: Callable[[int, int], Real], start: int, end: int) -> Real:
        """Those output samples, from a source that gives any input samples."""
        return self.apply(source(start - self.history, end + self.lead))

    def then(self, second: "Fir") -> "Fir":
        """The one filter that does what this one and then `second` do."""
        if self.taps.shape[2] == 1:
            return Fir(np.tensordot(self.taps[..., 0], second.taps, 1), second.lead)
        length = self.taps.shape[2] + second.taps.shape[2] - 1
        if length <= self._size:
            size, response = self._size, self._response
        else:
            size = fft.next_fast_len(length + length % 2, real=True)
            response = fft.rfft(self.taps, size)
        product = matmul(response, fft.rfft(second.taps, size))
        return Fir(fft.irfft(product, size)[..., :length], self.lead + second.lead)

    def cut(self, lead: int, length: int) -> "Fir":
        """The `length` taps that start `lead` samples into the future."""
        taps = np.zeros((*self.taps.shape[:2], length), np.float32)
        kept = self.taps[..., max(0, self.lead - lead) : self.lead - lead + length]
        taps[..., max(0, lead - self.lead) :][..., : kept.shape[2]] = kept
        return Fir(taps, lead)
