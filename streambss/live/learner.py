"""The learning path: one step at a time, from the ring to a new filter and news of the talkers."""

from enum import Enum, auto

from streambss.audio.clocks.correction import Jump
from streambss.audio.ring import Ring
from streambss.live import state
from streambss.live.front import Front
from streambss.live.layout import Layout
from streambss.live.linear.backend import Linear
from streambss.live.masks.backend import Masks
from streambss.live.rotation import OrderCheck
from streambss.live.source import STEP_S, STEP_SLOTS, follow
from streambss.live.timing import Timing
from streambss.live.update import Step, Update
from streambss.live.utterances import View
from streambss.live.wiring import Wiring
from streambss.tracking.diarizer import Diarizer
from streambss.tracking.snapshot import News, Snapshot

MOST_SOURCES = 8  # the demixer's memory grows with their square
KNOWN_S = 3.0  # of speech; with less there is nothing to check the channels against
REPLAYED_STEPS = 8  # are learnt from once the check is over
REALIGNED_HITS = 10.0  # what a place is worth that was learnt on drifting clocks
SUSPECT_HITS = 2.0  # of a candidate, who may be the loudspeaker


class State(Enum):
    LEARNING = auto()
    CHECKING = auto()  # after a gap or a restart, until speech shows the order of the channels
    ROTATING = auto()  # until the audio path has put them back in that order


class Learner:
    _state: State
    snapshot: Snapshot  # as of the last whole step

    def __init__(self, ring: Ring, timing: Timing, wiring: Wiring, dereverb: bool) -> None:
        self._ring, self._timing, self._wiring, self._dereverb = ring, timing, wiring, dereverb
        self.end = 0  # of the input it has seen
        self._resumed = self._rotation = 0
        self._jump: Jump | None = None
        self._news: list[News] = []
        self._begin(self._blank())

    @property
    def view(self) -> View:
        front = self._model.front
        return View(self.end, self.snapshot, front.clean, front.microphones)

    def save(self) -> bytes:
        return state.save(self._model, self.snapshot)

    def restore(self, saved: bytes, whole: bool) -> Update:
        self._begin(state.load(saved, self._blank(), whole))
        self._check(0)
        return self._update(0)

    def restart(self) -> None:
        """Only the people are kept, with their ids and streams."""
        (streams := self._model.diarizer.streams).dismiss("restart")
        self._news += streams.news
        self._begin(
            state.load(state.save_people(self._wiring, self.snapshot), self._blank(), False)
        )
        self._model.backend.restart(self.end)

    def step(self, step: Step) -> Update:
        if step.jump and step.jump is not self._jump:
            self._realign(step.jump, step.end)
        model, start = self._model, step.end - self._timing.step
        if start != self.end:  # steps were skipped
            model.backend.restart(start)
        if step.resumed != self._resumed and self._state is not State.ROTATING:
            self._check(step.resumed)
        self.end, self._resumed = step.end, step.resumed
        if self._state is State.ROTATING and step.rotation == self._rotation:
            self._state = State.LEARNING  # from the next step, which is all in the new order
            model.diarizer.use(model.front.microphones)
            model.backend.restart(step.end + self._timing.step)
        elif self._state is State.CHECKING:
            self._use(step)
            self._settle()
        elif self._state is State.LEARNING:
            self._use(step)
            self._learn(step.end)
        return self._update(step.end + self._timing.compute)

    def finish(self) -> Update:
        return self._update(self.end)

    def _realign(self, jump: Jump, end: int) -> None:
        """A second clock has been found or has slipped. People only seemed to move with it."""
        self._jump, self.end, diarizer = jump, end, self._model.diarizer
        for person in diarizer.people.everyone:
            place = person.place.copy()
            place[0] += jump.since(person.silent_s + STEP_S)[self._wiring.microphones]
            person.place = place
            person.settle(place, min(person.hits, REALIGNED_HITS))
        self.snapshot, news = diarizer.snapshot()
        self._news += news
        self.restart()

    def _blank(self) -> state.Model:
        ring, timing, wiring = self._ring, self._timing, self._wiring
        diarizer = Diarizer(len(wiring.microphones), timing.rate, wiring.streams, wiring.array)
        front = Front(ring, timing, wiring, self._dereverb)
        backend = (Masks if wiring.by_masks else Linear)(ring, timing, wiring, front)
        return state.Model(wiring, diarizer, front, backend)

    def _begin(self, model: state.Model) -> None:
        self._model, self._state = model, State.LEARNING
        self._published: object = None
        self._follow(self.end)

    def _follow(self, end: int) -> None:
        """Hand a new snapshot to the back end. Those without a stream keep their filters while
        that leaves a microphone to spare."""
        model = self._model
        self.snapshot, news = model.diarizer.snapshot()
        self._news += news
        most = min(len(model.front.microphones) - 1, MOST_SOURCES)
        model.backend.learn(follow(model.backend.sources, self.snapshot, most), end)

    def _use(self, step: Step) -> None:
        model = self._model
        if set(step.usable) != set(model.front.microphones):
            model.backend.use(step.usable, step.end - self._timing.step, step.resumed)
            model.diarizer.use(model.front.microphones)

    def _check(self, start: int) -> None:
        if any(source.speech_s > KNOWN_S for source in self._model.backend.sources):
            self._state, self._order = State.CHECKING, OrderCheck(self._ring, self._wiring, start)

    def _settle(self) -> None:
        model = self._model
        by = self._order.find(model.backend, self.end)
        if by is None:  # time passes, and nobody is heard
            model.diarizer.wait(STEP_SLOTS)
            model.backend.restart(self.end)
            self._follow(self.end)
        elif by:
            self._state, self._rotation = State.ROTATING, self._rotation + by
            self._news.append(("channels_rotated", {"by": by}))
        else:
            self._state, step = State.LEARNING, self._timing.step
            first = max(self._order.start // step + 1, self.end // step - REPLAYED_STEPS) * step
            model.backend.restart(first - step)
            for end in range(first, self.end + 1, step):
                self._learn(end)

    def _learn(self, end: int) -> None:
        model, diarizer = self._model, self._model.diarizer
        candidates = diarizer.people.candidates
        diarizer.hear(*model.front.listen(end - self._timing.step - diarizer.history, end))
        candidates += diarizer.people.candidates
        new = [p for p in candidates if p.proof > SUSPECT_HITS and p.silent_s < STEP_S]
        if new and model.front.echo_escaped(end, now=any(person.tried for person in new)):
            diarizer.people.forget(new)
            model.backend.restart(end)
        self._follow(end)

    @property
    def _layout(self) -> Layout:
        backend, shape = self._model.backend, (self._wiring.streams, bool(self._wiring.playback))
        if not backend.separates:
            return Layout(*shape)
        talking = {source for source in backend.sources if not source.resting}
        outlets = tuple(
            s.outlet(s.stream, talking <= {s}, backend.softness(s))
            for s in backend.sources
            if s.stream is not None
        )
        return Layout(*shape, outlets, self.snapshot.spare, (*self._model.front.microphones,))

    def _update(self, due: int) -> Update:
        backend, news, self._news = self._model.backend, self._news, []
        update = Update(due, self.snapshot, self._layout, self._rotation, news)
        if backend.reader is not self._published:
            self._published, update.filter = backend.reader, backend.filter()
        return update
