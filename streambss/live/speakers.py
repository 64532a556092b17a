"""The speaker ids and names that go out: the tracker's places, corrected by voice.

The refiner's thread tells `judge` of each utterance, and the learner's passes each update through
`relabel`. Until a voice says otherwise, an id is the tracker's.
"""

import threading
import time
from dataclasses import replace
from io import BytesIO
from math import inf
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile, ZipInfo

from pydantic import BaseModel, ConfigDict, NonNegativeInt

from streambss.dsp import Real
from streambss.errors import InputError
from streambss.live.update import Update
from streambss.tracking.snapshot import Label, News, Talker
from streambss.tracking.voices import Turn, Voice, Voices
from streambss.voices.choice import best_model
from streambss.voices.store import Names, SavedPrint

KEPT_S = 24 * 3600.0  # a print is forgotten after this long without a word
CHECK_S = 1.0  # between looks at the enrolled voices, and at the clock
# Someone from an earlier run gets their id back by these odds, or as the best guess after so long.
SURE_ODDS, SURE_S = 2.5, 6.0
SEATED_BEFORE = 0.2  # the probability that they kept their seat
MERGE_ODDS = 4.0  # that two ids are one person, for an event to say so
MOST_PLACES = 64
ENTRY = "voices.json"

Who = tuple[int | None, str | None]  # an id and a name


class _Saved(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)


class _SavedVoice(_Saved):
    speaker: NonNegativeInt
    place: NonNegativeInt | None
    heard: float  # Unix time
    print: SavedPrint


class Memory(_Saved):
    """What the saved state holds of voices."""

    model: str
    next_speaker: NonNegativeInt
    next_place: NonNegativeInt
    unjudged: dict[NonNegativeInt, NonNegativeInt]
    voices: list[_SavedVoice]

    @classmethod
    def within(cls, state: bytes) -> "Memory | None":
        """A state from before there were voices has none."""
        try:
            with ZipFile(BytesIO(state)) as file:
                return (
                    cls.model_validate_json(file.read(ENTRY)) if ENTRY in file.namelist() else None
                )
        except (ValueError, OSError, EOFError, RuntimeError, BadZipFile) as error:
            raise InputError("the state is damaged") from error


class Speakers:
    def __init__(self, folder: Path | None, rate: int) -> None:
        self._model, self._rate = best_model(), rate
        self._names, self._voices = Names(folder, self._model), Voices(self._model)
        self._lock = threading.Lock()
        self._ids: dict[int, int] = {}  # of the people in `_voices`
        self._unjudged: dict[int, int] = {}  # the ids of places from which no turn has ended
        self._judged: dict[int, Who] = {}  # who is at the others
        self._announced: dict[int, Who] = {}  # by place, as `joined` said
        self._doubted: dict[int, float] = {}  # people from an earlier run: their speech in this one
        self._heard: dict[int, float] = {}  # when, as Unix time
        self._news: list[News] = []
        self._next_speaker = self._next_place = self._checked = 0

    @property
    def listening(self) -> bool:
        """Whether there are names or ids that only a voice can give."""
        return bool(self._names.prints or self._doubted)

    def judge(self, talker: Talker, start: int, samples: Real) -> Label:
        """The label of an utterance that the tracker gave to this talker."""
        place, voices = talker.label.speaker, self._voices
        span_s = start / self._rate, (start + len(samples)) / self._rate
        turn = Turn(place, *span_s, self._model.print(samples, self._rate), talker.roams)
        with self._lock:
            self._meet([place])
            known, first = voices.best.voices, place in self._unjudged
            if place in self._unjudged:
                self._ids[voices.turns] = self._unjudged.pop(place)
            voices.hear(turn, first)
            if (who := voices.best.said[-1]) in self._doubted and who in known:
                self._doubted[who] += turn.print.seconds
                odds = min(voices.margin, self._model.odds(turn.print, known[who].print))
                if odds > SURE_ODDS or self._doubted[who] > SURE_S:
                    del self._doubted[who]
            self._heard |= {
                n: time.time() for n in voices.possible() if n == who or n not in self._heard
            }
            self._review()
            speaker, name = self._who(who)
        return replace(talker.label, speaker=speaker, name=name)

    def relabel(self, update: Update, judging: bool) -> Update:
        """With the best guesses in place of the tracker's ids, and the news of any change."""
        snapshot = update.snapshot
        with self._lock:
            if update.due >= self._checked + CHECK_S * self._rate:
                self._checked = update.due
                self._check()
            self._meet(places := [talker.label.speaker for talker in snapshot.talkers])
            for place in () if judging and self._ids else places:  # or no voice would fill it
                if place is not None and place not in self._judged | self._unjudged:
                    self._unjudged[place] = self._new_id()
            news = [told for each in update.news for told in self._retell(*each)]
            for talker in snapshot.seated:
                news += self._changes(talker)
            news, self._news = news + self._news, []
            same = all(self._label(talker.label) is talker.label for talker in snapshot.talkers)
            if same and not news and not update.news:
                return update
            labels = tuple(map(self._label, snapshot.labels))
            talkers = tuple(replace(t, label=self._label(t.label)) for t in snapshot.talkers)
        return replace(
            update, snapshot=replace(snapshot, labels=labels, talkers=talkers), news=news
        )

    def added_to(self, state: bytes) -> bytes:
        with ZipFile(buffer := BytesIO(state), "a") as file:
            file.writestr(ZipInfo(ENTRY), self._memory().model_dump_json())
        return buffer.getvalue()

    def _memory(self) -> Memory:
        with self._lock:
            self._review()
            voices = [
                _SavedVoice(
                    speaker=self._ids[who],
                    place=voice.place,
                    heard=self._heard[who],
                    print=SavedPrint.of(voice.print),
                )
                for who, voice in self._voices.best.voices.items()
            ]
            return Memory(
                model=self._model.name,
                next_speaker=self._next_speaker,
                next_place=self._next_place,
                unjudged=dict(self._unjudged),
                voices=voices,
            )

    def restore(self, memory: Memory, unbroken: bool) -> None:
        """After a break, whoever has a print may have changed seats, so their voice must say who
        they are. Those whose prints have expired, or are another model's, get new ids."""
        with self._lock:
            self._next_speaker, self._next_place = memory.next_speaker, memory.next_place
            self._unjudged = dict(memory.unjudged)
            for saved in memory.voices:
                if memory.model == self._model.name and saved.heard > time.time() - KEPT_S:
                    known, seated = saved.print.print(), 1 if unbroken else SEATED_BEFORE
                    who = self._voices.remember(Voice(known, saved.place, seated, -1, -1))
                    self._ids[who], self._heard[who] = saved.speaker, min(saved.heard, time.time())
                    self._doubted |= {} if unbroken else {who: 0.0}
            self._review()

    def _meet(self, places: list[int | None]) -> None:
        for place in sorted(p for p in places if p is not None and p >= self._next_place):
            self._next_place, self._next_speaker = place + 1, max(self._next_speaker, place)
            self._unjudged[place] = self._new_id()
        while len(self._unjudged) > MOST_PLACES:
            del self._unjudged[min(self._unjudged.keys() - {*places})]

    def _check(self) -> None:
        """Follow the enrolled voices and the clock. Someone who is no longer enrolled leaves no
        print here either."""
        before = self._names.prints
        if self._names.refresh():
            gone = {name: before[name] for name in before.keys() - self._names.prints.keys()}
            voices = self._voices.best.voices.items()
            self._voices.forget(
                {
                    n
                    for n, v in voices
                    if self._names.of(v.print, gone) and not self._names.of(v.print)
                }
            )
            self._review()
        elif min(self._heard.values(), default=inf) < time.time() - KEPT_S:
            self._review()

    def _new_id(self) -> int:
        self._next_speaker += 1
        return self._next_speaker - 1

    def _review(self) -> None:
        """Bring ids and names into line with the likeliest hypothesis."""
        voices = self._voices
        voices.forget({who for who, heard in self._heard.items() if heard < time.time() - KEPT_S})
        possible, best = voices.possible(), voices.best.voices
        for who in sorted(self._ids.keys() - voices.possible(MERGE_ODDS)):
            speaker, kept = self._ids.pop(who), voices.who(who)
            if kept in best and self._ids.setdefault(kept, speaker) != speaker:
                into, name = self._who(kept)
                if into is not None:
                    self._news.append(("merged", {"speaker": speaker, "into": into, "name": name}))
        self._ids |= {who: self._new_id() for who in sorted(best.keys() - self._ids.keys())}
        self._heard = {who: heard for who, heard in self._heard.items() if who in possible}
        self._doubted = {who: heard_s for who, heard_s in self._doubted.items() if who in possible}
        self._judged = {v.place: self._who(who) for who, v in best.items() if v.place is not None}

    def _who(self, who: int | None) -> Who:
        if who is None or who in self._doubted or who not in self._voices.best.voices:
            return None, None
        return self._ids[who], self._names.of(self._voices.best.voices[who].print)

    def _at(self, place: int) -> Who:
        return self._judged.get(place) or (self._unjudged.get(place), None)

    def _label(self, label: Label) -> Label:
        if label.speaker is None or (who := self._at(label.speaker)) == (label.speaker, None):
            return label
        return replace(label, speaker=who[0], name=who[1])

    def _retell(self, news: str, details: dict[str, Any]) -> list[News]:
        if (place := details.get("speaker")) is None:
            return [(news, details)]
        if news == "joined" or place not in self._announced:
            self._announced[place] = self._at(place)
        who = self._announced.pop(place) if news == "left" else self._announced[place]
        return _told(news, details, who)

    def _changes(self, talker: Talker) -> list[News]:
        place = talker.label.speaker
        if place is None or place not in self._announced:
            return []
        if (was := self._announced[place]) == (now := self._at(place)):
            return []
        self._announced[place], details = now, {"stream": talker.stream, **talker.label.fields()}
        if was[0] == now[0]:
            return _told("named", details, now)
        return _told("left", details | {"reason": "voice"}, was) + _told("joined", details, now)


def _told(news: str, details: dict[str, Any], who: Who) -> list[News]:
    return [] if who[0] is None else [(news, details | {"speaker": who[0], "name": who[1]})]
