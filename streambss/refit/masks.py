"""Whose each point is: a cACG mixture that the tracker starts and earlier pieces steady."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from streambss.dsp import TINY, Complex, Real
from streambss.dsp.levels import smooth
from streambss.dsp.linalg import adjoint, covariance, matmul, power, trace, weighed
from streambss.models import cacg
from streambss.models.gcc_phat import steering
from streambss.models.masking import normalised
from streambss.tracking.place import Aperture

ROUNDS, STRIDE, POOLED_BINS = 4, 2, 3  # of EM, on one frame in so many
PULL = 8.0  # of the direct path on the first masks, in nepers for a perfect fit
LEAST_PRIOR, ROOM_PRIOR = 0.1, 0.2  # the tracker misses much of someone who is drowned out
STEERED_FRAMES = 12  # of those, share one steering vector
# In frames, what is known of a talker beforehand: their last shape if they are as near to where it
# was learnt, and their direct sound with this much of the room.
MEMORY_FRAMES, KEPT_PLACE, DIRECT_FRAMES, DIFFUSE, ROOM_BINS = 80.0, 0.15, 4.0, 0.3, 5
BAND, SYLLABLE_FRAMES = slice(8, 256), 7
QUIET, ABOVE_FLOOR = 0.1, 6.0  # this share of a bin's frames is noise, and speech this much louder
ROOM = -1  # its key


@dataclass(frozen=True)
class Guide:
    """What the tracker says of each frame."""

    keys: Sequence[int]
    activity: Real  # (talkers, frames)
    places: Real  # (talkers, frames, 2, microphones)
    aperture: Aperture


@dataclass(frozen=True)
class Fit:
    """The classes are the guide's talkers, and then the room."""

    shapes: Complex
    masks: Real
    forms: Real

    def on(self, spectra: Complex) -> "Fit":
        """One more round, on a better version of the same frames."""
        unit = cacg.directions(spectra)
        shapes = cacg.shapes(unit, self.masks, self.forms, POOLED_BINS)
        return Fit(shapes, *cacg.posteriors(unit, shapes, self.masks.mean(axis=2)))

    def presence(self, audible: Real) -> Real:
        """(talkers, frames): the share of the telephone band that is clearly each one's, and
        `audible`. A silent talker's class takes many faint points, but few such."""
        shares = (np.square(np.square(self.masks[:-1, :, BAND])) * audible).mean(axis=2)
        return np.asarray(ndimage.uniform_filter1d(shares, SYLLABLE_FRAMES))


class Masker:
    def __init__(self, radians: Real) -> None:
        """Of each bin, per millisecond."""
        self._radians = radians
        self._known: dict[int, tuple[Complex, Real]] = {}  # a shape times its frames, and where

    def fit(self, spectra: Complex, guide: Guide) -> Fit:
        unit = cacg.directions(spectra)
        some, paths = np.ascontiguousarray(unit[::STRIDE]), self._paths(guide)
        earlier, masks = self._earlier(some, guide, paths), _first_masks(some, guide, paths)
        forms = np.ones((1, 1, 1), np.float32)
        for left in reversed(range(ROUNDS)):
            frames = smooth(masks.sum(axis=1), POOLED_BINS)
            sums = earlier + np.stack(
                list(map(weighed, cacg.shapes(some, masks, forms, POOLED_BINS), frames))
            )
            shapes, priors = normalised(sums), masks.mean(axis=2)
            if left:
                masks, forms = cacg.posteriors(some, shapes, priors)
        for key, own, activity, places in zip(
            guide.keys, sums, guide.activity, guide.places, strict=False
        ):
            if activity.any():
                self._known[key] = _limited(own), places[-1]
        self._known[ROOM] = _limited(sums[-1]), guide.places[0, 0]
        return Fit(shapes, *cacg.posteriors(unit, shapes, priors.repeat(STRIDE, 1)[:, : len(unit)]))

    def keep(self, keys: Collection[int]) -> None:
        self._known = {k: known for k, known in self._known.items() if k == ROOM or k in keys}

    def _paths(self, guide: Guide) -> Complex:
        """(stretches, talkers, microphones, bins): the direct sounds, of unit length."""
        frames, step = guide.places.shape[1], STEERED_FRAMES * STRIDE
        middles = np.minimum(np.arange(0, frames, step) + step // 2, frames - 1)
        delays, levels = guide.places[:, middles].transpose(2, 1, 0, 3)
        gains = np.nan_to_num(10 ** (levels / 20))
        gains /= np.sqrt(np.square(gains).sum(axis=-1, keepdims=True)) + TINY
        return np.asarray(gains[..., None] * steering(np.nan_to_num(delays), self._radians))

    def _earlier(self, unit: Complex, guide: Guide, paths: Complex) -> Complex:
        """Each class's shape before this piece, times the frames that it is worth."""
        [room] = normalised(smooth(covariance(unit).real + 0j, ROOM_BINS)[None])
        shapes = []
        for k, key in enumerate(guide.keys):
            shapes.append(
                DIRECT_FRAMES * (covariance(paths[:, k], 1 / len(paths)) + DIFFUSE * room)
            )
            if key in self._known:
                sums, place = self._known[key]
                apart = guide.aperture.apart(place, guide.places[k, guide.activity[k].argmax()])
                shapes[-1] += float(np.exp(-((apart / KEPT_PLACE) ** 2))) * sums
        return np.stack([*shapes, self._known[ROOM][0] if ROOM in self._known else room])


def audible(*versions: Complex) -> Real:
    """From 0 to 1, how far each point of the telephone band is over the noise, in the quietest of
    these versions. Where a sound is cut off, WPE leaves the reverberation that it expected."""
    heard = np.min([power(spectra[..., BAND]).mean(axis=1) for spectra in versions], axis=0)
    heard = smooth(heard, 3) + np.float32(TINY)
    floor = np.sort(heard, axis=0)[int(QUIET * len(heard))]
    return np.asarray(np.maximum(1 - ABOVE_FLOOR * floor / heard, 0))


def _limited(sums: Complex) -> Complex:
    return weighed(sums, np.asarray(1 / (1 + trace(sums) / MEMORY_FRAMES)))


def _first_masks(unit: Complex, guide: Guide, paths: Complex) -> Real:
    """By how much of each point a beam at each talker takes. The room gets the usual share."""
    fits = np.empty((len(guide.keys) + 1, *unit.shape[::2]), np.float32)
    for n, path in enumerate(paths):
        part = slice(n * STEERED_FRAMES, (n + 1) * STEERED_FRAMES)
        fits[:-1, part] = power(matmul(unit[part], adjoint(path))).swapaxes(0, 1)
    fits[-1] = fits[:-1].mean(axis=(0, 1))
    heard = ndimage.uniform_filter1d(guide.activity, 9)[:, ::STRIDE] + LEAST_PRIOR
    odds = (
        np.exp(PULL * (fits - 1))
        * np.pad(heard, ((0, 1), (0, 0)), constant_values=ROOM_PRIOR)[..., None]
    )
    return np.asarray(odds / odds.sum(axis=0))
