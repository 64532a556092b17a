"""One talker: a place that speech comes from, and what has been made of it."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from streambss.live.talkers.census import FRAME_S, HISTORY_FRAMES, Place
from streambss.live.timing import STEP_MS

STEP_S = STEP_MS / 1000
STEP_FRAMES = round(STEP_S / FRAME_S)
HEARD_FRAMES = 2.0  # of a step's frames, for its talker to count as speaking
RESTING_S = 1.5  # of silence, and their turn is over
YOUNG_S = 6.0  # of speech, before the filters for and against a talker are any good
# Nulling someone takes from what the filters can do against the room, so the absent give way.
ABSENT_S, FADING_S = 12.0, 3.0  # of the others' speech: until their weight fades, and how fast
LEAST_WEIGHT = 0.002  # at which they still have a filter to come back to


@dataclass(eq=False)
class Talker:
    place: Place
    stream: int | None = None
    speaker: int | None = None  # None while on trial
    joined: bool = False  # announced on that stream
    moved: bool = False  # to this place from another
    speech_s: float = 0.0  # heard since they last had no stream
    silent_s: float = 0.0
    absent_s: float = 0.0  # of the others' speech, lately, that they took no part in
    age_s: float = 0.0
    direction: tuple[float | None, float | None] = None, None  # azimuth and elevation
    located_s: float = -1.0  # `speech_s` when that was found

    @property
    def weight(self) -> float:
        """Of what is remembered of them, in everyone's filters. Their first word restores it."""
        fading_s = max(0, self.absent_s - ABSENT_S) if self.silent_s > 1 else 0
        return max(LEAST_WEIGHT, math.exp(-fading_s / FADING_S))

    @property
    def resting(self) -> bool:
        return self.silent_s > RESTING_S

    def heard(self, steps: int = HISTORY_FRAMES // STEP_FRAMES) -> NDArray[np.bool_]:
        """Whether they spoke, in each of the latest steps."""
        frames = self.place.history[-steps * STEP_FRAMES :].reshape(steps, -1)
        return np.asarray(frames.sum(axis=1) >= HEARD_FRAMES)
