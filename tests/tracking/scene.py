"""Made-up measurements from a ring of microphones, and the chain that follows them."""

from dataclasses import dataclass

import numpy as np

from streambss.models.direction import SPEED_OF_SOUND_M_MS, Geometry
from streambss.tracking.measure import SLOT_S, Measurement
from streambss.tracking.people import People
from streambss.tracking.place import Aperture
from streambss.tracking.priors import Priors
from streambss.tracking.streams import Streams
from streambss.tracking.tracker import Tracker

RADIUS_M, ANGLES = 0.05, np.arange(4) * np.pi / 2
RING = RADIUS_M * np.stack([np.cos(ANGLES), np.sin(ANGLES), 0 * ANGLES], axis=1)
REACH_MS = RADIUS_M / SPEED_OF_SOUND_M_MS
SCATTER, SCATTER_DB = 0.03, 0.5  # of a measurement: in about radians, and in level
STEP_SLOTS = 4  # between looks at the streams


@dataclass(frozen=True)
class Sound:
    azimuth_deg: float
    to_deg: float | None = None  # where it has got to by the end, if it moves
    strength: float = 30.0
    voicing: float = 1.0
    heard: float = 0.7  # the share of slots in which it is measured


class Scene:
    def __init__(self, seed, streams=4, seats=None):
        priors, aperture = Priors(), Aperture(REACH_MS / np.sqrt(2))
        self.tracker, self.people = Tracker(priors, aperture), People(priors, aperture)
        self.streams = Streams(streams, seats or {}, priors, aperture)
        self._rng, self._geometry = np.random.default_rng(seed), Geometry(RING)

    def play(self, seconds, *sounds):
        """Returns the streams' labels at each step."""
        slots, labels = round(seconds / SLOT_S), []
        for slot in range(slots):
            self.tracker.advance(self._measure(sounds, slot / slots))
            self.people.advance(self.tracker.tracks)
            if slot % STEP_SLOTS == STEP_SLOTS - 1:
                for person in self.people.talkers:
                    person.direction = self._geometry.direction(person.place[0])
                self.streams.advance(self.people)
                labels.append(self.streams.labels())
        return labels

    def turns(self, *azimuths_deg, seconds=3):
        for azimuth_deg in azimuths_deg:
            self.play(seconds, Sound(azimuth_deg))
            self.play(0.5)

    @property
    def ids(self):
        """Every id that was ever announced."""
        return sorted(set(self.told("joined")))

    def told(self, type, key="speaker"):
        return [details[key] for name, details in self.streams.news if name == type]

    def at(self, azimuth_deg, within_deg=6):
        """The stream and the id of the one talker who is there."""
        [found] = [
            (stream, label.speaker)
            for stream, label in enumerate(self.streams.labels())
            if label.speaker is not None
            and abs((label.azimuth_deg - azimuth_deg + 180) % 360 - 180) <= within_deg
        ]
        return found

    def _measure(self, sounds, progress):
        rng, found = self._rng, []
        for sound in sounds:
            if rng.random() < sound.heard:
                end_deg = sound.azimuth_deg if sound.to_deg is None else sound.to_deg
                angle = np.radians(sound.azimuth_deg + progress * (end_deg - sound.azimuth_deg))
                delays = -REACH_MS * (np.cos(angle - ANGLES) + rng.normal(0, SCATTER, len(RING)))
                place = np.float32([delays, rng.normal(0, SCATTER_DB, len(RING))])
                found.append((sound.strength * rng.lognormal(0, 0.7), place, sound.voicing))
        found = sorted(found, key=lambda each: -each[0])[:2]
        total = sum(strength for strength, _, _ in found)
        return [Measurement(place, s, s / total, voicing) for s, place, voicing in found]
