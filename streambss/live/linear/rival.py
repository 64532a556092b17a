"""The way back from any state: while speech is explained badly, a new model learns beside the
old one, and takes over if it does clearly better. Where nothing would do better, as beside a fan
or with more talkers than streams, the old one stays, and with it everyone's id.

Times here are of sound, not of the clock.
"""

from collections.abc import Callable
from dataclasses import replace

from streambss.live.linear.model import Model
from streambss.live.talkers.talker import STEP_FRAMES, STEP_S
from streambss.live.update import Step

SPAN_S = 5.0  # over which misses are averaged
USUAL, POOR = 0.15, 0.25  # shares of the onsets that a settled model misses, and a lost one
SETTLING_S = 12.0  # after a cold start, whatever is missed is usual for the room
WORSE, LOST_S = 0.12, 2.0  # the share beyond usual and that, summed over time; a newcomer gives 1
RETRY_S = 90.0, 1800.0  # of poor sound that is no worse than usual; doubling, up to the second
TRIAL_S = 8.0, 20.0  # the shortest and the longest
CLEARLY = 0.65  # of the old model's misses, at most, for a new one to take over


class _Misses:
    """The share of recent onsets that did not go to the stream of someone who was heard."""

    def __init__(self) -> None:
        self._missed = self._onsets = 0.0

    @property
    def share(self) -> float:
        return self._missed / (self._onsets + 1)

    def add(self, missed: float, onsets: float) -> None:
        kept = 1 - STEP_S / SPAN_S
        self._missed, self._onsets = kept * self._missed + missed, kept * self._onsets + onsets


class Rivalry:
    """Watches one model."""

    def __init__(self, model: Model, new_model: Callable[[], Model]) -> None:
        self._model, self._new_model = model, new_model
        self._misses, self._usual, self._retry_s = _Misses(), USUAL, RETRY_S[0]
        self._settling_s = 0 if model.roster.talkers else SETTLING_S
        self._poor_s = self._worse_s = self._tried_s = 0.0
        self._rival: Model | None = None
        self._scores = _Misses(), _Misses()  # the old model's and the rival's, measured alike

    def follow(self, step: Step, sounding: bool) -> Model | None:
        """After the model has learnt from this step. Returns a better one, if there is one."""
        if sounding:
            self._misses.add(*self._model.misses)
        if rival := self._rival:
            rival.learn(step.end, rival.hear(replace(step, power=None)))
            return rival if sounding and self._has_won(rival, step.end) else None
        if sounding and self._is_lost():
            self._rival, self._scores, self._tried_s = self._new_model(), (_Misses(), _Misses()), 0
            self.skip(step.end)
        return None

    def skip(self, end: int) -> None:
        """The input up to here was not followed."""
        if self._rival:
            self._rival.filters.restart(end)

    def _is_lost(self) -> bool:
        share = self._misses.share
        if self._settling_s > 0:
            self._usual, self._settling_s = share, self._settling_s - STEP_S
        self._usual -= max(0, self._usual - share) * STEP_S / SETTLING_S
        self._poor_s += STEP_S * (share > POOR)
        self._worse_s = max(0, self._worse_s + STEP_S * (share - max(self._usual, USUAL) - WORSE))
        return self._worse_s > LOST_S or self._poor_s > self._retry_s

    def _has_won(self, rival: Model, end: int) -> bool:
        for model, score in zip((self._model, rival), self._scores, strict=True):
            score.add(*model.missed(end, STEP_FRAMES, model.roster.speaking))
        old, new = (score.share for score in self._scores)
        self._tried_s += STEP_S
        if self._tried_s < TRIAL_S[0]:
            return False
        if old > POOR and new < CLEARLY * old:
            return True
        if old <= POOR or self._tried_s > TRIAL_S[1]:
            self._rival, self._usual = None, self._misses.share
            self._poor_s = self._worse_s = 0
            self._retry_s = min(2 * self._retry_s, RETRY_S[1])
        return False
