"""In one spell: which microphones hear a voice, which only noise, and which nothing."""

from math import inf

import numpy as np
from numpy.typing import NDArray

from streambss.audio.survey import Survey

ALIKE = 0.5  # the correlation of two envelopes of one sound
STEADY_DB, VOICE_DB = 1.5, 3.0  # an envelope's swing: less is steady noise, and more is a voice
WHITE = -0.3  # successive slopes' correlation: hiss and static have -0.5, and a vowel over 0
SPEECH_RATE = 0.05  # a spell's weight in the average level of speech
APART_DB = 12.0  # a difference of level that microphones' tolerances do not explain
DEAD_DB = 30.0  # so far below a sound, a channel does not carry it, whatever its envelope does


class Hearing:
    """Microphones are numbered as the survey's rows."""

    def __init__(self, survey: Survey, speech_db: float | None) -> None:
        self._survey, levels = survey, survey.levels_db
        moving = [
            n
            for n, dB in enumerate(survey.swing_db)
            if dB > VOICE_DB and survey.smoothness[n] > WHITE
        ]
        self.speech_db = speech_db  # the running average
        if moving:
            loudest = max(levels[n] for n in moving)
            before = loudest if speech_db is None else speech_db
            self.speech_db = before + SPEECH_RATE * (loudest - before)
            moving = [n for n in moving if levels[n] > self.speech_db - DEAD_DB]
        self.voices = moving
        self._likeness: list[list[float]] = survey.likeness.tolist()

    def follows(self, n: int) -> bool:
        """Whether it has the envelope of a voice on another microphone."""
        return any(self._likeness[n][other] > ALIKE for other in self.voices)

    def is_alone(self, n: int) -> bool:
        return n in self.voices and max(self._likeness[n]) < ALIKE

    def is_noise(self, n: int) -> bool:
        """Steady, as hiss is, or white and unlike any voice that is heard, as static is."""
        survey = self._survey
        white = survey.smoothness[n] < WHITE and survey.slope_db[n] > survey.levels_db[n]
        return survey.swing_db[n] < STEADY_DB or (white and not self.follows(n))

    def is_noisy(self, n: int) -> bool:
        """Noise that is nearly as loud as speech, and far over another's background."""
        survey = self._survey
        if self.speech_db is None or not self.voices or not self.is_noise(n):
            return False
        background_db = min(survey.background_db[other] for other in self.voices)
        loud = survey.levels_db[n] > self.speech_db - APART_DB
        return loud and survey.slope_db[n] > background_db + APART_DB

    def is_silent(self, n: int, neighbours: NDArray[np.float64]) -> bool:
        """Constant while another never rests, or deaf to a voice that two neighbours hear."""
        levels = self._survey.levels_db
        if self._survey.slope_db[n] == -inf:
            return max(self._survey.background_db) > -inf
        least_db = levels[n] + (APART_DB if self.is_noise(n) else DEAD_DB)
        louder = [other for other in self.voices if levels[other] > least_db]
        return any(
            min(neighbours[i, j], self._likeness[i][j]) > ALIKE for i in louder for j in louder
        )
