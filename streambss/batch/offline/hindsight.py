"""The live tracker run ahead through each window, and who was who once it has heard them all."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from math import inf

from streambss.batch.offline import windows
from streambss.batch.offline.people import Part, Person
from streambss.dsp import Real
from streambss.dsp.whole import excerpt
from streambss.live.source import STEP_SLOTS
from streambss.live.wiring import Wiring
from streambss.refit.diary import Diary, Trace
from streambss.tracking.diarizer import Diarizer
from streambss.tracking.measure import SLOT_MS, SLOT_S

ECHO_LEFT = 0.05  # of its amplitude, after cancelling
SAME_SEAT = 0.2  # the distance within which a sound without an id is someone who has one


class Hindsight:
    def __init__(self, wiring: Wiring) -> None:
        self.diarizer = Diarizer(len(wiring.microphones), wiring.rate, wiring.streams, wiring.array)
        self.diary = Diary(round(windows.WINDOW_S / SLOT_S))
        self.slots = 0  # heard so far
        self._slot = wiring.rate * SLOT_MS // 1000

    def hear(self, window: windows.Window, signals: Real) -> None:
        """What is new in a window, whose `signals` have had their echo cancelled."""
        diarizer, step = self.diarizer, STEP_SLOTS * self._slot
        echo = ECHO_LEFT * (window.heard - signals) if window.played.any() else None
        last = signals.shape[1] - (1 if window.last else step)
        for start in range(self.slots * self._slot - window.start, last + 1, step):
            span = start - diarizer.history, start + step
            diarizer.hear(excerpt(signals, *span), None if echo is None else excerpt(echo, *span))
            self.slots += STEP_SLOTS
            self.diary.note(diarizer.snapshot()[0], self.slots)
        for trace in list(self.diary.traces.values()):
            if host := self._host(trace, self.diary.traces.values()):
                self.diary.merge(trace, host)

    def people(self, parts: Mapping[Trace, Part], proven: Collection[Trace]) -> list[Person]:
        """Those with no id and not `proven` count as one person, who gets no id here either."""
        spoken = {trace: part for trace, part in parts.items() if part.turns.seconds}
        everyone, groups = {trace.person for trace in spoken}, defaultdict[object, list[Part]](list)
        for trace, part in spoken.items():
            known = self._host(trace.person, everyone) or trace.person
            stranger = known if known in proven else None
            groups[stranger if known.speaker is None else known.speaker].append(part)
        return [Person.of(own, key is not None) for key, own in groups.items()]

    def _host(self, trace: Trace, others: Iterable[Trace]) -> Trace | None:
        """A remark that was too brief for an id is theirs who at another time spoke from there.
        And someone who is back in their seat is one talker with who they were."""

        def apart(other: Trace) -> float:
            back = other.speaker == trace.speaker and other.talker.key > trace.talker.key
            if (
                other.speaker is None
                or other.talker.roams > 0.5
                or not (back or trace.speaker is None)
            ):
                return inf
            return self.diary.aperture.apart(other.talker.home, trace.talker.home)

        nearest = min(others, key=apart)
        return nearest if apart(nearest) < SAME_SEAT else None
