"""The learning path: one step at a time, from the ring to a new masker and news of the talkers."""

from streambss.audio.ring import Ring
from streambss.live.masks import state
from streambss.live.masks.masker import Masker
from streambss.live.masks.model import MaskModel
from streambss.live.timing import Timing
from streambss.live.update import Filter, Step, Update
from streambss.live.utterances import Utterances, View
from streambss.live.wiring import Wiring


class MaskLearner:
    """Nothing is put in doubt by a gap or a restored state: a talker whose bearing no longer
    holds just falls silent, and gives way to the newcomer who is heard instead."""

    def __init__(self, ring: Ring, timing: Timing, wiring: Wiring, dereverb: bool) -> None:
        self._ring, self._timing, self._wiring, self._dereverb = ring, timing, wiring, dereverb
        self.model = self._new_model()
        self.end = 0  # of the input it has seen
        self._utterances = Utterances(ring, timing)
        self._published: Masker = self.model.masker

    def save(self) -> bytes:
        return state.save(self.model)

    def restore(self, saved: bytes) -> Update:
        self.model = state.load(saved, self._new_model())
        return self._update(0)

    def restart(self) -> None:
        old, self.model = self.model.roster, self._new_model()
        self._utterances.forget()
        self.model.roster.succeed(old)
        self.model.roster.news = old.dismiss("restart")
        self.model.publish()

    def step(self, step: Step) -> Update:
        self.end, before = step.end, self._view
        if list(step.usable) != self.model.microphones:
            self.model.use(list(step.usable))
        self.model.learn(step.end)
        update = self._update(step.end + self._timing.compute)
        update.utterances = self._utterances.advance(step, before, self._view)
        return update

    def finish(self) -> Update:
        update = self._update(self.end)
        update.utterances = self._utterances.finish(self._view)
        return update

    @property
    def _view(self) -> View:
        return View.of(self.model.masker, self.model.masker.layout, self.model.roster)

    def _new_model(self) -> MaskModel:
        return MaskModel(self._ring, self._timing, self._wiring, self._dereverb)

    def _update(self, due: int) -> Update:
        roster, masker = self.model.roster, self.model.masker
        news, roster.news = roster.news, []
        update = Update(due, roster.labels, news=news)
        if masker is not self._published:
            self._published, update.filter = masker, Filter(masker, masker.layout)
        return update
