"""Each kernel of the live engine against the machine's peak, measured in the same run.

python -m benchmarks.kernels

The peak is one core's float32 multiply-adds in registers, or BLAS's matrix product if that is
faster. Sizes are those of 6 microphones at 16 kHz.
A complex multiply-add counts as 8 operations, and a real FFT of n points as 2.5 n log2 n.
"""

import json
import time

import numba
import numpy as np
from scipy import fft
from threadpoolctl import threadpool_limits

from streambss.dsp import linalg
from streambss.dsp.butterflies import transform, twiddles
from streambss.dsp.lanes import WIDTH, load, store
from streambss.live.memory import Sum, blend

rng = np.random.default_rng(0)


def noise(*shape):
    return rng.standard_normal((*shape, 2), np.float32).view(np.complex64)[..., 0]


def real(*shape):
    return rng.random(shape, np.float32)


@numba.njit
def spin(values, rounds):
    """6 WIDTH multiply-adds a round, none of which waits for another."""
    a, b, c = load(values, (0, 0)), load(values, (1, 0)), load(values, (2, 0))
    gain, offset = np.real(load(values, (3, 0))), load(values, (4, 0))
    for _ in range(rounds):
        a, b, c = a * gain + offset, b * gain + offset, c * gain + offset
    store(values, (0, 0), a + b + c)


def seconds(function, *arguments):
    """The best of many, once compiled."""
    times = []
    for _ in range(50):
        began = time.thread_time()
        function(*arguments)
        times.append(time.thread_time() - began)
    return min(times)


def kernels():
    """Each one's name, its operations, and how to call it."""
    wpe, lags, weights = noise(96, 6, 769), (1, 2, 3, 4, 0), real(96, 769)
    yield "WPE covariance", 8 * 465 * 96 * 769, linalg.covariance, wpe, weights, lags
    yield "WPE prediction", 8 * 144 * 96 * 769, linalg.matmul, wpe, noise(24, 6, 769), lags[:4]
    sums, steps = linalg.covariance(wpe, weights, lags), 24**3 // 6 + 6 * 24**2
    yield "WPE solve", 8 * steps * 769, linalg.solve, sums[:24], sums[:24, 24:].copy(), 1e-3
    iva = noise(48, 6, 1537)
    yield "OverIVA covariances", 8 * 2 * 21 * 48 * 1537, linalg.covariance, iva, real(2, 48, 1537)
    masks, shapes = noise(144, 6, 513), noise(3, 6, 6, 513)
    yield "cACG quadratic forms", 8 * 3 * 21 * 144 * 513, linalg.quadratic, masks, shapes
    total, part = Sum(sums, 1), Sum(sums.copy(), 1)
    yield "Forgetting", 6 * sums.size, blend, total, 0.5, part, 0.5
    yield "SciPy's FFT, 3072 points", 288 * 2.5 * 3072 * np.log2(3072), fft.rfft, real(288, 3072)
    rows, turns = real(72, 256), twiddles(256)
    yield "The audio path's FFT, 256", 72 * 2.5 * 256 * 8, lambda: transform(rows.copy(), turns)


def main():
    with threadpool_limits(1):
        square = real(1024, 1024)
        blas = 2 * 1024**3 / seconds(np.matmul, square, square)
    peak = max(blas, 12 * WIDTH * 10**6 / seconds(spin, 0.1 * noise(5, WIDTH), 10**6))
    print(json.dumps({"peak_gflops": round(peak / 1e9), "sgemm_gflops": round(blas / 1e9)}))
    for name, operations, *call in kernels():
        rate = operations / (took := seconds(*call))
        figures = {"ms": round(1000 * took, 3), "gflops": round(rate / 1e9)}
        print(json.dumps({"kernel": name, **figures, "of_peak_pct": round(100 * rate / peak)}))


if __name__ == "__main__":
    main()
