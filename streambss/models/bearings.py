"""Where the talkers are, however many: each onset votes for the bearing that it came from.

A bearing is (2, microphones): the direct sound's delay at each, in samples, and its level, in units
that weigh about the same. Only differences between microphones count, so no geometry is needed.
A microphone at which a bearing is unknown has NaN.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from streambss.dsp import TINY, Complex, Real
from streambss.dsp.levels import Levels
from streambss.dsp.linalg import power
from streambss.dsp.stft import Stft
from streambss.models.gcc_phat import REACH_MS, Gcc, steering

FRAME_MS, HOP_MS = 16, 8
POOLED_FRAMES = 5  # vote together
ABOVE_FLOOR, ABOVE_TAIL = 8.0, 1.3  # only such points are direct sound
LOWEST_HZ = 450  # under it, even diffuse sound seems to come from straight ahead
HIGHEST = 0.94  # of the bins; above it resamplers cut
STEPS = 4  # delays tried per sample
CHANCE, CERTAIN = 2.7, 4.2  # a correlation's peak, in deviations, for no vote and a whole one
LEVEL_DB = 6.0  # counts as much as a sample of delay,
COINCIDENT = 0.7  # but only at delays under this: behind a head it changes with every sound
BLUR, SPREAD = 0.35, 0.04  # of one talker's votes: at no delay, and more for each sample of it
CLAIMED, NEAR = 2.5, 5.0  # blurs within which a vote is a talker's own, or may have strayed
TRIED = 128  # votes, at most, as the centre of one more talker
# A talker needs two or three syllables' votes, and more than strays and reflections get: a share
# of the votes that the others win within half a second of theirs.
LEAST_VOTES, REFLECTED, STRAYED, COMPANY_FRAMES = 8.0, 0.02, 0.05, 62
UNLIKELY = 3.0  # times that, or a strong reflection could take a talker's stream
PIECE = 256  # frames at a time


@dataclass(frozen=True)
class Votes:
    bearings: Real  # (votes, 2, microphones)
    weights: Real
    frames: NDArray[np.intp]  # rising

    @classmethod
    def none(cls, mics: int) -> "Votes":
        return cls(np.zeros((0, 2, mics), np.float32), np.zeros(0, np.float32), np.zeros(0, int))

    def __getitem__(self, which: NDArray[np.bool_]) -> "Votes":
        return Votes(*(array[which] for array in vars(self).values()))

    def __add__(self, later: "Votes") -> "Votes":
        pairs = zip(vars(self).values(), vars(later).values(), strict=True)
        return Votes(*map(np.concatenate, pairs))


class Voter:
    """Takes the peak of GCC-PHAT against the first microphone, over the points that rise."""

    def __init__(self, mics: int, rate: int) -> None:
        self.stft = stft = Stft.of(rate, FRAME_MS, HOP_MS)
        self.frames = 0  # heard so far
        bins = np.arange(stft.bins)
        self._used = (bins * 1000 > LOWEST_HZ * FRAME_MS) & (bins < HIGHEST * stft.bins)
        self._gcc = Gcc(stft.radians, REACH_MS * rate / 1000, 1 / STEPS)
        self._levels = Levels(stft.bins, HOP_MS / 1000)
        self._past = np.zeros((POOLED_FRAMES - 1, mics, len(self._gcc.lags) + 3), np.float32)

    def hear(self, signals: Real) -> Votes:
        """The next frames' votes."""
        sums = np.concatenate([self._past, self._sums(self.stft.analyse(signals))])
        first, count = self.frames, len(sums) - len(self._past)
        self._past, self.frames = sums[count:], first + count
        pooled = np.sum([sums[n : n + count] for n in range(POOLED_FRAMES)], axis=0)
        peaks = pooled[:, 1:, 3:].max(axis=2).mean(axis=1) / np.sqrt(pooled[:, 0, 0] + 1)
        sure = np.flatnonzero(peaks > CHANCE)
        delays = self._gcc.lags[pooled[sure, :, 3:].argmax(axis=2)]
        levels = _per_db(delays) * pooled[sure, :, 1] / (pooled[sure, :, 2] + 1e-3)
        weights = np.minimum((peaks[sure] - CHANCE) / (CERTAIN - CHANCE), 1)
        return Votes(np.stack([delays, levels], axis=1), weights, first + sure)

    def _sums(self, spectra: Complex) -> Real:
        """Per frame and microphone: the variance of a correlation by chance, the weighted level
        of the points that are in phase, their weight, and then the correlation at each delay."""
        powers = power(spectra) + np.float32(TINY)
        level = powers.sum(axis=1)
        floor, tail = self._levels.follow(level)
        excess = level - np.maximum(ABOVE_FLOOR * floor, ABOVE_TAIL * tail)
        phases = spectra * (1 / np.sqrt(powers))
        cross = phases * phases[:, :1].conj()
        weights = (np.maximum(excess, 0) / level * self._used)[:, None]
        in_phase = weights * np.square(np.square(np.maximum(cross.real, 0)))
        sums = np.empty((len(spectra), *self._past.shape[1:]), np.float32)
        sums[..., 0], sums[..., 2] = np.vecdot(weights, weights), in_phase.sum(axis=2)
        sums[..., 1] = 10 * np.vecdot(np.log10(powers / powers[:, :1] + TINY), in_phase)
        sums[..., 3:] = self._gcc.correlate(cross * weights)
        return sums


def _per_db(delays: Real) -> Real:
    """What a level counts for, at these (bearings, microphones) delays."""
    spread = np.nanmax(delays, axis=1, keepdims=True) - np.nanmin(delays, axis=1, keepdims=True)
    return np.asarray(np.exp(-np.square(spread / COINCIDENT)) / LEVEL_DB)


def from_places(places: Real, rate: int, close: NDArray[np.bool_] | bool = False) -> Real:
    """From delays in ms and levels in dB. Levels count in full `close` to a microphone."""
    delays = places[:, 0] * np.float32(rate / 1000)
    per_db = np.where(np.reshape(close, (-1, 1)), np.float32(1 / LEVEL_DB), _per_db(delays))
    return np.stack([delays, per_db * places[:, 1]], axis=1)


def distances(centres: Real, bearings: Real) -> Real:
    """(centres, bearings), in blurs: the root mean square over the pairs of microphones."""
    return np.asarray(
        _length(centres[:, None] - bearings) / (BLUR + SPREAD * _length(centres))[:, None]
    )


def _length(bearings: Real) -> Real:
    """Infinite where no pair is known."""
    count, known = np.isfinite(bearings).sum(axis=-1, dtype=np.float32), np.nan_to_num(bearings)
    spread = count * np.vecdot(known, known) - np.square(known.sum(axis=-1))
    squares = np.where(count > 1, 2 * spread / np.maximum(count * (count - 1), 1), np.inf)
    return np.asarray(np.sqrt(np.clip(squares.sum(axis=-1), 0, 1e12)))


def owners(known: Real, votes: Votes) -> NDArray[np.intp]:
    """Which of the known bearings each vote is for; their number stands for none."""
    unclaimed = np.full(len(votes.weights), CLAIMED)
    return np.asarray(np.vstack([distances(known, votes.bearings), unclaimed]).argmin(axis=0))


def newcomer(known: Real, votes: Votes, caution: float = 1) -> Real | None:
    """The bearing that most of the unclaimed votes are for, if they prove a talker."""
    claimed = owners(known, votes) < len(known)
    free, others = votes[~claimed], votes[claimed]
    if free.weights.sum() < LEAST_VOTES:
        return None
    tried = free.bearings[:: len(free.weights) // TRIED + 1]
    support = np.exp(-np.square(distances(tried, free.bearings)) / 2) * free.weights
    best = support[support.sum(axis=1).argmax()]
    bearing = np.average(free.bearings, axis=0, weights=best).astype(np.float32)
    own = free.frames[best > 0.2 * free.weights]
    before, after = (np.searchsorted(own, others.frames + n * COMPANY_FRAMES) for n in (-1, 1))
    near = distances(known, bearing[None]).min(initial=np.inf) < NEAR or _crossed(known, bearing)
    needed = LEAST_VOTES + (REFLECTED + near * STRAYED) * others.weights[after > before].sum()
    return bearing if best.sum() >= caution * needed else None


def _crossed(known: Real, bearing: Real) -> bool:
    """Whether each of its delays is some known talker's, as in votes cast by two at once."""
    misses = known[:, 0] - bearing[0]
    return bool((np.abs(misses[:, 1:] - misses[:, :1]) < CLAIMED * BLUR).any(axis=0).all())


def find(signals: Real, rate: int, most: int, likely: int | None = None) -> Real:
    """The bearings in a whole recording, clearest first. Any past the `likely` need more proof."""
    voter, votes = Voter(len(signals), rate), Votes.none(len(signals))
    stft = voter.stft
    for start in range(0, signals.shape[1] - stft.size + 1, PIECE * stft.hop):
        votes += voter.hear(signals[:, start : start + PIECE * stft.hop + stft.overlap])
    known = votes.bearings[:0]
    while len(known) < most:
        caution = UNLIKELY if len(known) >= (likely or most) else 1
        if (new := newcomer(known, votes, caution)) is None:
            break
        known = np.concatenate([known, new[None]])
    return known


def nearest(bearing: Real) -> int:
    """The microphone that hears it first or loudest, and so from the right side of any head.
    It is the first unless another is clearly better."""
    lateness = bearing[0] - bearing[1]
    lateness[0] -= 1
    return int(np.nan_to_num(lateness, nan=np.inf).argmin())


def direct_shapes(bearings: Real, bins: int) -> Complex:
    """The covariance of each one's direct sound: (bearings, microphones, microphones, bins).
    Where a bearing is unknown, the sound is taken to be unrelated to the rest."""
    gains = 10 ** (LEVEL_DB / 20 * np.nan_to_num(bearings[:, 1, :, None]))
    gains /= np.sqrt(np.square(gains).mean(axis=1, keepdims=True))
    paths = gains * steering(bearings[:, 0], np.linspace(0, np.pi, bins, dtype=np.float32))
    shapes: Complex = np.nan_to_num(paths.conj()[:, :, None] * paths[:, None])
    shapes[:, range(gains.shape[1]), range(gains.shape[1])] = np.square(gains)
    return shapes
