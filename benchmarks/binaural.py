"""Figure 1 of Chandna and Wang, and the bootstrap's gain against B, on the `binaural3` suite.

python -m benchmarks.binaural --figure docs/binaural-sdr.png
"""

import argparse
import sys
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy import ndimage, optimize, stats
from threadpoolctl import threadpool_limits

from benchmarks.yardstick.rooms import MASKER_ANGLES_DEG
from benchmarks.yardstick.scenes import Scene, add_options, scenes
from streambss.batch import binaural
from streambss.batch.bootstrap import Bootstrap
from streambss.demo.score import match, sdr
from streambss.dsp.stft import Stft
from streambss.dsp.whole import analyse, synthesise
from streambss.models import messl, phat, surrogates
from streambss.models.bagging import Bag, Original

TALKERS = 3
SIZES = 1, 2, 5, 10, 20, 50, 100, 200, 500
PAPERS_GAINS = 0.60, 0.31, 0.23, 0.18, 1.19
NEIGHBOURHOOD = 1, 3, 19  # about a surrogate's own resolution: 30 ms and 300 Hz

BLURRED = "No surrogates: blurred masks"
READINGS = {
    "Mean parameters (10)": Bag.by_parameters,
    "Mean masks (11)": lambda bag, spectra: bag.masks,
    "Both": Bag.by_both,
}


class Mixture:
    def __init__(self, scene: Scene) -> None:
        mix, self.dry, self.rate = scene.read(), scene.read("dry"), scene.rate
        self.signals, self.stft = mix / mix.std(), Stft.of(self.rate, *binaural.SIZES_MS)
        self.spectra = analyse(self.stft, self.signals)

    def streams(self, masks):
        return synthesise(self.stft, binaural.masked(self.spectra, masks), self.signals.shape[1])

    def target(self, masks) -> tuple[int, float]:
        """The class and the SDR of the talker straight ahead."""
        return match(self.dry, self.streams(masks[:TALKERS]), self.rate)[0]

    def sdrs(self, options: argparse.Namespace) -> Iterator[tuple[object, float]]:
        """By a method's name, or by a reading of the bootstrap and B."""
        fits = {name: fit(self.spectra, self.rate, TALKERS) for name, fit in binaural.FITS.items()}
        targets = {name: self.target(masks) for name, (_, masks) in fits.items()}
        yield from ((name, value) for name, (_, value) in targets.items())
        (model, own), label = fits[options.method], targets[options.method][0]

        def score(masks) -> float:
            return sdr(self.dry[0], self.streams(masks[label : label + 1])[0], self.rate)

        blurred = Bag(model, np.maximum(ndimage.uniform_filter(own, NEIGHBOURHOOD), 0))
        yield (BLURRED, 0), score(blurred.by_both(self.spectra))
        original = Original(self.signals, self.rate, self.stft, model, own)
        for bag in Bootstrap(options.bootstrap, threads=options.jobs).bags(original):
            if bag.fits in (*SIZES, options.bootstrap):
                for name, masks in READINGS.items():
                    yield (name, bag.fits), score(masks(bag, self.spectra))
        if options.cold:
            means = sum(self.cold(options.method, own, n) for n in range(options.cold))
            names = "Cold fits, on the recording", "Cold fits, mean masks (11)"
            for name, masks in zip(names, means / options.cold, strict=True):
                yield (name, options.cold), score(masks)

    def cold(self, method: str, own, number: int):
        """A fit to a surrogate from its own start: its masks for the recording and for the
        surrogate, in the order of the recording's own."""
        drawn = surrogates.surrogate(self.signals, self.rate, np.random.default_rng((0, number)))
        model, masks = binaural.FITS[method](analyse(self.stft, drawn), self.rate, TALKERS)
        both = np.stack([model.masks(self.spectra), masks])
        overlap = np.einsum("jtf,ktf->jk", own[:TALKERS], both[0, :TALKERS])
        return both[:, optimize.linear_sum_assignment(overlap, maximize=True)[1]]


def strip() -> None:
    """Take from MESSL what the paper does not mention: the onsets in its histogram, the tied bins
    of its first rounds, and the low weight of faint points."""
    phat.MEMORY, messl.WIDTHS = 1.0, (1,) * len(messl.WIDTHS)
    messl.reliability = partial(messl.reliability, faint=0)


def bars(sdrs: dict, options: argparse.Namespace) -> dict[str, np.ndarray]:
    """Figure 1's four methods, each (angles, mixtures)."""
    bagged = f"{options.method} --bootstrap {options.bootstrap}"
    [kept] = (name for name, way in READINGS.items() if way is binaural.AVERAGES[options.method])
    return {name: sdrs[name] for name in binaural.FITS} | {bagged: sdrs[kept, options.bootstrap]}


def print_tables(sdrs: dict, options: argparse.Namespace) -> None:
    def row(*cells) -> None:
        print("|", " | ".join(f"{c:.2f}" if isinstance(c, float) else str(c) for c in cells), "|")

    def head(*cells) -> None:
        print()
        row(*cells)
        print("|---" * len(cells) + "|")

    angles, plain = [f"{angle}°" for angle in MASKER_ANGLES_DEG], sdrs[options.method]
    head("Target's SDR, dB", *angles, "All")
    for name, values in bars(sdrs, options).items():
        row(f"`{name}`", *values.mean(axis=1), values.mean())

    bagged = {key: values for key, values in sdrs.items() if isinstance(key, tuple)}
    head("Gain, dB", "B", *angles, "All", "Paired t-test, p", "By utterances, p")
    for (name, size), values in bagged.items():
        if name not in READINGS or size == options.bootstrap:
            gains = values - plain
            tests = [stats.ttest_1samp(each, 0) for each in (gains.ravel(), gains.mean(axis=0))]
            chances = [f"{test.pvalue:.2g}" for test in tests]
            row(name, size or "", *gains.mean(axis=1), gains.mean(), *chances)
    row("The paper's", 500, *PAPERS_GAINS, np.mean(PAPERS_GAINS), "0.0073", "")


def draw(sdrs: dict, options: argparse.Namespace) -> None:
    figure = Figure(figsize=(10, 3.6), layout="constrained")
    left, right = figure.subplots(1, 2)
    for n, (name, values) in enumerate(bars(sdrs, options).items()):
        places, errors = np.add(MASKER_ANGLES_DEG, 3 * n - 4.5), stats.sem(values, axis=1)
        left.bar(places, values.mean(axis=1), 3, yerr=errors, label=name)
    left.set(xlabel="maskers' angle, degrees", ylabel="target's SDR, dB", xticks=MASKER_ANGLES_DEG)
    left.margins(y=0.2)
    left.legend(loc="upper left", fontsize="small", ncols=2)
    sizes = [size for size in SIZES if size < options.bootstrap] + [options.bootstrap]
    for name in READINGS:
        gains = np.array([(sdrs[name, size] - sdrs[options.method]).ravel() for size in sizes])
        right.errorbar(sizes, gains.mean(axis=1), stats.sem(gains, axis=1), label=name)
        print(f"{name}, by B:", dict(zip(sizes, gains.mean(axis=1).round(2).tolist(), strict=True)))
    right.axhline(0, color="grey", linestyle=":")
    right.set(xlabel="B", ylabel=f"gain over {options.method}, dB", xscale="log")
    right.legend(loc="lower right", fontsize="small")
    figure.savefig(options.figure, dpi=100)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add_options(parser)
    parser.set_defaults(seed=0)
    parser.add_argument("--method", choices=binaural.FITS, default="alinaghi", help="to bootstrap")
    parser.add_argument("--bootstrap", type=int, default=500, metavar="B")
    parser.add_argument("--cold", type=int, default=0, metavar="B", help="also fit so many afresh")
    parser.add_argument("--bare", action="store_true", help="without our additions to MESSL")
    parser.add_argument("--tapers", type=int, default=surrogates.TAPERS)
    parser.add_argument("--jobs", type=int, help="threads; one per core if not given")
    parser.add_argument("--figure", type=Path, default=Path("binaural-sdr.png"))
    options = parser.parse_args()
    surrogates.TAPERS = options.tapers
    if options.bare:
        strip()
    found = defaultdict(list)
    with threadpool_limits(1):
        for angle in MASKER_ANGLES_DEG:
            for scene in scenes("binaural3", options, angle):
                print(f"{angle}°: {scene.folder.name}", file=sys.stderr)
                for key, value in Mixture(scene).sdrs(options):
                    found[key].append(value)
    sdrs = {key: np.reshape(values, (len(MASKER_ANGLES_DEG), -1)) for key, values in found.items()}
    print_tables(sdrs, options)
    print()
    draw(sdrs, options)


if __name__ == "__main__":
    main()
