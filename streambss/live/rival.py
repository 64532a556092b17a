"""The way back from any state: while speech is explained badly, a new model learns beside the
old one, and takes over if it does clearly better. Where nothing would do better, as beside a fan
or with more talkers than streams, the old one stays, and with it everyone's id.

Times here are of sound, not of the clock.
"""

from collections.abc import Callable
from dataclasses import replace

from streambss.live.model import Model
from streambss.live.talker import STEP_FRAMES, STEP_S
from streambss.live.update import Step

SAMPLED_STEPS = 6  # while all is well, one in so many is looked at
SPAN_S = 5.0  # over which misses are averaged
USUAL, POOR = 0.15, 0.25  # shares of the onsets that a settled model misses, and a lost one
SETTLING_S = 12.0  # after a cold start, whatever is missed is usual for the room
WORSE, WORSE_S = 0.14, 5.0  # than usual, for so long: more than one newcomer or mover causes
RETRY_S = 60.0, 1800.0  # of poor sound that is no worse than usual; doubling, up to the second
TRIAL_S = 8.0, 20.0  # the shortest and the longest
CLEARLY = 0.65  # of the old model's misses, at most, for a new one to take over


class _Misses:
    """The share of recent onsets that did not go to the stream of someone who was heard."""

    def __init__(self) -> None:
        self._missed = self._onsets = 0.0

    @property
    def share(self) -> float:
        return self._missed / (self._onsets + 1)

    def add(self, model: Model, end: int, steps: int = 1) -> None:
        heard = [talker for talker in model.roster.seated if talker.heard(2).any()]
        missed, onsets = model.missed(end, STEP_FRAMES, heard)
        kept = 1 - steps * STEP_S / SPAN_S
        self._missed = kept * self._missed + steps * missed
        self._onsets = kept * self._onsets + steps * onsets


class Rivalry:
    """Watches one model."""

    def __init__(self, model: Model, new_model: Callable[[], Model]) -> None:
        self._model, self._new_model = model, new_model
        self._rival: Model | None = None
        self._misses, self._rival_misses = _Misses(), _Misses()
        self._steps = 0  # since the latest look, or since a trial began
        self._usual, self._retry_s = USUAL, RETRY_S[0]
        self._settling_s = 0 if model.roster.talkers else SETTLING_S
        self._poor_s = self._worse_s = 0.0

    def follow(self, step: Step, sounding: bool) -> Model | None:
        """After the model has learnt from this step. Returns a better one, if there is one."""
        self._steps += sounding
        if self._rival:
            return self._try(self._rival, step, sounding)
        if self._steps >= (1 if self._worse_s else SAMPLED_STEPS) and self._is_lost(step.end):
            self._rival, self._rival_misses = self._new_model(), _Misses()
            self.skip(step.end)
        return None

    def skip(self, end: int) -> None:
        """The input up to here was not followed."""
        if self._rival:
            self._rival.filters.restart(end)

    def _is_lost(self, end: int) -> bool:
        self._misses.add(self._model, end, self._steps)
        share, seconds, self._steps = self._misses.share, self._steps * STEP_S, 0
        if self._settling_s > 0:
            self._usual, self._settling_s = share, self._settling_s - seconds
        self._usual -= max(0, self._usual - share) * seconds / SETTLING_S
        self._poor_s += seconds * (share > POOR)
        self._worse_s = self._worse_s + STEP_S if share > self._usual + WORSE else 0
        return self._worse_s > WORSE_S or self._poor_s > self._retry_s

    def _try(self, rival: Model, step: Step, sounding: bool) -> Model | None:
        rival.learn(step.end, rival.hear(replace(step, power=None)))
        if not sounding:
            return None
        self._misses.add(self._model, step.end)
        self._rival_misses.add(rival, step.end)
        share, tried_s = self._misses.share, self._steps * STEP_S
        if tried_s > TRIAL_S[0] and self._rival_misses.share < CLEARLY * share:
            return rival
        if tried_s > TRIAL_S[1] or share < min(self._usual, USUAL) + WORSE / 3:
            self._rival, self._steps, self._usual = None, 0, max(share, self._usual)
            self._poor_s = self._worse_s = 0
            self._retry_s = min(2 * self._retry_s, RETRY_S[1])
        return None
