"""One talker's beam, from everyone's masks. Theirs is the first, and the room's the last."""

import numpy as np
from scipy import ndimage

from streambss.dsp import TINY, Complex, Real
from streambss.dsp.levels import smooth
from streambss.dsp.linalg import (
    adjoint,
    covariance,
    matmul,
    power,
    quadratic,
    solve,
    trace,
    weighed,
)

OUTSIDE = 0.1  # the weight of the frames around the turn, in what is rejected
LOADING, LEAST_REST = 1e-4, 0.03
VARIANCE_BINS, VARIANCE_FLOOR = 3, 0.1
SHORT_BINS, SHORT_LOADING = 41, 0.005  # pooled, for a beam that is about a millisecond long
STEADY, LEAST_GAIN = 0.5, 0.3


def rough(spectra: Complex, mask: Real, inside: Real, reference: int) -> Complex:
    """Souden's MVDR. `inside` is (frames, 1), and 1 during the turn."""
    own, rest = covariance(spectra, np.stack([mask * inside, _rest(mask, inside)]))
    return matmul(spectra, _souden(own, rest)[:, reference : reference + 1])


def variance(estimate: Complex, mask: Real, inside: Real) -> Real:
    """The talker's power in each point, against its mean in that bin."""
    level = smooth(power(estimate)[:, 0] * mask, VARIANCE_BINS) * inside
    return np.asarray(level / (level.sum(axis=0) / inside.sum() + TINY))


def fine(spectra: Complex, masks: Real, inside: Real, variance: Real, reference: int) -> Complex:
    """The others are learnt where the talker is weakest, as in OverIVA, so that the beam does not
    cancel the talker. A Wiener gain lowers what it lets through."""
    weights = masks[0] * inside, _rest(masks[0], inside) / (variance + np.float32(VARIANCE_FLOOR))
    own, rest = covariance(spectra, np.stack(weights))
    output = matmul(spectra, _direct(_souden(own, rest), own, rest, reference))
    return weighed(output, _wiener(power(spectra).mean(axis=1), power(output)[:, 0], masks, inside))


def _rest(mask: Real, inside: Real) -> Real:
    return np.asarray((np.float32(1 + LEAST_REST) - mask) * (inside + np.float32(OUTSIDE)))


def _souden(own: Complex, rest: Complex) -> Complex:
    """A beam for the talker as each microphone hears them."""
    ratio = solve(rest, own, LOADING)
    return weighed(ratio, 1 / (trace(ratio) + TINY))


def _direct(beams: Complex, own: Complex, rest: Complex, reference: int) -> Complex:
    """The talker as a short beam hears them, at the reference's level in every band. That has
    fewer reflections than one microphone, and they are what changes when a head moves."""
    own, rest = (smooth(weighed(m, 1 / (trace(m) + TINY)), SHORT_BINS) for m in (own, rest))
    short = solve(rest, own[:, reference, None], SHORT_LOADING)
    plain, direct = (
        beams[:, reference, None],
        matmul(beams, short / (np.abs(short).max(axis=0) + TINY)),
    )
    wanted, got = (smooth(quadratic(adjoint(b), own), SHORT_BINS) for b in (plain, direct))
    return weighed(direct, np.sqrt(np.maximum(wanted, 0) / (np.abs(got) + TINY)))


def _wiener(heard: Real, passed: Real, masks: Real, inside: Real) -> Real:
    """Against the other classes, each of which the beam passes as much as it does on average."""
    weights = masks[1:] * (inside + np.float32(OUTSIDE))
    kept = np.einsum("ktf,tf->kf", weights, passed)
    leaks = kept / (np.einsum("ktf,tf->kf", weights, heard) + TINY)
    rest = ndimage.uniform_filter(np.einsum("ktf,kf->tf", masks[1:], leaks) * heard, 3)
    rest = np.abs(rest) + STEADY * smooth(kept[-1] / (weights[-1].sum(axis=0) + TINY), 3)
    level = smooth(passed, 3)
    return np.asarray(np.maximum(level / (level + rest + TINY), LEAST_GAIN))
