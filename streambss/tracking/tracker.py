"""From measurements to tracks. A track is one sound, followed for as long as it lasts."""

import math
from dataclasses import dataclass

import numpy as np

from streambss.dsp import Real
from streambss.tracking.measure import SAME, SLOT_S, Measurement
from streambss.tracking.place import Aperture, moved, offset
from streambss.tracking.priors import Priors

FAINT = 12.0  # a weaker measurement is no more vague, or it would belong to every track
FIRM = 120.0  # nepers over all delays, which a voiced reflection seldom reaches


@dataclass(eq=False)
class Track:
    """A Kalman filter of place and velocity, with one variance for all microphones."""

    place: Real
    velocity: Real  # per slot
    variances: tuple[float, float, float]  # of the place, between the two, and of the velocity
    hits: float = 0.0  # so far
    hit: float = 0.0  # in the latest slot, like the next three
    share: float = 0.0
    voicing: float = 0.0
    proof: float = 0.0  # that it is a talker, in hits
    earlier: tuple[float, float] = 0.0, 0.0  # the proof and the voicing of the slots before
    silent_s: float = 0.0


class Tracker:
    def __init__(self, priors: Priors, aperture: Aperture) -> None:
        self.tracks: list[Track] = []
        self._priors, self._apart = priors, aperture.apart
        self._kept, self._pace = math.exp(-SLOT_S / priors.stride_s), (priors.pace * SLOT_S) ** 2

    def advance(self, measurements: list[Measurement]) -> None:
        """By one slot. Each measurement goes to the likeliest track, or starts one."""
        priors = self._priors
        for track in self.tracks:
            self._predict(track)
        for measurement in measurements:
            clear = 1 / (1 + (priors.half_hit / measurement.strength) ** 2)
            hit, place = clear * measurement.share**2, measurement.place
            noise = priors.scatter**2 + priors.faint_scatter**2 / max(measurement.strength, FAINT)
            firm = self._firmness(measurement)
            odds = {track: self._odds(track, place, noise) for track in self.tracks}
            if max(odds.values(), default=0) > 0:
                track = max(odds, key=odds.__getitem__)
                self._correct(track, place, noise / hit)
            elif hit + firm > priors.least_hit:
                track = Track(place, np.zeros_like(place), (noise, 0.0, self._pace))
                self.tracks.append(track)
            else:
                continue
            track.hits, track.hit = track.hits + hit, track.hit + hit
            track.share += clear * measurement.share
            track.proof += hit + priors.trial_hits * firm
            track.voicing += measurement.voicing * max(measurement.share, firm)
            track.silent_s *= max(0, 1 - 2 * clear * measurement.share)  # strays keep none alive
        kept: list[Track] = []
        for track in self.tracks:
            alive = track.silent_s <= priors.pause_s * min(track.hits + priors.least_hit, 1)
            if alive and all(self._apart(t.place, track.place) > SAME for t in kept):
                kept.append(track)
        self.tracks = kept

    def _firmness(self, measurement: Measurement) -> float:
        """From 0 to 1. No reflection is both strong and plainly a voice, so such a sound counts
        even if it does not rule its slot. A loudspeaker's echo can be both."""
        if measurement.playing or measurement.voicing < self._priors.trial_voicing:
            return 0.0
        nepers = measurement.strength * (np.count_nonzero(np.isfinite(measurement.place[0])) - 1)
        return float(1 / (1 + (FIRM / nepers) ** 4))

    def _odds(self, track: Track, place: Real, noise: float) -> float:
        """Above zero within the gate. There a track that has been heard more has the edge."""
        deviations = self._apart(track.place, place) ** 2 / (track.variances[0] + noise)
        inside = self._priors.gate**2 - deviations
        return inside + math.log1p(track.hits) * (inside > 0)

    def _predict(self, track: Track) -> None:
        kept, (place, both, velocity) = self._kept, track.variances
        track.place, track.velocity = track.place + track.velocity, track.velocity * kept
        track.variances = (
            place + 2 * both + velocity,
            kept * (both + velocity),
            kept**2 * velocity + (1 - kept**2) * self._pace,
        )
        track.earlier = track.earlier[0] + track.proof, track.earlier[1] + track.voicing
        track.hit = track.share = track.voicing = track.proof = 0.0
        track.silent_s += SLOT_S

    def _correct(self, track: Track, measured: Real, noise: float) -> None:
        place, both, velocity = track.variances
        total = place + noise
        track.velocity = track.velocity + offset(track.place, measured) * (both / total)
        track.place = moved(track.place, measured, place / total)
        left = 1 - place / total
        track.variances = place * left, both * left, velocity - both**2 / total
