"""MESSL's two cues (Mandel, Weiss and Ellis 2010): the level and phase differences of a pair.

Equations are numbered as in Chandna and Wang (2014). Weights and log-densities are
(classes, frames, bins). The last class is the garbage source, which takes the reverberation: its
phase is uniform, and its level difference is wide and never learnt.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from streambss.dsp import TINY, Complex, Real
from streambss.dsp.kernel import kernel
from streambss.dsp.levels import smooth
from streambss.dsp.linalg import power
from streambss.models.posterior import LEAST_EXPONENT

# A phase is known by its sector of the circle. The sum over the delays is then taken once for each
# sector, not for each frame.
SECTORS = 64
Sectors = NDArray[np.uint8]

GRID = np.arange(-2, 2.5, 0.5, dtype=np.float32)  # samples from a talker's PHAT peak
FIRST_DELAY_SD, FIRST_PHASE_SD, FIRST_LEVEL_SD_DB = 1.0, 0.6, 6.0  # wider starts lose 0.3 dB each
GARBAGE_SD_DB, GARBAGE_SHARE = 9.0, 0.5  # the share is only where its prior starts
LEAST_PHASE_SD, LEAST_LEVEL_SD_DB = 0.1, 1.0  # so that no class collapses on a few points
MOST_LEVEL_DB = 60.0


def differences(pair: Complex) -> tuple[Real, Sectors]:
    """(4) for (frames, 2, bins) spectra: the level difference in dB, and the phase difference."""
    levels = 10 * np.log10(power(pair) + TINY)
    turns = np.angle(pair[:, 0] * pair[:, 1].conj()) * (SECTORS / (2 * np.pi))
    sectors = (np.rint(turns).astype(np.int32) % SECTORS).astype(np.uint8)
    return np.clip(levels[:, 0] - levels[:, 1], -MOST_LEVEL_DB, MOST_LEVEL_DB), sectors


@dataclass(frozen=True)
class Level:
    """A Gaussian for each of (classes, bins)."""

    means: Real  # mu
    variances: Real  # eta squared

    @classmethod
    def first(cls, talkers: int, bins: int) -> "Level":
        variances = np.full((talkers + 1, bins), FIRST_LEVEL_SD_DB**2, np.float32)
        variances[-1] = GARBAGE_SD_DB**2
        return cls(np.zeros_like(variances), variances)

    def add_log_density(self, levels: Real, total: Real) -> None:
        scales, offsets = -0.5 / self.variances, np.log(self.variances) * np.float32(-0.5)
        _add_parabolas(levels, self.means, scales, offsets, total)

    def refitted(self, levels: Real, weights: Real, width: int) -> "Level":
        """The M step, pooled over `width` bins."""
        means, variances = self.means.copy(), self.variances.copy()
        sums = smooth(_level_sums(levels, weights[:-1]), width)
        means[:-1], variances[:-1] = _gaussian(sums, LEAST_LEVEL_SD_DB)
        return Level(means, variances)


@dataclass(frozen=True)
class Phase:
    """A Gaussian for what each of (talkers, delays, bins) leaves of the phase difference."""

    means: Real  # xi, plus the delay's own phase
    variances: Real  # gamma squared
    priors: Real  # psi: (talkers, delays); the rest is the garbage source's
    ramps: Real  # each delay's own phase

    @classmethod
    def first(cls, delays: Real, bins: int) -> "Phase":
        ramps = (delays[:, None] + GRID)[..., None] * np.linspace(0, np.pi, bins, dtype=np.float32)
        priors = np.tile(np.exp(-0.5 * (GRID / FIRST_DELAY_SD) ** 2), (len(delays), 1))
        priors *= (1 - GARBAGE_SHARE) / priors.sum()
        return cls(ramps, np.full_like(ramps, FIRST_PHASE_SD**2), priors, ramps)

    def joint(self) -> Real:
        """The density of each of (talkers, delays, sectors, bins), with its prior."""
        heights = np.log(self.priors + TINY)[..., None] - 0.5 * np.log(2 * np.pi * self.variances)
        exponents = _phase_exponents(self.means, -0.5 / self.variances, heights)
        return np.exp(exponents, out=exponents)

    def add_log_density(self, sectors: Sectors, joint: Real, total: Real) -> None:
        """Summed over the delays, as in (7)."""
        _add_looked_up(sectors, np.log(joint.sum(axis=1)), total)
        total[-1] += float(np.log(max(1 - self.priors.sum(), 1e-6) / (2 * np.pi)))

    def refitted(self, sectors: Sectors, joint: Real, weights: Real, width: int) -> "Phase":
        """The M step, pooled over `width` bins. A sector's weight is shared out by (6)."""
        counts = _histograms(sectors, weights)
        sums = _phase_sums(joint, counts[:-1] / joint.sum(axis=1), self.means)
        priors = sums[0].sum(axis=2) / (counts.sum() + TINY)
        before = self.means - self.ramps  # from sums about the old mean to sums about the ramp
        sums[2] += before * (2 * sums[1] + before * sums[0])
        sums[1] += before * sums[0]
        offsets, variances = _gaussian(smooth(sums, width), LEAST_PHASE_SD)
        return Phase(self.ramps + offsets, variances, priors, self.ramps)


def _gaussian(sums: Real, least_sd: float) -> tuple[Real, Real]:
    """The mean and the variance, from the sums of the zeroth, first and second powers."""
    means, squares = sums[1:] / (sums[0] + TINY)
    return means, np.maximum(squares - means**2, least_sd**2)


@kernel
def _add_parabolas(values: Real, centres: Real, scales: Real, offsets: Real, total: Real) -> None:
    for k in range(len(centres)):
        centre, scale, offset = centres[k], scales[k], offsets[k]
        for t in range(len(values)):
            row, out = values[t], total[k, t]
            for f in range(len(row)):
                out[f] += scale[f] * (row[f] - centre[f]) ** 2 + offset[f]


@kernel
def _level_sums(values: Real, weights: Real) -> Real:
    classes, frames, bins = weights.shape
    sums = np.zeros((3, classes, bins), np.float32)
    for k in range(classes):
        count, first, second = sums[0, k], sums[1, k], sums[2, k]
        for t in range(frames):
            row, weight = values[t], weights[k, t]
            for f in range(bins):
                count[f] += weight[f]
                first[f] += weight[f] * row[f]
                second[f] += weight[f] * row[f] * row[f]
    return sums


@kernel
def _residual(sector: int, mean: np.float32) -> np.float32:
    """The phase from the mean to the sector, the short way round."""
    turns = np.float32(sector / SECTORS) - mean * np.float32(0.5 / np.pi)
    return np.float32(2 * np.pi) * np.float32(turns - np.floor(turns + np.float32(0.5)))


@kernel
def _phase_exponents(means: Real, scales: Real, heights: Real) -> Real:
    talkers, delays, bins = means.shape
    out = np.empty((talkers, delays, SECTORS, bins), np.float32)
    for k in range(talkers):
        for d in range(delays):
            mean, scale, height = means[k, d], scales[k, d], heights[k, d]
            for s in range(SECTORS):
                row = out[k, d, s]
                for f in range(bins):
                    exponent = scale[f] * _residual(s, mean[f]) ** 2 + height[f]
                    row[f] = max(exponent, np.float32(LEAST_EXPONENT))
    return out


@kernel
def _phase_sums(joint: Real, ratios: Real, means: Real) -> Real:
    talkers, delays, bins = means.shape
    sums = np.zeros((3, talkers, delays, bins), np.float32)
    for k in range(talkers):
        for d in range(delays):
            count, first, second, mean = sums[0, k, d], sums[1, k, d], sums[2, k, d], means[k, d]
            for s in range(SECTORS):
                density, ratio = joint[k, d, s], ratios[k, s]
                for f in range(bins):
                    weight, residual = density[f] * ratio[f], _residual(s, mean[f])
                    count[f] += weight
                    first[f] += weight * residual
                    second[f] += weight * residual * residual
    return sums


@kernel
def _add_looked_up(sectors: Sectors, tables: Real, total: Real) -> None:
    for k in range(len(tables)):
        for t in range(len(sectors)):
            table, row, out = tables[k], sectors[t], total[k, t]
            for f in range(len(row)):
                out[f] += table[row[f], f]


@kernel
def _histograms(sectors: Sectors, weights: Real) -> Real:
    classes, frames, bins = weights.shape
    counts = np.zeros((classes, SECTORS, bins), np.float32)
    for k in range(classes):
        for t in range(frames):
            table, row, weight = counts[k], sectors[t], weights[k, t]
            for f in range(bins):
                table[row[f], f] += weight[f]
    return counts
