"""People keep their ids when they change seats."""

import time

import numpy as np
import pytest

from streambss import Separator, separate
from streambss.live import speakers
from streambss.voices.store import Store
from tests.voices.support import RATE, at, conversation, enrol, rounds

BEFORE, AFTER = rounds([0, 1], [0, 1, 2]), rounds([1, 0], [3, 4, 5])


def run(turns, state=None, unbroken=False, utterances=True, **options):
    mix, middles = conversation(turns)
    separator = Separator(6, RATE, utterances=utterances, **options)
    if state:
        separator.restore(state, unbroken=unbroken)
    outputs = [separator.process(mix), separator.flush()]
    heard = [u for output in outputs for u in output.utterances]
    ids = [u.speaker for u in at(heard, middles)] if utterances else None
    return ids, outputs, separator


def events(outputs, *types):
    return [(e.type, e.details) for output in outputs for e in output.events if e.type in types]


@pytest.fixture(scope="module")
def state():
    ids, _, separator = run(BEFORE)
    assert ids == [0, 1] * 3
    return separator.state()


def test_a_recording_has_one_stream_for_each_person():
    mix, middles = conversation(BEFORE + AFTER)
    found = separate(mix, RATE)
    assert len(found.speakers) == 2
    levels = np.array([found.audio[:, n - RATE : n + RATE].std(axis=1) for n in middles])
    assert levels.argmax(axis=1).tolist() == [0, 1] * 6
    assert (levels.min(axis=1) < 0.1 * levels.max(axis=1)).all()


def test_live_ids_follow_voices():
    ids, outputs, separator = run(BEFORE + AFTER)
    assert ids[:6] + ids[8:] == [0, 1] * 5
    assert [label.speaker for label in separator.labels[:2]] == [1, 0]
    assert {details["reason"] for _, details in events(outputs, "left")} == {"voice"}


def test_someone_who_turns_up_elsewhere_is_merged_with_who_they_were():
    ids, outputs, _ = run(BEFORE + rounds([0, 2], [3, 4, 5]))
    assert events(outputs, "merged") == [("merged", {"speaker": 2, "into": 1, "name": None})]
    assert [1 if n == 2 else n for n in ids] == [0, 1] * 6
    assert ids[-1] == 1


def test_another_person_in_the_chair_gets_another_id():
    ids, _, _ = run(BEFORE + [(2, 0, n) for n in range(5)])
    assert ids[-1] == 2


def test_nobody_gets_anothers_id_across_a_restart(state):
    ids, outputs, _ = run(AFTER, state)
    assert all(found in (own, None) for found, own in zip(ids, [0, 1] * 3, strict=True))
    assert ids[-2:] == [0, 1]
    frames = {(f.stream, f.speaker) for output in outputs for f in output.frames()}
    assert not frames & {(0, 0), (1, 1)}


def test_voices_are_heard_after_a_restart_although_no_utterances_are_wanted(state):
    _, outputs, separator = run(AFTER, state, utterances=False)
    assert [label.speaker for label in separator.labels[:2]] == [1, 0]
    assert not any(output.utterances for output in outputs)


def test_a_reload_doubts_nobody(state):
    _, outputs, _ = run(rounds([0], [3]), state, unbroken=True)
    assert [details["speaker"] for _, details in events(outputs, "joined", "left")] == [0, 1]
    assert outputs[0].events[0].sample < RATE


@pytest.mark.parametrize("while_running", [False, True])
def test_prints_expire_and_their_ids_with_them(state, while_running, monkeypatch):
    assert len(speakers.Memory.within(state).voices) == 2
    separator, tomorrow = Separator(6, RATE), time.time() + 24 * 3600
    if while_running:
        separator.restore(state)
    monkeypatch.setattr(speakers.time, "time", lambda: tomorrow)
    if not while_running:
        separator.restore(state)
    separator.process(conversation(AFTER[:2])[0])
    assert [label.speaker for label in separator.labels[:2]] == [2, 3]
    assert speakers.Memory.within(separator.state()).voices == []


def test_names_are_picked_up_and_dropped_while_running(tmp_path):
    separator, mix = Separator(6, RATE, voices=tmp_path), conversation(BEFORE)[0]
    separator.process(mix[:RATE])
    enrol(tmp_path, "Bo", 1)
    output = separator.process(mix[RATE:])
    assert [label.name for label in separator.labels[:2]] == [None, "Bo"]
    assert [(d["speaker"], d["name"]) for _, d in events([output], "named")] == [(1, "Bo")]
    Store(tmp_path).rename("Bo", "Cy")
    separator.process(mix[: 2 * RATE])
    assert (separator.labels[1].speaker, separator.labels[1].name) == (1, "Cy")
    Store(tmp_path).forget("Cy")
    separator.process(mix[: 2 * RATE])
    assert [label.name for label in separator.labels[:2]] == [None, None]
    assert [voice.speaker for voice in speakers.Memory.within(separator.state()).voices] == [0]
