"""The methods of Chandna and Wang (2014), on (channels, samples) arrays. They separate by masks,
so there may be more talkers than microphones."""

from collections.abc import Callable
from itertools import combinations

import numpy as np

from streambss.batch.bootstrap import PLAIN, Bootstrap
from streambss.batch.offline.split import Split, Splitter
from streambss.batch.paper import wpe
from streambss.dsp import TINY, Complex, Real
from streambss.dsp.linalg import covariance, power
from streambss.dsp.stft import Stft
from streambss.dsp.whole import analyse, synthesise
from streambss.models import extraction, messl, phat, sawada
from streambss.models.bagging import Bag, Model, Original
from streambss.models.gcc_phat import Gcc, pairs, phases, steering

SIZES_MS = 64, 16  # MESSL's 1024/256 at 16 kHz
MOST_PAIRED = 6  # channels of an array, among which the best pair is looked for
EAR_REACH = 48  # samples between two microphones
PREFERENCE = 1.2  # for channel 0, so that a talker in the middle does not hop from ear to ear

# From spectra, their rate and the number of talkers, to a model and its masks.
Fit = Callable[[Complex, int, int], tuple[Model, Real]]


def _histograms(spectra: Complex, rate: int) -> dict[tuple[int, int], phat.Peaks]:
    channels = range(0, spectra.shape[1], -(-spectra.shape[1] // MOST_PAIRED))
    return {pair: phat.peaks(spectra[:, pair], rate) for pair in combinations(channels, 2)}


def _from_delays(spectra: Complex, rate: int, talkers: int, joint: bool) -> tuple[Model, Real]:
    """The pair that shows the faintest talker best is modelled."""
    each = _histograms(spectra, rate)
    pair = max(each, key=lambda pair: each[pair].votes[talkers - 1 : talkers].sum())
    return messl.fit(spectra, each[pair].delays[:talkers], pair, joint)


FITS: dict[str, Fit] = {
    "sawada": lambda spectra, rate, talkers: sawada.fit(spectra, talkers),
    "messl": lambda spectra, rate, talkers: _from_delays(spectra, rate, talkers, joint=False),
    "alinaghi": lambda spectra, rate, talkers: _from_delays(spectra, rate, talkers, joint=True),
}
# The way of averaging the bootstrap's fits that gives each the best SDR.
AVERAGES = {"sawada": Bag.by_parameters, "messl": Bag.by_parameters, "alinaghi": Bag.by_both}


def separate(
    method: str, signals: Real, rate: int, talkers: int, bootstrap: Bootstrap = PLAIN
) -> Real:
    """(talkers, samples) by one of `FITS`; fewer, if the histogram has fewer peaks."""
    stft = Stft.of(rate, *SIZES_MS)
    spectra = analyse(stft, signals)
    model, masks = FITS[method](spectra, rate, talkers)
    if bootstrap.fits:
        bag = bootstrap.bag(Original(signals, rate, stft, model, masks))
        masks = AVERAGES[method](bag, spectra)
    if isinstance(model, messl.Messl):
        masks = masks[:-1]  # the garbage source's
    return synthesise(stft, masked(spectra, masks), signals.shape[1])


def masked(spectra: Complex, masks: Real) -> Complex:
    """Each mask, on the channel of which it keeps the greatest share: the talker's better ear.
    That is moved into step with channel 0, since the next window may choose another."""
    level = power(spectra)
    shares = np.einsum("ktf,tcf->kc", np.square(masks), level) / (level.sum(axis=(0, 2)) + TINY)
    shares[:, 0] *= PREFERENCE
    ears = shares.argmax(axis=1)
    estimates: Complex = masks.swapaxes(0, 1) * spectra[:, ears]
    radians = np.linspace(0, np.pi, spectra.shape[2], dtype=np.float32)
    for k in np.flatnonzero(ears):
        shape = covariance(spectra[:, (0, ears[k])], masks[k])
        first, ear = Gcc(radians, EAR_REACH, 1 / 8).delays(phases(pairs(shape))[None])[0]
        estimates[:, k] *= steering(first - ear, radians)
    return estimates


def count(method: str, signals: Real, rate: int, speakers: int | None) -> int:
    """A pair's talkers are the PHAT histogram's peaks, and an array has the search of `auto`.
    Given `speakers`, fainter peaks count too, and `sawada`, which needs no peaks, obeys."""
    if speakers and method == "sawada":
        return speakers
    if not speakers and len(signals) > 2:
        return int(extraction.find_talkers(signals, rate)[1].shape[1])
    each = _histograms(analyse(Stft.of(rate, *SIZES_MS), signals), rate).values()
    most = max(peaks.possible if speakers else peaks.talkers for peaks in each)
    return min(most, speakers or extraction.MOST_TALKERS)


def splitter(method: str, bootstrap: Bootstrap = PLAIN) -> Splitter:
    def split(signals: Real, rate: int, speakers: int | None, dereverb: bool) -> Split:
        dry = wpe(signals, rate) if dereverb else signals
        if len(dry) < 2:  # the other microphones are faulty
            return Split.of(dry, dry, rate)
        talkers = count(method, dry, rate, speakers) if dry.any() else 0
        found = separate(method, dry, rate, talkers, bootstrap) if talkers else dry[:0]
        return Split.of(found, dry, rate)

    return split
