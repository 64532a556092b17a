"""When the filters are fitted: often while there is something new to learn, and then seldom."""

from streambss.live.talker import Talker
from streambss.live.wiring import Wiring

GROWTH, LONGEST_WAIT_S = 0.5, 15.0  # fit when someone has been heard for this much longer
# The mask model joins every fit at first, then each doubling, and then one now and again.
FRESH_S, REFITTED_S, REFIT_WAIT_S = 3.0, 8.0, 60.0
KNOWN_S = 5.0  # of a talker's speech, all of which is learnt; of what follows a sample will do
HELD_S = 3.0  # of it is weighed afresh by each fit
FEW_MICROPHONES, SLOW_S = 4, (6.0, 12.0)  # their filters settle later, and cost less: held, known
TURN_STEPS = 12  # of silence, after which a talker's speech is a new turn


class Schedule:
    """It goes by each talker's seconds of speech, so silence costs nothing."""

    def __init__(self, wiring: Wiring) -> None:
        self._patience = 2 if wiring.light else 1
        few = len(wiring.microphones) <= FEW_MICROPHONES and not wiring.light
        self.held_s, self._known_s = SLOW_S if few else (HELD_S, KNOWN_S)
        self.talkers: list[Talker] = []
        self.eager = False  # whether the speech since the last fit is too new to pass over
        self._began: dict[Talker, float] = {}
        self._fitted: dict[Talker, float] = {}
        self._refitted: dict[Talker, float] = {}
        self.refit_owed = False  # it was due at the last fit, which had too little speech for it
        self._resting: set[Talker] = set()

    def arrange(self, talkers: list[Talker]) -> None:
        self.talkers = talkers
        self._began, self._fitted, self._refitted = (
            {t: marks.get(t, 0.0) for t in talkers}
            for marks in (self._began, self._fitted, self._refitted)
        )

    def start_again(self) -> None:
        """The microphones have changed, so all that is heard next is new."""
        self._began = {t: t.speech_s for t in self.talkers}

    def advance(self, surprised: bool) -> None:
        new = any(t.speech_s - s < self._known_s and not t.silent_s for t, s in self._began.items())
        self.eager |= surprised or new

    @property
    def fit_due(self) -> bool:
        return self._new_turn() or any(
            t.speech_s - s > self._patience * min(GROWTH * (s - self._began[t]), LONGEST_WAIT_S)
            for t, s in self._fitted.items()
        )

    @property
    def refit_due(self) -> bool:
        return any(
            t.speech_s - s > _refit_wait_s(s - self._began[t]) for t, s in self._refitted.items()
        )

    def done(self, refit: bool) -> None:
        self._fitted, self.eager = {t: t.speech_s for t in self.talkers}, False
        self._refitted = dict(self._fitted) if refit else self._refitted
        self._resting = {t for t in self.talkers if t.resting}
        self.refit_owed = not refit and self.refit_due

    def _new_turn(self) -> bool:
        """The dereverberator favours those who are not resting, so it needs to know."""
        return (
            len(self.talkers) > 1
            and self._resting != {t for t in self.talkers if t.resting}
            and any(t.heard(TURN_STEPS).argmax() == TURN_STEPS - 1 for t in self.talkers)
        )


def _refit_wait_s(heard_s: float) -> float:
    if heard_s < FRESH_S:
        return 0.8 * GROWTH * heard_s
    return heard_s if heard_s < REFITTED_S else REFIT_WAIT_S
