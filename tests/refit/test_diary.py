import numpy as np

from streambss.refit.diary import Diary
from streambss.tracking.person import HISTORY_SLOTS
from streambss.tracking.snapshot import Label, Snapshot, Talker


def talker(key, end, spoken, speaker=None):
    activity = np.isin(np.arange(end - HISTORY_SLOTS, end), spoken).astype(np.float32)
    place = np.full((2, 2), end, np.float32)
    fields = dict.fromkeys(Talker.__dataclass_fields__, 0)
    fields |= {"key": key, "label": Label(speaker), "activity": activity, "place": place}
    return Talker(**fields)


def note(diary, end, *talkers, merges=()):
    fields = dict.fromkeys(Snapshot.__dataclass_fields__, ())
    fields |= {"slots": end, "talkers": talkers, "merges": merges, "aperture_ms": 0.1}
    diary.note(Snapshot(**fields), end)


def test_a_turn_runs_to_the_first_long_pause_and_the_next_begins_after_it():
    diary, spoken = Diary(400), [3, 4, 12, 20, 40, 41]
    for end in range(4, 48, 4):
        note(diary, end, talker(7, end, spoken))
    [trace] = diary.traces.values()
    assert (trace.turn(10), trace.turn(20)) == (range(3, 21), range(3, 42))
    trace.told = 21
    assert trace.turn(10) == range(40, 42)
    assert trace.places(range(3, 42, 19))[:, 0, 0].tolist() == [4, 24, 44]


def test_a_merge_tells_nothing_twice_and_passes_nothing_over():
    diary = Diary(400)
    note(diary, 60, talker(0, 60, [5, 6], speaker=0), talker(1, 60, [20, 21, 50]))
    known, stranger = diary.traces.values()
    stranger.told = 30
    note(diary, 64, talker(0, 64, [5, 6], speaker=0), merges=((1, 0),))
    assert stranger.person is known
    assert sorted(known.heard) == [5, 6, 50]
    assert known.turn(10) == range(5, 7)


def test_company_has_all_who_were_heard_and_each_silent_speaker_once():
    diary, plan = Diary(400), [([50], 0), ([52], None), ([9], None), ([5], 1), ([30], 1), ([9], 0)]
    note(diary, 60, *(talker(key, 60, *each) for key, each in enumerate(plan)))
    company = diary.company(diary.traces[0], range(45, 60))
    assert [trace.talker.key for trace in company] == [1, 4]


def test_what_is_old_is_forgotten():
    diary = Diary(100)
    for end in range(4, 4000, 4):
        note(diary, end, talker(end // 40, end, range(end - 4, end)))
    assert len(diary.traces) < 8
    assert sum(len(trace.heard) for trace in diary.traces.values()) < 200
