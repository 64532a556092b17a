"""The learning path: one step at a time, from the ring to a new masker and news of the talkers."""

from contextlib import suppress

from streambss.audio.ring import Overrun, Ring
from streambss.live.masks import state
from streambss.live.masks.masker import Masker
from streambss.live.masks.model import MaskModel
from streambss.live.output import Label
from streambss.live.timing import Timing
from streambss.live.update import Filter, Step, Update
from streambss.live.utterances import Utterances
from streambss.live.wiring import Wiring
from streambss.wire import Utterance


class MaskLearner:
    """Nothing is put in doubt by a gap or a restored state: a talker whose bearing no longer
    holds just falls silent, and gives way to the newcomer who is heard instead."""

    def __init__(self, ring: Ring, timing: Timing, wiring: Wiring, dereverb: bool) -> None:
        self._ring, self._timing, self._wiring, self._dereverb = ring, timing, wiring, dereverb
        self.model = self._new_model()
        self.end = 0  # of the input it has seen
        self._resumed = 0
        self._utterances: Utterances | None = None
        self._published: Masker = self.model.masker

    def save(self) -> bytes:
        return state.save(self.model)

    def restore(self, saved: bytes) -> Update:
        self.model = state.load(saved, self._new_model())
        return self._update(0)

    def restart(self) -> None:
        old, self.model, self._utterances = self.model.roster, self._new_model(), None
        self.model.roster.succeed(old)
        self.model.roster.news = old.dismiss("restart")
        self.model.publish()

    def step(self, step: Step) -> Update:
        model, start, gap = self.model, step.end - self._timing.step, step.resumed != self._resumed
        self.end, self._resumed = step.end, step.resumed
        masker, labels = model.masker, model.roster.labels
        holders = {talker.stream or 0: talker for talker in model.roster.seated}
        if list(step.usable) != model.microphones:
            model.use(list(step.usable))
        model.learn(step.end)
        update = self._update(step.end + self._timing.compute)
        self._utterances = self._utterances if step.utterances else None
        if step.utterances:
            utterances = self._utterances = self._utterances or Utterances(
                self._ring, self._timing, masker.layout, start
            )
            with suppress(Overrun):  # then the words are gone, but the masker must still go out
                staying = model.masker.layout.talkers
                if leaving := {n for n, t in holders.items() if t.stream != n or n not in staying}:
                    update.utterances = self._take(masker, labels, leaving)
                if gap:  # none may span it
                    utterances.follow(step.resumed, model.masker, model.masker.layout)
                    update.utterances += self._take(model.masker, update.labels, self._everyone)
                    utterances.resume(step.resumed)
                utterances.follow(step.end, model.masker, model.masker.layout)
                update.utterances += self._take(model.masker, update.labels, set())
        return update

    def finish(self) -> Update:
        update = self._update(self.end)
        update.utterances = self._take(self.model.masker, update.labels, self._everyone)
        return update

    @property
    def _everyone(self) -> set[int]:
        return set(range(self._wiring.streams))

    def _new_model(self) -> MaskModel:
        return MaskModel(self._ring, self._timing, self._wiring, self._dereverb)

    def _take(self, masker: Masker, labels: tuple[Label, ...], ending: set[int]) -> list[Utterance]:
        if not self._utterances:
            return []
        return self._utterances.take(masker, masker.layout, labels, ending, set())

    def _update(self, due: int) -> Update:
        roster, masker = self.model.roster, self.model.masker
        news, roster.news = roster.news, []
        update = Update(due, roster.labels, news=news)
        if masker is not self._published:
            self._published, update.filter = masker, Filter(masker, masker.layout)
        return update
