"""Sawada, Araki and Makino (2007): EM clusters the mixing vectors of each bin on its own, and the
clusters are then aligned across the bins. There is no class for noise."""

from dataclasses import dataclass

import numpy as np

from streambss.dsp import TINY, Complex, Real
from streambss.models.bagging import WARM_ROUNDS
from streambss.models.mixing_vector import Lines, whitened, whitener
from streambss.models.permutation import Order, align, match, reorder
from streambss.models.posterior import masks_of, reliability

ITERATIONS = 50  # 20 lose 0.3 dB
FAINT = 0.03  # a bin has only its own frames to learn from, so fainter ones count
EVENNESS = 0.3  # a Dirichlet prior, in shares of the bin's points, that keeps clusters from dying


@dataclass(frozen=True)
class Sawada:
    whitener: Complex
    lines: Lines
    priors: Real  # (talkers, bins)

    @classmethod
    def of(cls, matrices: Complex, unit: Complex, weights: Real) -> "Sawada":
        """The M step."""
        counts = weights.sum(axis=1)
        counts += EVENNESS * counts.sum(axis=0) + TINY
        return cls(matrices, Lines.fit(unit, weights), counts / counts.sum(axis=0))

    def refit(self, spectra: Complex, iterations: int) -> tuple["Sawada", Real]:
        """The model and its (talkers, frames, bins) masks after EM, not yet aligned."""
        model, unit, reliable = self, whitened(spectra, self.whitener), reliability(spectra, FAINT)
        for _ in range(iterations):
            model = Sawada.of(self.whitener, unit, model._masks(unit) * reliable)
        return model, model._masks(unit)

    def masks(self, spectra: Complex) -> Real:
        return self._masks(whitened(spectra, self.whitener))

    def replica(self, spectra: Complex, masks: Real) -> tuple["Sawada", Real]:
        model, own = self.refit(spectra, WARM_ROUNDS)
        model._reorder(match(own, masks), own)
        return model, own

    def _reorder(self, order: Order, masks: Real) -> None:
        reorder(order, masks, self.lines.projectors, self.lines.variances, self.priors)

    def _masks(self, unit: Complex) -> Real:
        total = np.log(self.priors)[:, None].repeat(len(unit), axis=1)
        self.lines.add_log_density(unit, total)
        return masks_of(total)


def fit(spectra: Complex, talkers: int, seed: int = 0) -> tuple[Sawada, Real]:
    """The model and its masks, from a random start."""
    shape, matrices = (talkers, *spectra.shape[::2]), whitener(spectra)
    start = masks_of(3 * np.random.default_rng(seed).standard_normal(shape, np.float32))
    first = Sawada.of(matrices, whitened(spectra, matrices), start)
    model, masks = first.refit(spectra, ITERATIONS)
    model._reorder(align(masks), masks)
    return model, masks
