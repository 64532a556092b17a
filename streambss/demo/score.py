"""BSS Eval's signal-to-distortion ratio (Vincent, Gribonval and Févotte, 2006)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, optimize, signal

Samples = NDArray[np.floating[Any]]

FILTER_S = 0.064  # what a filter this long makes of the dry speech is not distortion
LIMIT_DB = 60.0  # silence scores minus this, and a perfect copy this


def project(
    dry: Samples, streams: Samples, rate: int, filter_s: float = FILTER_S
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """For each of (streams, samples), aligned with the dry speech and of its length: the energy
    that a short filter of that speech explains, and the SDR in dB."""
    dry, streams = dry.astype(np.float64), streams.astype(np.float64)
    lags = slice(len(dry) - 1, len(dry) - 1 + int(filter_s * rate))
    auto = signal.correlate(dry, dry)[lags]
    auto[0] *= 1 + 1e-9  # band-limited speech is nearly singular
    cross = np.stack([signal.correlate(stream, dry)[lags] for stream in streams], axis=1)
    target = (cross * linalg.solve_toeplitz(auto, cross)).sum(axis=0)
    ratio = target / np.maximum(np.vecdot(streams, streams) - target, 1e-30)
    return target, np.clip(10 * np.log10(np.maximum(ratio, 1e-30)), -LIMIT_DB, LIMIT_DB)


def sdr(dry: Samples, estimate: Samples, rate: int) -> float:
    """Of one stream."""
    return float(project(dry, estimate[None], rate)[1][0])


def match(dry: Samples, streams: Samples, rate: int) -> list[tuple[int, float]]:
    """Each talker's stream and its SDR, no stream serving two. Both arrays are (rows, samples)."""
    scores = np.array([project(talker, streams, rate)[1] for talker in dry])
    talkers, chosen = optimize.linear_sum_assignment(scores, maximize=True)
    return list(zip(chosen.tolist(), scores[talkers, chosen].tolist(), strict=True))
