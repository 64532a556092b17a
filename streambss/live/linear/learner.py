"""The learning path: one step at a time, from the ring to a new filter and news of the talkers."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

from streambss.audio.ring import Overrun, Ring
from streambss.dsp.partitioned import partition
from streambss.live.linear import state
from streambss.live.linear.model import Model
from streambss.live.linear.rival import Rivalry
from streambss.live.linear.verdict import Verdict, judge
from streambss.live.timing import Timing
from streambss.live.update import Filter, Step, Update
from streambss.live.utterances import Utterances, View
from streambss.live.wiring import Wiring

KNOWN_S = 3.0  # of speech; with less there is nothing that a gap could put in doubt
JUDGED_STEPS = 7  # the latest, of those in doubt
PATIENT_STEPS = 15  # of sound, after which no doubt holds up learning
REPLAYED_STEPS = 10  # are heard again by a new model


class Learner:
    """After a gap or a restart the model is in doubt, and learns nothing until the first speech
    has borne it out. A restored model that fails is set aside for a new one, but may still come
    back until someone joins that one: the first sound could have been a door."""

    def __init__(self, ring: Ring, timing: Timing, wiring: Wiring, dereverb: bool) -> None:
        self._ring, self._timing, self._wiring = ring, timing, wiring
        # Not a method, which in a rival's hands would keep this object from ever being freed.
        self._blank = partial(Model, ring, timing, wiring, dereverb)
        self.model = self.new_model()
        self._rivalry = Rivalry(self.model, self._blank)
        self.end = 0  # of the input it has seen
        self._resumed = 0
        self._doubt: int | None = None  # the input from here on may not fit the model
        self._doubted = 0  # steps of sound that have not settled it
        self._restored: Model | None = None  # until it is borne out or given up
        self._successor: Model | None = None  # takes over at the next step
        self._utterances = Utterances(ring, timing)
        self._published: object = self.model.filters.live

    def save(self) -> bytes:
        return state.save(self._restored or self.model)

    def restore(self, saved: bytes) -> Update:
        return self.adopt(state.load(saved, self.new_model()))

    def new_model(self, after: Model | None = None) -> Model:
        model = self._blank()
        if after:
            model.roster.succeed(after.roster)
            model.filters.update([], model.roster.layout, 0)
        return model

    def filter(self, model: Model) -> Filter:
        return Filter(partition(model.filters.live.taps, self._timing.block), model.filters.layout)

    def adopt(self, model: Model) -> Update:
        self.model = self._restored = model
        self._doubt, self._rivalry = 0, Rivalry(model, self._blank)
        model.locate()
        model.roster.announce()
        update = self._update(0)
        update.fallback = self.filter(self.new_model(after=model))
        return update

    def restart(self) -> None:
        self._replace(self.new_model(after=self.model), "restart")
        self._restored = None

    def step(self, step: Step) -> Update:
        if self._successor:
            return self._hand_over(self._successor, step)
        start, gap = step.end - self._timing.step, step.resumed != self._resumed
        if start != self.end:  # steps were skipped
            self.model.filters.restart(start)
            self._rivalry.skip(start)
        self.end, self._resumed = step.end, step.resumed
        known = any(talker.speech_s > KNOWN_S for talker in self.model.roster.seated)
        if gap and known and self._doubt is None:
            self._doubt, self._doubted = step.resumed, 0

        sounding = self.model.hear(step)
        rotation = self._reconsider(step, sounding)
        before = self._view
        if self._doubt is None and not rotation:
            self.model.learn(step.end, sounding)
            self._successor = self._rivalry.follow(step, sounding)
        else:
            self._rivalry.skip(step.end)
        update = self._update(step.end + self._timing.compute)
        update.rotation = rotation
        update.utterances = self._utterances.advance(step, before, self._view)
        return update

    def finish(self) -> Update:
        update = self._update(self.end)
        update.utterances = self._utterances.finish(self._view)
        return update

    @property
    def _view(self) -> View:
        return View.of(self.model.filters.live, self.model.filters.layout, self.model.roster)

    def _update(self, due: int) -> Update:
        roster, filters = self.model.roster, self.model.filters
        news, roster.news = roster.news, []
        update = Update(due, roster.labels, news=news)
        if filters.live is not self._published:
            self._published, update.filter = filters.live, self.filter(self.model)
        return update

    def _reconsider(self, step: Step, sounding: bool) -> int:
        """Settle any doubt that the latest sound can. Returns how far the channels have rotated."""
        aside = self._restored if self._restored is not self.model else None
        if aside and any(talker.joined for talker in self.model.roster.talkers):
            self._restored = None
            self.model.roster.news.append(("state_discarded", {}))
            return 0
        if aside:
            sounding = aside.hear(replace(step, power=None))
        if not sounding or (self._doubt is None and not aside):
            return 0
        model = aside or self.model
        verdict = judge(
            model, max(self._doubt or 0, self.end - JUDGED_STEPS * self._timing.step), self.end
        )
        self._doubted += 1
        if self._doubted > PATIENT_STEPS and not aside:
            verdict = verdict or Verdict(fits=False)
        elif verdict is None or not (verdict.fits or self._restored):
            return 0
        self._doubt = None
        if verdict.fits:
            if aside:
                self._replace(aside, "state_restored")
            self._restored = self._published = None
            model.roster.announce()
        elif self._restored is self.model:
            self._replace(self.new_model(after=model), "state_discarded")
            first = max(1, self.end // self._timing.step - REPLAYED_STEPS) * self._timing.step
            self.model.filters.restart(first - self._timing.step)
            for end in range(first, self.end + 1, self._timing.step):
                self.model.hear(replace(step, end=end, power=None))
        if verdict.rotation:
            model.roster.news.append(("channels_rotated", {"by": verdict.rotation}))
            model.forget_window(self.end + self._timing.step)
        return verdict.rotation

    def _hand_over(self, successor: Model, step: Step) -> Update:
        """The utterances that are open end here, by the filter that they were heard through."""
        closed = []
        with suppress(Overrun):
            closed = self._utterances.finish(self._view)
        successor.roster.take_over(self.model.roster)
        self._replace(successor, "relearnt")
        self._restored = None
        update = self.step(step)
        update.utterances = closed + update.utterances
        return update

    def _replace(self, model: Model, reason: str) -> None:
        model.roster.news[:0] = self.model.roster.dismiss(reason)
        self._rivalry, self._successor = Rivalry(model, self._blank), None
        model.filters.restart(self.end)
        self.model, self._doubt = model, None
        self._utterances.forget()
