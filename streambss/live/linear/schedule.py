"""When the filters are fitted: often while fits change them, and seldom once they do not.

Times are in seconds of a talker's own speech, so that silence costs nothing.
"""

from dataclasses import dataclass

import numpy as np

from streambss.live.source import Source
from streambss.live.wiring import Wiring

TURN_STEPS = 12  # of silence, after which a talker's speech is a new turn
# A fit should change the outputs by this share of their power. Still talkers take 10 s to do that,
# and heads that move take one. After a far greater change the mask model joins the next fit.
CHANGE, UPSET = 2e-3, 0.04
REFIT_WAITS_S = 2.0, 60.0  # after an upset, and otherwise
# The usual change in a second of speech, for still talkers and for moving ones, and their memories.
CHANGES_DB, MEMORIES_S = (-30.0, -25.5), (12.0, 4.0)
HABIT, MOST_STEP_DB = 0.35, 8.0  # how it follows each fit, so that one upset is no movement
FADED, FRESHENED_S = 0.1, 4.0  # at this weight someone has gone; the rest are this young again
FEW_MICROPHONES = 4


@dataclass(frozen=True)
class Pace:
    growth: float = 0.6  # fit when someone has been heard for this much longer,
    waits_s: tuple[float, float] = 1.0, 12.0  # or sooner, by the change, within this range
    held_s: float = 3.0  # up to here, each fit weighs all their speech afresh
    known_s: float = 8.0  # up to here all of it is learnt, and from then on a sample
    fresh_s: float = 3.0  # up to here the mask model joins every fit,
    refitted_s: float = 8.0  # and up to here one at each doubling

    def refit_wait_s(self, heard_s: float) -> float:
        if heard_s < self.fresh_s:
            return 0.8 * self.growth * heard_s
        return heard_s if heard_s < self.refitted_s else np.inf


USUAL, LIGHT = Pace(), Pace(growth=1.0, waits_s=(4.0, 30.0), known_s=5.0)
# With few microphones, or an echo that is still being learnt, the first filters leak for longer.
CAREFUL = Pace(growth=0.5, held_s=6.0, known_s=12.0, fresh_s=12.0, refitted_s=20.0)


class Schedule:
    def __init__(self, wiring: Wiring) -> None:
        hard = wiring.playback or len(wiring.microphones) <= FEW_MICROPHONES
        self.pace = LIGHT if wiring.light else CAREFUL if hard else USUAL
        self.sources: list[Source] = []
        self.eager = False  # whether the speech since the last fit is too new to pass over
        self.refit_owed = False  # it was due at the last fit, which had too little speech for it
        self._wait_s, self._upset = self.pace.waits_s[1], False
        self._change_db = CHANGES_DB[0]
        self._began: dict[Source, float] = {}  # each one's `speech_s` at that event
        self._fitted: dict[Source, float] = {}
        self._refitted: dict[Source, float] = {}
        self._resting: set[Source] = set()
        self._faded: set[Source] = set()

    def arrange(self, sources: list[Source]) -> None:
        gone = any(s > FRESHENED_S for source, s in self._fitted.items() if source not in sources)
        self.sources = sources
        self._began, self._fitted, self._refitted = (
            {source: marks.get(source, 0.0) for source in sources}
            for marks in (self._began, self._fitted, self._refitted)
        )
        if gone:
            self._freshen()

    def start_again(self) -> None:
        """The microphones have changed, so all that is heard next is new."""
        self._began = {source: source.speech_s for source in self.sources}

    def advance(self) -> None:
        before, self._faded = self._faded, {s for s in self.sources if s.weight < FADED}
        if self._faded - before:
            self._freshen()
        for source, began_s in self._began.items():
            if not source.silent_s:
                self.eager |= source.speech_s - began_s < self.pace.known_s
                if source.trust < 0.5:
                    self._wait_s, self._change_db = self.pace.waits_s[0], CHANGES_DB[1]

    def done(self, refit: bool, change: float | None = None) -> None:
        """The `change` that a fit made to a newcomer's filter says nothing of movement."""
        speaking = [s for s, fitted_s in self._fitted.items() if s.speech_s > fitted_s]
        if (
            change is not None
            and speaking
            and min(self._fitted[s] for s in speaking) > self.pace.held_s
        ):
            waited_s = max(source.speech_s - self._fitted[source] for source in speaking)
            wanted_s = min(waited_s, self._wait_s) * (CHANGE / (change + 1e-9)) ** 0.5
            self._wait_s, self._upset = float(np.clip(wanted_s, *self.pace.waits_s)), change > UPSET
            step_db = 10 * np.log10(change / max(waited_s, 1) + 1e-9) - self._change_db
            if not refit:  # which changes even the filters of someone who is still
                self._change_db += HABIT * min(max(step_db, -2 * MOST_STEP_DB), MOST_STEP_DB)
        self._fitted, self.eager = {source: source.speech_s for source in self.sources}, False
        self._refitted = dict(self._fitted) if refit else self._refitted
        self._resting = self._resting_now
        self.refit_owed = not refit and self.refit_due

    @property
    def lag(self) -> float:
        """From 0 to 1: how far the filters fall behind the talkers."""
        return float(np.interp(self._change_db, CHANGES_DB, (0, 1)))

    @property
    def memory_s(self) -> float:
        return float(np.interp(self._change_db, CHANGES_DB, MEMORIES_S))

    @property
    def fit_due(self) -> bool:
        return any(
            source.speech_s - s > min(self.pace.growth * (s - self._began[source]), self._wait_s)
            for source, s in self._fitted.items()
        )

    @property
    def refit_due(self) -> bool:
        most_s = REFIT_WAITS_S[not self._upset]
        return any(
            source.speech_s - s > min(self.pace.refit_wait_s(s - self._began[source]), most_s)
            for source, s in self._refitted.items()
        )

    @property
    def new_turn(self) -> bool:
        """The dereverberator favours those who are not resting, so it needs to know."""
        return (
            len(self.sources) > 1
            and self._resting != self._resting_now
            and any(s.heard(TURN_STEPS).argmax() == TURN_STEPS - 1 for s in self.sources)
        )

    def _freshen(self) -> None:
        """Someone has gone, whom the others' filters need no longer null."""
        self._began = {each: max(s, each.speech_s - FRESHENED_S) for each, s in self._began.items()}

    @property
    def _resting_now(self) -> set[Source]:
        return {source for source in self.sources if source.resting}
