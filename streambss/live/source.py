"""A talker as the filters know them: how much they have said, and when, and from where."""

import math
from collections import deque
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from streambss.dsp import Real
from streambss.live.layout import PAUSING, RESTING, SPEAKING, Outlet
from streambss.live.timing import STEP_MS
from streambss.tracking.measure import SLOT_MS
from streambss.tracking.person import HISTORY_SLOTS
from streambss.tracking.place import ISOLATED_DB, best_microphone, lead_db
from streambss.tracking.snapshot import Snapshot, Talker

STEP_S, STEP_SLOTS = STEP_MS / 1000, STEP_MS // SLOT_MS
HISTORY_STEPS = HISTORY_SLOTS // STEP_SLOTS
HEARD_SLOTS = 0.4  # of a step's, for its talker to count as speaking
RESTING_S = 1.5  # of silence, and their turn is over
SPEAKING_S, PAUSING_S = 0.15, 0.6  # since the tracker heard them, for those roles at the gate
MISSED_S = 3.0  # the longest that the tracker misses a talker who is drowned out
# After this much speech their stream is still half microphone: in company, and alone.
HEDGED_S, LEAST_HEDGE = (1.0, 3.0), 0.03
DRIFTED = 0.13  # the distance at which what was learnt of them is half trusted
# Nulling someone takes from what the filters can do against the room, so the absent give way.
ABSENT_S, FADING_S = 12.0, 3.0  # of the others' speech: until their weight fades, and how fast
LEAST_WEIGHT = 0.002  # at which they still have a filter to come back to
LONGEST_ABSENCE_S, ABSENCE_KEPT = 60.0, 0.75  # at each step of speech; one stray step is no return


@dataclass(eq=False)
class Source:
    talker: Talker
    speech_s: float = 0.0
    silent_s: float = 0.0
    absent_s: float = 0.0  # of the others' speech, lately, that they took no part in
    path: deque[Real] = field(init=False)  # their place at each of the latest steps
    microphone: int | None = None  # as which they sound
    new: bool = False  # in this step, so their sound is still fading out of the residual
    shares_residual: bool = True  # which is heard by the same microphone

    def __post_init__(self) -> None:
        self.path = deque([self.talker.place] * HISTORY_STEPS, HISTORY_STEPS)

    @property
    def stream(self) -> int | None:
        return self.talker.stream

    @property
    def weight(self) -> float:
        """Of what is remembered of them, in everyone's filters. Their first word restores it."""
        fading_s = max(0, self.absent_s - ABSENT_S) if self.silent_s > 1 else 0
        return max(LEAST_WEIGHT, math.exp(-fading_s / FADING_S))

    def reference(self, microphones: list[int]) -> int:
        """The index among these of their best one. A change is a jump in time, so it is kept."""
        usual = microphones.index(self.microphone) if self.microphone in microphones else 0
        index = best_microphone(self.talker.home[:, microphones], usual)
        self.microphone = microphones[index]
        return index

    def outlet(self, stream: int, lone: bool, softness: float) -> Outlet:
        """The residual hedges their filter if it is their microphone's. Else that is `plain`."""
        hedge = self._doubt(lone) if self.shares_residual else float(self.new)
        softness *= 1 - self.plain
        isolation, lately = round(self._isolation_db), self._lately
        return Outlet(stream, self.talker.key, self.role, hedge, softness, isolation, lately)

    @property
    def _lately(self) -> bool:
        """Whether they may still talk unheard: the less of their slots they rule, the longer."""
        activity, silent_s = self.talker.activity, self.talker.silent_s
        if not PAUSING_S <= silent_s < MISSED_S:
            return silent_s < PAUSING_S
        ruled = float((activity.sum() + 1) / (np.count_nonzero(activity) + 1))
        return silent_s < PAUSING_S / ruled**3

    @property
    def _isolation_db(self) -> float:
        return lead_db(self.talker.home) if self.talker.close else 0.0

    @property
    def plain(self) -> float:
        """The share of their stream that is their microphone as it is."""
        if self.shares_residual:
            return 0.0
        needed = 1 / (1 + (self._isolation_db / ISOLATED_DB) ** 10)
        return 1 - needed * (1 - self._doubt(self.talker.close))

    def _doubt(self, lone: bool) -> float:
        """The first filters fit the little they have heard too well, and distort what follows."""
        doubt = 1 / (1 + (self.speech_s / HEDGED_S[lone]) ** 2) * self.trust
        return doubt if doubt > LEAST_HEDGE else 0.0

    @property
    def trust(self) -> float:
        """That what was learnt of them holds where they are now, from 0 to 1."""
        return 1 / (1 + (self.talker.drift / DRIFTED) ** 4)

    @property
    def role(self) -> int:
        silent_s = self.talker.silent_s
        return SPEAKING if silent_s < SPEAKING_S else PAUSING if silent_s < PAUSING_S else RESTING

    @property
    def resting(self) -> bool:
        return self.silent_s > RESTING_S

    def heard(self, steps: int = HISTORY_STEPS) -> NDArray[np.bool_]:
        """Whether they spoke, in each of the latest steps."""
        slots = self.talker.activity[-steps * STEP_SLOTS :].reshape(steps, -1)
        return np.asarray(slots.sum(axis=1) >= HEARD_SLOTS)


def listen(sources: list[Source], microphones: list[int]) -> tuple[list[int], list[int]]:
    """As which of these each source is heard, and which are added up for the residual. Where
    people have microphones of their own, a newcomer will be at one of the others."""
    references = [source.reference(microphones) for source in sources]
    free = [n for n in range(len(microphones)) if n not in references]
    rest = free if free and any(s.talker.close for s in sources) else references[:1] or [0]
    for source, reference in zip(sources, references, strict=True):
        source.shares_residual = rest == [reference] and not source.talker.close
    return references, rest


def follow(sources: list[Source], snapshot: Snapshot, most: int) -> list[Source]:
    """One step on: a source for each talker who has a stream, and up to `most` in all for those who
    had one last. They are in the order in which they came."""
    known = {source.talker.key for source in sources}
    waiting = [t for t in snapshot.talkers if t.stream is None and t.key in known]
    waiting = sorted(waiting, key=lambda t: t.silent_s)[: max(0, most - len(snapshot.seated))]
    talkers = {talker.key: talker for talker in snapshot.seated + waiting}
    sources = [source for source in sources if source.talker.key in talkers]
    for source in sources:
        source.talker, source.new = talkers.pop(source.talker.key), False
    for talker in talkers.values():
        sources.append(source := Source(talker, new=True))
        source.speech_s = float(source.heard(8)[:-1].sum()) * STEP_S
    for source in sources:
        speaking = bool(source.heard(1)[0])
        source.speech_s += STEP_S * speaking
        source.silent_s = 0.0 if speaking else source.silent_s + STEP_S
        source.path.append(source.talker.place)
    # The latest two to speak are never absent: either may be listening to the other.
    by_silence = sorted(sources, key=lambda source: source.silent_s)
    for rank, source in enumerate(by_silence):
        if not source.silent_s:
            source.absent_s = min(source.absent_s, LONGEST_ABSENCE_S) * ABSENCE_KEPT
        elif rank >= 2 and not by_silence[0].silent_s:
            source.absent_s += STEP_S
    return sources
