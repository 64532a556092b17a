"""Bootstrap averaging (Chandna and Wang 2014): a mixture model is fitted again to many surrogates
of the recording, and the fits are averaged."""

from dataclasses import dataclass, fields, is_dataclass, replace
from typing import Any, Protocol, Self

import numpy as np

from streambss.dsp import TINY, Complex, Real
from streambss.dsp.stft import Stft
from streambss.dsp.whole import analyse
from streambss.models.surrogates import surrogate

WARM_ROUNDS = 2  # of EM on a surrogate, from the recording's own fit; more give the same SDR


class Model(Protocol):
    """A dataclass of parameters, all of which can be averaged as they are."""

    def masks(self, spectra: Complex) -> Real:
        """The E step."""

    def replica(self, spectra: Complex, masks: Real) -> tuple[Self, Real]:
        """The fit to a surrogate and its masks, labelled as the recording's own `masks` are."""


@dataclass(frozen=True)
class Bag:
    """The means of some fits. Adding bags pools their fits."""

    model: Model  # (10)
    masks: Real  # (11): each fit's masks for its own surrogate
    fits: int = 1

    def __add__(self, other: "Bag") -> "Bag":
        fits = self.fits + other.fits
        share = other.fits / fits
        model = _between(self.model, other.model, share)
        return Bag(model, _between(self.masks, other.masks, share), fits)

    def by_parameters(self, spectra: Complex) -> Real:
        """The recording's masks under the mean parameters."""
        return self.model.masks(spectra)

    def by_both(self, spectra: Complex) -> Real:
        """The geometric mean of those, which are sharp, and of the mean masks, which know each
        point's neighbourhood."""
        masks = np.sqrt(self.by_parameters(spectra) * self.masks)
        return np.asarray(masks / (masks.sum(axis=0) + TINY))


@dataclass(frozen=True)
class Original:
    """A recording and its own fit. Plain data, so that it can be sent to another machine."""

    signals: Real
    rate: int
    stft: Stft
    model: Model
    masks: Real

    def replica(self, seed: tuple[int, int]) -> Bag:
        drawn = surrogate(self.signals, self.rate, np.random.default_rng(seed))
        return Bag(*self.model.replica(analyse(self.stft, drawn), self.masks))


def _between(a: Any, b: Any, share: float) -> Any:
    """So much of the way from one to the other, in every array that they hold."""
    if is_dataclass(a) and not isinstance(a, type):
        names = [field.name for field in fields(a)]
        return replace(a, **{n: _between(getattr(a, n), getattr(b, n), share) for n in names})
    return a + share * (b - a) if isinstance(a, np.ndarray) else a
