"""Long filters at the latency of one short block: partitioned overlap-save, on two levels.

The first taps are cut into short blocks. The rest act only on older input, so they are cut into
long blocks, which cost far less per sample (Gardner, 1995).
"""

from math import isqrt

import numpy as np
from numpy.typing import NDArray

from streambss.dsp import Real
from streambss.dsp.butterflies import invert, transform, twiddles
from streambss.dsp.kernel import kernel
from streambss.dsp.lanes import WIDTH, load, store

# The outputs that are not silent, for the rest cost nothing; the short parts; and the long ones,
# as (parts, those outputs, tiles of bins, each input's real and imaginary row, bins).
Parts = tuple[NDArray[np.intp], Real, Real]
# The input's latest spectra on one level, (parts, inputs, spectrum); the number of the block that
# each ends with; and their twiddles. Kernels take a plain tuple much faster than a named one.
Past = tuple[Real, NDArray[np.int64], Real]


def _no_past(parts: Real) -> Past:
    depth, _, tiles, rows, width = parts.shape
    never, size = np.full(depth, np.iinfo(np.int64).min), 2 * tiles * width
    return np.zeros((depth, rows // 2, size), np.float32), never, twiddles(size)


def partition(taps: Real, block: int) -> Parts:
    """Cut up (inputs, outputs, taps). `block` is a power of two, and the taps are many more."""
    long = 1 << isqrt(block * taps.shape[2]).bit_length() - 1  # as many parts on both levels
    outputs = np.flatnonzero(taps.any(axis=(0, 2)))
    return outputs, _cut(taps[:, outputs, :long], block), _cut(taps[:, outputs, long:], long)


def _cut(taps: Real, block: int) -> Real:
    inputs, outputs, length = taps.shape
    padded = np.zeros((length // block, outputs, inputs, 2 * block), np.float32)
    padded[..., :block] = taps.reshape(inputs, outputs, len(padded), block).transpose(2, 1, 0, 3)
    padded /= block  # for `invert`
    spectra = transform(padded.reshape(-1, 2 * block), twiddles(2 * block))
    width = min(block, WIDTH)
    tiled = spectra.reshape(len(padded), outputs, 2 * inputs, block // width, width)
    return np.ascontiguousarray(tiled.swapaxes(2, 3))  # in the order in which they are read


@kernel
def _recall(ring: Real, block: int, past: Past) -> Real:
    """The spectra of that block and the one before it."""
    kept, numbers, turns = past
    slot, half = block % len(kept), kept.shape[2] // 2
    spectra: Real = kept[slot]
    if numbers[slot] != block:
        numbers[slot] = block
        for m in range(len(spectra)):
            for side in range(2):
                samples = ring[m, (block - 1 + side) * half % ring.shape[1] :]
                window = spectra[m, side * half :]
                for n in range(half):
                    window[n] = samples[n]
        source, target = transform(spectra, turns).ravel(), spectra.ravel()
        for n in range(len(target)):
            target[n] = source[n]
    return spectra


@kernel
def _overlap_save(ring: Real, block: int, parts: Real, past: Past) -> Real:
    """That block of the output, (outputs, samples): the sum of each part times its input."""
    depth, outputs, tiles, rows, width = parts.shape
    total = np.zeros((outputs, 2, tiles * width), np.float32)
    for p in range(depth):
        x = _recall(ring, block - p, past).reshape(rows, tiles * width)
        for k in range(outputs):
            for n in range(tiles):
                f = n * width
                re, im = load(total, (k, 0, f)), load(total, (k, 1, f))
                for m in range(0, rows, 2):
                    a, b = load(x, (m, f)), load(x, (m + 1, f))
                    c, d = load(parts, (p, k, n, m, 0)), load(parts, (p, k, n, m + 1, 0))
                    re, im = re + a * c - b * d, im + a * d + b * c
                store(total, (k, 0, f), re)
                store(total, (k, 1, f), im)
    return invert(total.reshape(outputs, 2 * tiles * width), past[2])[:, tiles * width :]


@kernel
def _convolve(
    ring: Real, start: int, end: int, parts: Parts, state: tuple[Past, Past, Real], new: bool
) -> Real:
    """`late` keeps the long parts' output between calls, unless the parts are `new`."""
    (outputs, short, long), (short_past, long_past, late) = parts, state
    block, span = short.shape[2] * short.shape[4], late.shape[1]
    out = np.zeros(((end - start) // block, len(late), block), np.float32)
    for t in range(len(out)):
        at = start + t * block
        if at % span == 0 or (new and t == 0):
            fresh = _overlap_save(ring, at // span - 1, long, long_past)
            for k in range(len(fresh)):
                for n in range(span):
                    late[k, n] = fresh[k, n]
        early = _overlap_save(ring, at // block, short, short_past)
        for k, output in enumerate(outputs):
            rest = late[k, at % span :]
            for n in range(block):
                out[t, output, n] = early[k, n] + rest[n]
    return out


class Convolver:
    """Filters a stream block by block, and cross-fades whenever the filter is replaced.

    `ring` is (inputs, a whole number of long blocks), and holds sample n at n modulo its length.
    """

    def __init__(self, ring: Real, parts: Parts, outputs: int, fade_blocks: int) -> None:
        short, long = _no_past(parts[1]), _no_past(parts[2])
        self._state = short, long, np.zeros((outputs, long[0].shape[2] // 2), np.float32)
        self._ring, self._block = ring, short[0].shape[2] // 2
        self._parts = self._outgoing = parts
        self._waiting: Parts | None = None
        phase = (np.arange(fade_blocks * self._block) + 0.5) / (fade_blocks * self._block)
        self._fade = np.square(np.cos(np.pi / 2 * phase), dtype=np.float32).reshape(fade_blocks, -1)
        self._fading = self._fade[:0]

    def replace(self, parts: Parts) -> None:
        """One that comes during a cross-fade waits for its end, or the output would jump."""
        self._waiting = parts

    def process(self, start: int, end: int) -> Real:
        """The output for the next whole blocks of the ring: (blocks, outputs, block)."""
        if self._waiting is not None and not len(self._fading):
            self._parts, self._outgoing, self._waiting = self._waiting, self._parts, None
            self._fading = self._fade
        if not len(self._fading):
            return _convolve(self._ring, start, end, self._parts, self._state, False)
        count = (end - start) // self._block
        shares, self._fading = self._fading[:count, None], self._fading[count:]
        faded = start + len(shares) * self._block
        old = _convolve(self._ring, start, faded, self._outgoing, self._state, True)
        out = _convolve(self._ring, start, faded, self._parts, self._state, True)
        out += shares * (old - out)
        return out if faded == end else np.concatenate([out, self.process(faded, end)])
