"""Who is there: which places speech comes from, and which of them is speaking.

Each frame of the last seconds goes to the place whose signature explains it best, as in
k-means. One more cluster is grown from the frames that fit badly. If that is unlike every known
place, someone new is there.
"""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from streambss.dsp import Complex, Real
from streambss.dsp.kernel import kernel
from streambss.dsp.levels import quantile, smooth
from streambss.dsp.linalg import regrouped
from streambss.models.signature import (
    HOP_MS,
    PRIOR_WEIGHT,
    Echo,
    Listener,
    Onsets,
    Signature,
    overlap,
)

FRAME_S = HOP_MS / 1000
WINDOW_FRAMES = 384  # 3 s in which frames may still change hands
HISTORY_FRAMES = 1536  # 12 s of who spoke when, for the filters' sake
SEED_FRAMES = 96  # a newcomer is looked for in the latest 0.8 s
SEARCH_ITERATIONS = 3
GRANTED = 0.3  # of the frames with onsets, at least, go to the rival during a search
FRESH_FRAMES = 192  # signatures change slowly, unless there is a search
VOTING_FRAMES = 5  # neighbours decide a frame together
CLEAR_MARGIN = 0.08  # someone silent wins a frame now and then, but by less than this
MEMORY_FRAMES = 600.0  # of a place's own speech; more would lose someone who sways
LOUDSPEAKER_KEPT = 0.9  # of its sums at each step, as the prediction of its echo improves
LEAST_ONSETS = 2.0  # of a frame's bins, for it to be speech at all
LEAST_SPEECH_S = 0.14  # a newcomer's filter from less would harm the others
LEAST_CONTRAST_DB = 4.5  # speech falls back between syllables; a fan that starts does not
CONTRAST_FRAMES = 50


@kernel
def _share(mass: Real, gains: Real) -> Real:
    """A frame goes to its best place, the more so the clearer the win: purity keeps a
    signature from drifting to a mix of two talkers."""
    places, frames = gains.shape
    shares = np.empty_like(gains)
    for k in range(places):
        squares = total = 1e-9
        for t in range(frames):
            rival = np.float32(0)
            for other in range(places):
                rival = max(rival, gains[other, t] * np.float32(other != k))
            margin = shares[k, t] = max(gains[k, t] - rival, 0) / (mass[t] + 1)
            squares, total = squares + margin**2 * mass[t], total + margin * mass[t]
        for t in range(frames):
            shares[k, t] = min(shares[k, t] / max(squares / total, CLEAR_MARGIN), 1.5)
    return shares


class Place:
    def __init__(self, settled: Complex) -> None:
        self.settled = settled  # the sums of the frames that have left the window
        self.signature: Signature | None = None
        self.gains, self.shares = np.zeros((2, WINDOW_FRAMES), np.float32)
        self.history = np.zeros(HISTORY_FRAMES, np.float32)

    def sums(self, window: Onsets) -> Complex:
        return window.sums(self.shares, self.settled)

    def advance(self, leaving: Onsets) -> None:
        count = len(leaving.half)
        if frames := float(self.shares[:count].sum()):
            self.settled = leaving.sums(
                self.shares[:count], self.settled, 1 - frames / MEMORY_FRAMES
            )
        for values in self.gains, self.shares, self.history:
            values[:-count], values[-count:] = values[count:], 0


@dataclass(frozen=True)
class Candidate:
    shares: Real  # (places + 1, frames): the window if the candidate, last, were a place
    novelty: float  # the part of its signature that no mix of known places explains
    strength: float  # the size of that part
    speech_s: float


class Census:
    def __init__(self, mics: int, rate: int) -> None:
        self.listener = Listener(mics, rate)
        self.places: list[Place] = []
        self._loudspeaker: Place | None = None  # claims what is left of the echo
        self.regroup(list(range(mics)))

    def regroup(self, origins: list[int]) -> None:
        """Go on with other microphones, and without the window, which they may have spoilt."""
        background = self.listener.background = regrouped(self.listener.background, origins)
        for place in self.places:
            place.settled = regrouped(place.settled, origins)
            place.shares[:] = place.gains[:] = 0
        self._room = Onsets.silent(2 * WINDOW_FRAMES, *background.shape[1:])  # for it to slide in
        self._first, self._nothing = 0, np.zeros((2, *background.shape), np.complex64)
        self._counts = self._mass = np.zeros(WINDOW_FRAMES, np.float32)  # onsets; smoothed
        self._stale = FRESH_FRAMES  # frames since the signatures were made

    @property
    def window(self) -> Onsets:
        return self._room[self._first : self._first + WINDOW_FRAMES]

    @staticmethod
    def latest(frames: float) -> Real:
        """Shares that pick the window's newest frames."""
        return (np.arange(WINDOW_FRAMES)[::-1] < frames).astype(np.float32)

    def hear(self, signals: Real, echo: Echo | None) -> Onsets | None:
        """Move the window on, and share out the new frames. None if they hold nothing."""
        onsets = self.listener.hear(signals, echo)
        count = len(onsets.half)
        leaving = self.window[:count]
        for place in self.places:
            place.advance(leaving)
        if echo and echo.signals.any():
            self._loudspeaker = self._loudspeaker or self._found()
            self._loudspeaker.settled *= LOUDSPEAKER_KEPT
            self._loudspeaker.settled += self.listener.sums(echo.signals)
        self._slide(onsets)
        self._stale += count
        if self._mass[-count:].max() < LEAST_ONSETS:
            return None
        if self._stale >= FRESH_FRAMES:
            self.refresh()
        else:
            for place in self.places:
                place.gains[-count:] = place.signature.gains(onsets) if place.signature else 0
            self._assign(_share(self._mass, self._gains()))
        return onsets

    def refresh(self) -> None:
        """Bring the signatures up to date, and share out the whole window by them."""
        if self._stale:
            for place in self.places:
                place.signature = self.listener.signature(place.sums(self.window))
                place.gains = place.signature.gains(self.window)
            self._assign(_share(self._mass, self._gains()))
        self._stale = 0

    def search(self) -> Candidate | None:
        """The best case for one more place, grown from the latest frames that fit badly."""
        self.refresh()
        gains = self._gains()
        fit = gains.max(axis=0, initial=0) / (self._mass + 1e-3)
        typical = quantile(fit[self._mass >= quantile(self._mass, 0.5)], 0.8) + 1e-6
        own = np.square(np.maximum(1 - fit / typical, 0.05), dtype=np.float32)
        own[:-SEED_FRAMES] = 0
        own /= own.max()
        # A known place may be a blend of two talkers, and then beats a rival made of few frames.
        # So the rival is first granted the frames that it does best on, and the place loses them.
        best, sounding = gains.max(axis=0, initial=0), self._mass > LEAST_ONSETS
        for _ in range(SEARCH_ITERATIONS):
            lead = (self._explains(self._sums(own)) - best) / (self._mass + 1)
            own = np.maximum(lead - min(0, quantile(lead[sounding], 1 - GRANTED)), 0) * sounding
            own = np.minimum(own / (quantile(own[own > 0], 0.7) if own.any() else 1), 1)
        for n, place in enumerate(self.places):
            gains[n] = self._explains(self.window.sums(place.shares * (own == 0), place.settled))
        shares = _share(self._mass, np.vstack([gains, self._explains(self._sums(own))]))
        own = shares[-1]
        speech_s = float(own @ (self._mass > LEAST_ONSETS)) * FRAME_S
        if speech_s < LEAST_SPEECH_S:
            return None
        sums = [self.window.sums(s, p.settled) for p, s in zip(self.places, shares, strict=False)]
        gram = self._gram([*sums, self._sums(own)], own)
        known = gram[:-1, :-1] + np.diag(0.02 * np.abs(np.diag(gram)[:-1]) + 1e-6)
        strength = gram[-1, -1] - gram[-1, :-1] @ np.linalg.solve(known, gram[-1, :-1])
        return Candidate(shares, strength / (abs(gram[-1, -1]) + 1e-9), strength, speech_s)

    def fluctuates(self, shares: Real) -> bool:
        """Whether these frames stand out from those around them, as syllables do."""
        levels = 10 * np.log10(smooth(np.ascontiguousarray(self.window.levels.T), 3).T + 1e-30)
        steady = ndimage.grey_opening(levels, (CONTRAST_FRAMES, 1), mode="nearest")
        weights = shares[:, None] * self.window.weights
        return bool(((levels - steady - LEAST_CONTRAST_DB) * weights).sum() > 0)

    def admit(self, candidate: Candidate) -> Place:
        place = self._found()
        self._assign(candidate.shares)
        return place

    def likeness(self, place: Place, lately: bool = False) -> dict[Place, float]:
        """The cosine between this place's signature and each other's, where this one is heard.

        `lately` goes by the window alone, which for someone who walks is where they last were.
        """
        sums = [self._sums(p.shares) if lately else p.sums(self.window) for p in self.places]
        gram = self._gram(sums, place.shares)
        lengths, index = np.sqrt(np.maximum(np.diag(gram), 1e-3)), self.places.index(place)
        cosines = zip(self.places, gram[index] / lengths / lengths[index], strict=True)
        return {other: float(cosine) for other, cosine in cosines if other is not place}

    def _slide(self, onsets: Onsets) -> None:
        count = len(onsets.half)
        if self._first + count > WINDOW_FRAMES:
            self._room[:WINDOW_FRAMES], self._first = self.window, 0
        self._first += count
        self.window[-count:] = onsets
        self._counts = np.concatenate([self._counts[count:], onsets.weights.sum(axis=1)])
        self._mass = smooth(self._counts, VOTING_FRAMES)

    def _found(self) -> Place:
        self.places.append(Place(self._nothing.copy()))
        self._stale = FRESH_FRAMES
        return self.places[-1]

    def _sums(self, shares: Real) -> Complex:
        return self.window.sums(shares, self._nothing)

    def _explains(self, sums: Complex) -> Real:
        return smooth(self.listener.signature(sums).gains(self.window), VOTING_FRAMES)

    def _gains(self) -> Real:
        """How well each place explains each frame of the window."""
        gains = np.array([place.gains for place in self.places], np.float32)
        return smooth(gains.reshape(-1, WINDOW_FRAMES), VOTING_FRAMES)

    def _assign(self, shares: Real) -> None:
        for place, own in zip(self.places, shares, strict=True):
            place.shares = own
            place.history[-WINDOW_FRAMES:] = own * (self._mass > LEAST_ONSETS)

    def _gram(self, sums: list[Complex], shares: Real) -> Real:
        """Inner products of signatures, over the bins in which those frames have onsets."""
        window = self.window
        heard = np.minimum(*(shares[h] @ window.weights[h] for h in (window.half, ~window.half)))
        signatures = np.stack([self.listener.signature(s).halves for s in sums])
        gram = overlap(signatures[:, None, 0], signatures[None, :, 1]) @ (
            heard / (heard + PRIOR_WEIGHT)
        )
        return np.asarray((gram + gram.T) / 2)
