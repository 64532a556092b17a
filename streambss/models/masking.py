"""Separating more talkers than there are microphones.

A cACG mixture, started from each talker's direct sound, says whose each point is. Those masks
become the variances of a full-rank spatial covariance model (Duong, Vincent and Gribonval 2010),
whose multichannel Wiener filter changes from point to point. The last class is the room: noise,
reverberation and anyone unknown. Shapes are (classes, channels, channels, bins).
"""

from collections.abc import Sequence

import numpy as np

from streambss.dsp import TINY, Complex, Real
from streambss.dsp.levels import smooth
from streambss.dsp.linalg import covariance, identity, invert, matmul, quadratic, trace
from streambss.models import cacg
from streambss.models.bearings import direct_shapes

DIFFUSE = 0.2  # of a talker's first shape, against their direct sound
ROOM_BINS = 5
ROOM_WAITS = 5  # iterations, or it takes the bands in which a head shadows a talker
ROOM_WEIGHT = 0.5  # of its variance; in full it leaves the talkers too little of the lowest octaves
# A point's priors are the masks' means over its frame and over the band around it. With the frame
# alone, as in `cacg`, EM goes on to trade whole bands between classes.
BAND_HZ, BAND_SHARE = 1000, 0.7
LEAST_VARIANCE = 1e-5  # of a point's power
LOADING = 1e-3
PIECE = 1 << 17  # values in the matrices that are inverted at a time, so that they stay in cache


def normalised(shapes: Complex) -> Complex:
    """To unit trace."""
    return np.stack([shape * (1 / (trace(shape) + TINY)) for shape in shapes])


def first_shapes(bearings: Real, heard: Complex) -> Complex:
    """From the bearings, and the covariance of all the frames' directions."""
    size, bins = heard.shape[1:]
    room = (size * normalised(smooth(heard, ROOM_BINS)[None]) + identity(size, bins)) / 2
    return normalised(np.concatenate([direct_shapes(bearings, bins) + DIFFUSE * room, room]))


def priors(masks: Real, rate: int) -> Real:
    local = smooth(masks, BAND_HZ * (masks.shape[2] - 1) // rate * 2 + 1)
    whole = (1 - BAND_SHARE) * masks.mean(axis=2, keepdims=True) + cacg.PRIOR_FLOOR
    return np.asarray(BAND_SHARE * local + whole)


def posteriors(
    unit: Complex, shapes: Complex, rate: int, rounds: int, masks: Real | None = None
) -> tuple[Real, Real]:
    """The masks after so many rounds of learning the priors, and the quadratic forms. No frame
    depends on another."""
    odds, forms = cacg.posteriors(unit, shapes, np.ones((len(shapes), len(unit)), np.float32))
    masks = odds if masks is None else masks
    for _ in range(rounds):
        masks = priors(masks, rate)
        masks *= odds
        masks *= 1 / masks.sum(axis=0)
    return masks, forms


def fit(spectra: Complex, bearings: Real, rate: int, iterations: int) -> tuple[Complex, Real, Real]:
    """A whole recording's shapes, masks and quadratic forms."""
    unit = cacg.directions(spectra)
    shapes = first = first_shapes(bearings, covariance(unit))
    masks, forms = posteriors(unit, shapes, rate, 0)
    for iteration in range(iterations):
        shapes = cacg.shapes(unit, masks, forms)
        if iteration < ROOM_WAITS:
            shapes[-1] = first[-1]
        masks, forms = posteriors(unit, shapes, rate, 1, masks)
    return shapes, masks, forms


def wiener(
    spectra: Complex,
    shapes: Complex,
    masks: Real,
    forms: Real,
    ears: Sequence[int],
    rounds: int,
    rest: Sequence[int] = (0,),
) -> Complex:
    """(frames, classes, bins): each talker as their one of the `ears` hears them, and the room as
    the sum of the `rest` does. Each round brings the variances nearer to their likeliest values."""
    frames, size, bins = spectra.shape
    shapes, step = shapes + LOADING * identity(size, bins), PIECE // shapes[0].size + 1
    unit, variances = cacg.directions(spectra), masks * forms / size + LEAST_VARIANCE
    variances[-1] *= ROOM_WEIGHT
    columns = shapes[range(len(shapes)), :, [*ears, 0]].swapaxes(0, 1)
    columns[:, -1] = shapes[-1][:, rest].sum(axis=1)
    out = np.empty((frames, len(shapes), bins), np.complex64)
    for first in range(0, frames, step):
        piece = slice(first, first + step)
        own = variances[:, piece]
        for _ in range(rounds):
            precisions = _precisions(shapes, own)
            found = quadratic(_through(unit[piece], precisions), shapes)
            expected = sum(
                (precisions[i, j] * shapes[:, j, i, None]).real for i, j in np.ndindex(size, size)
            )
            own = own * np.sqrt(np.maximum(found, 0) / (np.abs(expected) + TINY)) + LEAST_VARIANCE
        whitened = _through(spectra[piece], _precisions(shapes, own))
        out[piece] = matmul(whitened, columns) * own.swapaxes(0, 1)
    return out


def _precisions(shapes: Complex, variances: Real) -> Complex:
    """The inverse of each point's covariance: (channels, channels, frames, bins)."""
    total = matmul(shapes.reshape(len(shapes), -1, shapes.shape[3]).swapaxes(0, 1), variances + 0j)
    size = shapes.shape[1]
    return invert(total.reshape(size, size, -1), 0)[0].reshape(size, size, *total.shape[1:])


def _through(spectra: Complex, matrices: Complex) -> Complex:
    """Each point's row times its own matrix."""
    return np.asarray((spectra.swapaxes(0, 1)[:, None] * matrices).sum(axis=0).swapaxes(0, 1))
