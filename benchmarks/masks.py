"""What each part of separating by masks is worth, and what bagging would add to the live refit.

python -m benchmarks.masks --seed 0          # needs the yardstick's speech and binaural room
"""

import argparse
from contextlib import nullcontext
from unittest import mock

import numpy as np

from benchmarks.yardstick.__main__ import line
from benchmarks.yardstick.measure import measure
from benchmarks.yardstick.scenes import add_options, scenes
from streambss.dsp.stft import Stft
from streambss.live.masks import backend, masker, mixture
from streambss.models import masking
from streambss.models.surrogates import surrogate

FITS = 8  # as many as a core has time for


def plain_masks(spectra, shapes, masks, forms, ears, rounds, rest=(0,)):
    """In the Wiener filter's place."""
    return masks.swapaxes(0, 1) * spectra[:, [*ears, 0]]


class Bagged(mixture.Mixture):
    """The mean shapes of several mixtures, each of which hears only surrogates of the input."""

    def __init__(self, mics, rate):
        super().__init__(mics, rate)
        self.fits = [mixture.Mixture(mics, rate) for _ in range(FITS)]
        self.stft = Stft.of(rate, masker.FRAME_MS, mixture.STRIDE_MS)
        self.earlier = np.zeros_like(self._unit[:2])
        self.rng = np.random.default_rng(0)

    def shapes(self, sources, known):
        return np.mean([fit.shapes(sources, known) for fit in self.fits], axis=0)

    def learn(self, spectra, sources, known):
        signals = self.stft.synthesise(np.concatenate([self.earlier, spectra]))
        self.earlier, changed = spectra[-2:], False
        for fit in self.fits:
            drawn = self.stft.analyse(surrogate(signals, self._rate, self.rng))[1:-1]
            changed |= fit.learn(drawn, sources, known)
        return changed


VARIANTS = {
    "as it is": (nullcontext(), None),
    "no WPE": (nullcontext(), False),
    "no Wiener filter": (mock.patch.object(masking, "wiener", plain_masks), None),
    "bagged": (mock.patch.object(backend, "Mixture", Bagged), None),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add_options(parser)
    options = parser.parse_args()
    vars(options).update(speakers=3, latency_ms=None, profile=None)
    vars(options).update(refined=False, wer=False, der=False, geometry=False, bootstrap=0)
    for options.method, suite in ("auto", "binaural"), ("live", "binaural_long"):
        for name, (patch, options.dereverb) in VARIANTS.items():
            if (options.method, name) != ("auto", "bagged"):
                with patch:
                    scores = [measure(scene, options) for scene in scenes(suite, options)]
                print(line(scores, method=options.method, variant=name), flush=True)


if __name__ == "__main__":
    main()
