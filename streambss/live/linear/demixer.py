"""Recursive OverIVA on the dereverberated input, warm-started by the cACG mask model."""

from dataclasses import replace
from itertools import compress

import numpy as np
from scipy import ndimage

from streambss.dsp import TINY, Complex, Real
from streambss.dsp.causal import causal_filter
from streambss.dsp.fir import Fir
from streambss.dsp.levels import smooth
from streambss.dsp.linalg import adjoint, covariance, loaded, matmul, quadratic, regrouped
from streambss.dsp.stft import Stft
from streambss.live.linear.refit import masked_beams
from streambss.live.linear.variances import variances
from streambss.live.memory import Memory, Sum
from streambss.live.segment import Segment
from streambss.live.source import Source, listen
from streambss.models import overiva
from streambss.models.colour import beam_gain

FRAME_MS, HOP_MS, TAPER = 192, 48, 1.0
DENSE_S = 1.0  # of a talker's speech; from then on every other frame is enough
POOLING_S = 1.5  # a talker heard for an n-th of this has statistics pooled over n bins
MEMORY_S = 5.0
LOADING, LOADING_PER_FRAME = 1e-5, 0.01
# Anyone may speak into another's microphone, so the filter of a talker who has their own takes
# little from the rest: they count as this much noisier, against all that their own one hears.
OTHERS_NOISE = 0.1
UNNULLED_S = 8.0  # of a talker's speech, during which the others' filters may pass them
NEAR_STEPS = 3  # before and after the tracker hears someone, they may be speaking
ABSENT = 0.1  # of the amplitude on their signal at other times, what is taken to be theirs
HISTORY_MS = 64  # of the causal filter; the dereverberator deals with what comes later
DESIGN_ITERATIONS = (3, 8)  # one more for each second in memory: a rough filter needs no polish


class Demixer:
    """Its sums stack the mixture's covariance and then each talker's weighted one."""

    def __init__(self, microphones: list[int], rate: int) -> None:
        self._microphones, channels = microphones, len(microphones)
        self.references: list[int] = []  # the channel as which each source sounds
        self.rest = [0]  # the channels that are added up for the residual
        self._rate, self._stft = rate, Stft.of(rate, FRAME_MS, HOP_MS, TAPER)
        self._sources: list[Source] = []
        self.arrays: dict[str, Complex] = {
            "demix": np.zeros((channels, 0, self._stft.bins), np.complex64),
            "gain": np.zeros((0, self._stft.bins), np.complex64),
            "mixture": np.zeros((channels, channels, self._stft.bins), np.complex64),
        }
        self.memory = Memory(MEMORY_S)

    def empty_sum(self) -> Complex:
        return np.zeros((1 + len(self._sources), *self.arrays["mixture"].shape), np.complex64)

    def arrange(self, sources: list[Source]) -> None:
        """Drop those who left. A newcomer was silent in all that is remembered."""
        rows = [1 + self._sources.index(t) if t in self._sources else 0 for t in sources]
        weights = np.array(
            [1, *(1 if row else 1 / overiva.VARIANCE_FLOOR for row in rows)], np.float32
        )
        for gone in {*self._sources} - {*sources}:  # is in the memory of those they talked across
            for source in sources:
                heard = source.heard()
                across = (heard & gone.heard()).sum() / (heard.sum() + 1)
                self.memory.fade(source, float(1 - across) ** 3)
        self.memory.keep(sources)
        self.memory.change(lambda sums: sums[[0, *rows]] * weights[:, None, None, None])
        self.arrays["demix"] = np.pad(self.arrays["demix"], ((0, 0), (1, 0), (0, 0)))[:, rows]
        self.arrays["gain"] = np.pad(self.arrays["gain"], ((1, 0), (0, 0)))[rows]
        self._sources = sources
        self._listen()

    def regroup(self, microphones: list[int], origins: list[int]) -> None:
        self._microphones = microphones
        self._listen()
        self.memory.change(lambda sums: regrouped(sums, origins))
        demix = np.pad(self.arrays["demix"], ((0, 1), (0, 0), (0, 0)))[origins]
        self.arrays |= {"demix": demix, "mixture": regrouped(self.arrays["mixture"], origins)}
        if (total := self._remembered()).seconds:
            for _ in range(3):
                self._project(total.matrices[1:], LOADING)
            self._colour(total.matrices[1:])

    def learn(self, segment: Segment, settled: int, before: Fir, refit: bool) -> float:
        """The `settled` steps go into memory. The rest count for this fit only, and are weighed
        again by the next, with better filters and perhaps a newcomer unmasked. Returns the share
        of their power by which the fit changed the outputs of those who spoke."""
        youngest_s, remembered = segment.youngest_s, self._remembered()
        stride, width = 1 + (youngest_s >= DENSE_S), 2 * int(POOLING_S / youngest_s / 2) + 1
        stft = replace(self._stft, hop=stride * self._stft.hop)
        signals = segment.signals(before, stft.overlap)
        spectra, split = stft.analyse(signals), settled * segment.step // stft.hop
        parts = slice(split), slice(split, None)
        old = remembered.matrices if remembered.seconds else self.empty_sum()
        frames = (remembered.seconds + segment.seconds) * 1000 / HOP_MS
        plain = [covariance(spectra[part], stride) for part in parts]
        mixture = loaded(old[0] + smooth(plain[0] + plain[1], width), 1e-5) * (1 / frames)
        self.arrays["mixture"] = mixture
        earlier = self.arrays["demix"].copy()
        self._listen()
        if refit:
            present = segment.heard.sum(axis=1) > 0
            activity = segment.activity[present]
            places = segment.places[present][..., self._microphones]
            references = [*compress(self.references, present)]
            beams = masked_beams(
                signals[:, stft.overlap :], activity, places, self._rate, references
            )
            self.arrays["demix"][:, present] = beams.gains(stft.size)
        presence = _presence(segment, len(spectra))
        for _ in range(2 if refit else 1):
            estimates = matmul(spectra, self.arrays["demix"])
            estimates.view(np.float32)[:] *= presence
            variance = variances(estimates, self.arrays["demix"], mixture)
            variance /= stride
            weighted = [overiva.weighted_covariances(spectra[p], variance[p]) for p in parts]
            total = old[1:] + smooth(weighted[0] + weighted[1], width)
            self._project(total, LOADING + LOADING_PER_FRAME / frames)
        self._colour(total)
        pieces, keeps = (segment[:settled], segment[settled:]), (self.memory.add, self.memory.hold)
        for own, others, piece, keep in zip(plain, weighted, pieces, keeps, strict=True):
            keep(Sum(np.concatenate([own[None], others]), piece.seconds), piece.shares)
        change, output = (
            overiva.output_power(w, mixture) for w in (self.arrays["demix"] - earlier, earlier)
        )
        each = change.sum(axis=1, dtype=float) / (output.sum(axis=1) + TINY)
        return float(each @ np.array([*segment.shares.values()]))

    def response(self, lead: int) -> Fir:
        """One output for each source, and then the residual."""
        demix, history = self.arrays["demix"], self._rate * HISTORY_MS // 1000
        if not self._sources:
            return Fir(Fir.identity(len(demix)).taps[:, self.rest])
        residuals = self._residuals(overiva.steering(demix, self.arrays["mixture"]), self.rest)
        ideal = np.hstack([demix * self.arrays["gain"], residuals.sum(axis=1, keepdims=True)])
        rounds = min(DESIGN_ITERATIONS[0] + int(self.memory.seconds), DESIGN_ITERATIONS[1])
        return causal_filter(ideal, self.arrays["mixture"], lead, history, rounds)

    def _remembered(self) -> Sum:
        return self.memory.total({source: source.weight for source in self._sources})

    def _listen(self) -> None:
        self.references, self.rest = listen(self._sources, self._microphones)

    def _residuals(self, paths: Complex, channels: list[int]) -> Complex:
        """The filters that give each of these channels without the sources."""
        residuals = -matmul(self.arrays["demix"], paths[:, channels])
        residuals[channels, range(len(channels))] += 1
        return residuals

    def _project(self, weighted: Complex, loading: float) -> None:
        mixture = self.arrays["mixture"]
        if close := [k for k, source in enumerate(self._sources) if source.talker.close]:
            weighted = weighted.copy()
            for k in close:
                own = self.references[k]
                others = np.delete(np.arange(len(mixture)), own)
                weighted[k, others, others] += OTHERS_NOISE * weighted[k, own, own]
        demix = overiva.project(self.arrays["demix"], weighted, mixture, loading)
        self.arrays["demix"] = overiva.scaled(demix, mixture, self.references)

    def _colour(self, weighted: Complex) -> None:
        mixture = self.arrays["mixture"]
        paths = overiva.steering(self.arrays["demix"], mixture)
        noises = quadratic(adjoint(self._residuals(paths, self.references)), mixture)
        for k, (others, own) in enumerate(zip(weighted, self.references, strict=True)):
            share = noises[k] / (mixture[own, own].real + TINY)
            self.arrays["gain"][k] = beam_gain(paths[k : k + 1], others, share, own)


def _presence(segment: Segment, frames: int) -> Real:
    """(frames, talkers, 1). While someone young speaks, what a filter passes although the tracker
    does not hear its talker is leakage. Counted as speech, it would never be nulled."""
    near = ndimage.maximum_filter1d(segment.heard, 2 * NEAR_STEPS + 1)
    young = near[[source.speech_s < UNNULLED_S for source in segment.sources]].any(axis=0)
    gains = np.where(young & ~near, np.float32(ABSENT), np.float32(1))
    return np.repeat(gains, frames // len(segment), axis=1).T[..., None]
