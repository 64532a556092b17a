"""Weighted prediction error (Nakatani et al. 2010): remove what the past can predict.

Predicted from the microphones' own past, that is late reverberation; predicted from what a
loudspeaker played, it is echo. The statistics add up over time, so one solver serves a whole
recording and a recursion.
"""

from dataclasses import dataclass

import numpy as np

from streambss.dsp import TINY, Complex, Real
from streambss.dsp.fir import Fir
from streambss.dsp.levels import smooth
from streambss.dsp.linalg import covariance, matmul, power, solve
from streambss.dsp.stft import Stft

VARIANCE_BINS = 5  # a variance from one bin alone is too rough a weight
VARIANCE_FLOOR = 3e-2  # of a bin's mean power: quiet frames must not outweigh all others
LOADING = 0.005  # times unknowns per frame seen, so that little data gives a cautious filter
CAUTION = 0.3  # times the cube of that: with fewer frames than unknowns, hardly any filter
LEAST_LOADING = 1e-5


@dataclass(frozen=True)
class Predictor:
    stft: Stft
    lags: range  # in frames
    variance_bins: int = VARIANCE_BINS
    variance_floor: float = VARIANCE_FLOOR
    loading: float = LOADING
    caution: float = CAUTION
    least_loading: float = LEAST_LOADING

    def stack(self, sources: Complex, targets: Complex) -> Complex:
        """Per frame, the delayed sources and then the targets. The first frames are only past."""
        depth, frames = self.lags[-1], len(targets)
        delayed = [sources[depth - lag : frames - lag] for lag in self.lags]
        return np.concatenate([*delayed, targets[depth:]], axis=1)

    @staticmethod
    def errors(stacked: Complex, filters: Complex) -> Complex:
        return stacked[:, len(filters) :] - matmul(stacked[:, : len(filters)], filters)

    def weights(self, errors: Complex) -> Real:
        """The inverse variance of the desired speech: (frames, bins)."""
        variance = smooth(power(errors).mean(axis=1), self.variance_bins)
        return np.asarray(1 / (variance + self.variance_floor * variance.mean(axis=0) + TINY))

    @staticmethod
    def statistics(stacked: Complex, weights: Real) -> Complex:
        return covariance(stacked, weights)

    def own_statistics(self, spectra: Complex, filters: Complex) -> Complex:
        """For predicting frames from their own past, weighted by what these filters leave.
        The first frames are only past."""
        weights, depth = np.zeros(spectra.shape[::2], np.float32), self.lags[-1]
        weights[depth:] = self.weights(self.dereverberated(spectra, filters)[depth:])
        return covariance(spectra, weights, [*self.lags, 0])

    def solve(self, statistics: Complex, unknowns: int, frames: float) -> Complex:
        """The filters (unknowns, targets, bins) of least weighted error."""
        past, scarcity = statistics[:unknowns], unknowns / frames
        loading = self.least_loading + self.loading * scarcity + self.caution * scarcity**3
        return solve(past, past[:, unknowns:], loading)

    def fit(self, spectra: Complex, iterations: int, guide: Complex | None = None) -> Complex:
        """The filters that predict a whole recording from its own past. `guide` is a first
        estimate of the desired speech, in any number of channels."""
        desired, unknowns = spectra if guide is None else guide, len(self.lags) * spectra.shape[1]
        for left in reversed(range(iterations)):
            statistics = covariance(spectra, self.weights(desired), [*self.lags, 0])
            filters = self.solve(statistics, unknowns, len(spectra))
            if left:
                desired = self.dereverberated(spectra, filters)
        return filters

    def dereverberated(self, spectra: Complex, filters: Complex) -> Complex:
        late = matmul(spectra, filters, self.lags)
        return np.subtract(spectra, late, out=late)

    def response(self, filters: Complex) -> Fir:
        """The prediction as a filter in time, from the sources to the targets."""
        size, hop = self.stft.size, self.stft.hop
        each = filters.reshape(len(self.lags), -1, *filters.shape[1:])
        taps = np.zeros((*each.shape[1:3], (len(each) - 1) * hop + 2 * size), np.float32)
        for n, gains in enumerate(each):
            taps[..., n * hop : n * hop + 2 * size] += self.stft.response(gains)
        return Fir(taps, size - self.lags[0] * hop)
