"""Aligning classes across frequency by the likeness of their masks over time.

A source's masks rise and fall together in all bins (Sawada, Araki and Makino 2011). A band in
which speech is strong is clustered first; it then slides up and down, bringing new bins into line.
"""

import numpy as np
import scipy  # loads `optimize` on first use, which spares the live engine its memory
from numpy.typing import NDArray

from streambss.dsp import TINY, Complex, Real

Order = NDArray[np.intp]  # (classes, bins): which old class takes each place

# In shares of all the bins, so that any STFT size will do.
FIRST, WIDTH, STEP = 0.2, 0.4, 0.08
FIRST_ROUNDS, LATER_ROUNDS = 20, 2  # at most; only the first band starts from disorder


def align(masks: Real) -> Order:
    """For (classes, frames, bins) masks, the order that makes each class one source."""
    classes, _, bins = masks.shape
    profiles, order = _profiles(masks), np.repeat(np.arange(classes)[:, None], bins, axis=1)
    for number, band in enumerate(_bands(bins)):
        for _ in range(LATER_ROUNDS if number else FIRST_ROUNDS):
            if not _improve(profiles[band], order[:, band]):
                break
    return order


def match(masks: Real, reference: Real) -> Order:
    """The order that makes each bin's classes those of other masks for the same frames."""
    likeness = _profiles(reference) @ _profiles(masks).swapaxes(1, 2)
    return np.stack(
        [scipy.optimize.linear_sum_assignment(each, maximize=True)[1] for each in likeness], axis=1
    )


def reorder(order: Order, *arrays: Real | Complex) -> None:
    """Put (classes, ..., bins) arrays in that order, in place."""
    moved = np.flatnonzero((order != np.arange(len(order))[:, None]).any(axis=0))
    for array in arrays:
        array[..., moved] = np.moveaxis(array[order[:, moved], ..., moved], 1, -1)


def _profiles(masks: Real) -> Real:
    """(bins, classes, frames), whose products are correlations over time."""
    profiles: Real = np.subtract(
        masks.transpose(2, 0, 1), masks.mean(axis=1).T[..., None], order="C"
    )
    profiles *= 1 / np.sqrt(np.vecdot(profiles, profiles) + TINY)[..., None]
    return profiles


def _bands(bins: int) -> list[slice]:
    first, width, step = (max(1, round(share * bins)) for share in (FIRST, WIDTH, STEP))
    starts = [*range(first, bins - width + step, step), *range(first - step, -step, -step)]
    return [slice(max(0, start), start + width) for start in starts]


def _improve(profiles: Real, order: Order) -> bool:
    """Match each of (bins, classes, frames) to the centroids, in place. True if any moved."""
    centroids = profiles.sum(axis=0)
    centroids *= 1 / np.sqrt(np.vecdot(centroids, centroids) + TINY)[:, None]
    likeness = (profiles.reshape(-1, profiles.shape[2]) @ centroids.T).reshape(
        *profiles.shape[:2], -1
    )
    stay, moved = np.arange(len(order)), False
    for f in np.flatnonzero((likeness.argmax(axis=1) != stay).any(axis=1)):
        best = scipy.optimize.linear_sum_assignment(likeness[f].T, maximize=True)[1]
        if (best != stay).any():
            profiles[f], order[:, f], moved = profiles[f, best], order[best, f], True
    return moved
