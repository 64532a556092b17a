"""When the filters are fitted: often while there is something new to learn, and then seldom."""

from dataclasses import dataclass

import numpy as np

from streambss.live.talkers.talker import Talker
from streambss.live.wiring import Wiring

REFIT_WAIT_S = 60.0
TURN_STEPS = 12  # of silence, after which a talker's speech is a new turn
# Filters that miss this share of the onsets may be stuck: the mask model tries again so often.
POOR, JUDGED_STEPS, RETRY_S = 0.25, 16, 3.0
FADED, FRESHENED_S = 0.1, 4.0  # at this weight someone has gone; the rest are this young again
FEW_MICROPHONES = 4


@dataclass(frozen=True)
class Pace:
    """In seconds of a talker's own speech, so that silence costs nothing."""

    growth: float = 0.6  # fit when they have been heard for this much longer,
    longest_wait_s: float = 15.0  # or for so many more seconds
    held_s: float = 3.0  # up to here, each fit weighs all their speech afresh
    known_s: float = 8.0  # up to here all of it is learnt, and from then on a sample
    fresh_s: float = 3.0  # up to here the mask model joins every fit,
    refitted_s: float = 8.0  # and up to here one at each doubling

    def fit_wait_s(self, heard_s: float) -> float:
        return min(self.growth * heard_s, self.longest_wait_s)

    def refit_wait_s(self, heard_s: float) -> float:
        if heard_s < self.fresh_s:
            return 0.8 * self.growth * heard_s
        return heard_s if heard_s < self.refitted_s else REFIT_WAIT_S


USUAL, LIGHT = Pace(), Pace(growth=1.0, longest_wait_s=30.0, known_s=5.0)
# With few microphones, or an echo that is still being learnt, the first filters leak for longer.
CAREFUL = Pace(growth=0.5, held_s=6.0, known_s=12.0, fresh_s=12.0, refitted_s=20.0)


class Schedule:
    def __init__(self, wiring: Wiring) -> None:
        hard = wiring.playback or len(wiring.microphones) <= FEW_MICROPHONES
        self.pace = LIGHT if wiring.light else CAREFUL if hard else USUAL
        self.talkers: list[Talker] = []
        self.eager = False  # whether the speech since the last fit is too new to pass over
        self.refit_owed = False  # it was due at the last fit, which had too little speech for it
        self._began: dict[Talker, float] = {}  # each one's `speech_s` at that event
        self._fitted: dict[Talker, float] = {}
        self._refitted: dict[Talker, float] = {}
        self._resting: set[Talker] = set()
        self._faded: set[Talker] = set()
        self._missed = np.zeros(3)  # since the last fit: onsets missed, onsets, and steps with any

    def arrange(self, talkers: list[Talker]) -> None:
        gone = any(s > FRESHENED_S for t, s in self._fitted.items() if t not in talkers)
        self.talkers = talkers
        self._began, self._fitted, self._refitted = (
            {t: marks.get(t, 0.0) for t in talkers}
            for marks in (self._began, self._fitted, self._refitted)
        )
        if gone:
            self._freshen()

    def start_again(self) -> None:
        """The microphones have changed, so all that is heard next is new."""
        self._began = {t: t.speech_s for t in self.talkers}

    def advance(self, surprised: bool, misses: tuple[float, float]) -> None:
        """`misses` are the step's onsets that did not reach their talker's stream, and all."""
        self._missed += (*misses, misses[1] > 0)
        faded, before = {t for t in self.talkers if t.weight < FADED}, self._faded
        self._faded = faded
        if faded - before:
            self._freshen()
        heard_s = [t.speech_s - s for t, s in self._began.items() if not t.silent_s]
        self.eager |= surprised or self._struggling or any(s < self.pace.known_s for s in heard_s)

    @property
    def fit_due(self) -> bool:
        return any(
            t.speech_s - s > self.pace.fit_wait_s(s - self._began[t])
            for t, s in self._fitted.items()
        )

    @property
    def refit_due(self) -> bool:
        most_s = RETRY_S if self._struggling else REFIT_WAIT_S
        return any(
            t.speech_s - s > min(self.pace.refit_wait_s(s - self._began[t]), most_s)
            for t, s in self._refitted.items()
        )

    def done(self, refit: bool) -> None:
        self._fitted, self.eager = {t: t.speech_s for t in self.talkers}, False
        self._refitted = dict(self._fitted) if refit else self._refitted
        self._resting = self._resting_now
        self.refit_owed = not refit and self.refit_due
        self._missed[:] = 0

    def _freshen(self) -> None:
        """Someone has gone, whom the others' filters need no longer null."""
        self._began = {t: max(s, t.speech_s - FRESHENED_S) for t, s in self._began.items()}

    @property
    def _resting_now(self) -> set[Talker]:
        return {t for t in self.talkers if t.resting}

    @property
    def _struggling(self) -> bool:
        missed, onsets, steps = self._missed.tolist()
        return bool(steps >= JUDGED_STEPS and missed > POOR * onsets)

    @property
    def new_turn(self) -> bool:
        """The dereverberator favours those who are not resting, so it needs to know."""
        return (
            len(self.talkers) > 1
            and self._resting != self._resting_now
            and any(t.heard(TURN_STEPS).argmax() == TURN_STEPS - 1 for t in self.talkers)
        )
