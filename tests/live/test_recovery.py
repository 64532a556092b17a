"""Whatever was learnt before, ongoing speech soon sounds as it would after a cold start."""

from functools import cache
from itertools import pairwise

import numpy as np

from streambss import Separator
from streambss.demo import room
from streambss.tracking.person import Person
from tests.live.support import RATE, Result, duet, separate, span, turns

BEFORE_S, AFTER_S = 12, 45


@cache
def talk():
    return turns(AFTER_S, (0, 0.3, AFTER_S), (1, 1.5, AFTER_S))


def shortfall_db(before, after, **options):
    """Of the last 10 s against a cold start, and the result."""
    cold, warm = separate(after, **options), separate(np.concatenate([before, after]), **options)
    warm.audio = warm.audio[:, len(before) :]
    last_s = len(after) / RATE - 10
    return np.mean([cold.best(dry, last_s) - warm.best(dry, last_s) for dry in talk()]), warm


def test_those_who_have_gone_stop_costing_those_who_came():
    shortfall, result = shortfall_db(duet()[1][span(0, BEFORE_S)], room.mix(talk(), [2, 3]))
    assert shortfall < 1.5
    assert not result.told("left")


def test_newcomers_are_learnt_where_the_filters_leave_no_residual():
    pair = [0, 3]
    before, after = duet()[1][span(0, BEFORE_S), pair], room.mix(talk(), [2, 3])[:, pair]
    shortfall, result = shortfall_db(before, after, utterances=True)
    assert shortfall < 2
    for stream in (0, 1):
        own = [u for u in result.utterances if u.stream == stream]
        assert all(a.sample + len(a.samples) <= b.sample for a, b in pairwise(own))


def test_those_who_talk_across_the_only_stream_do_not_take_it():
    dry = turns(50, (0, 0.3, 50), (1, 15, 50), (2, 15, 50))
    result = separate(room.mix(dry), speakers=1)
    assert result.told("joined", "speaker")[0] == 0
    assert result.sdr(dry[0], 0, 30) > 10


def test_a_talker_who_got_two_ids_keeps_the_first():
    dry, separator = talk(), Separator(6, RATE)
    mix = room.mix(dry)
    outputs = [separator.process(mix[span(0, 8)])]
    diarizer = separator._learner._model.diarizer
    first = diarizer.people.talkers[0]
    diarizer.remember(Person(first.place, first.home, speaker=9), stream=2)
    result = Result([*outputs, separator.process(mix[span(8)]), separator.flush()])
    assert [(e.details["speaker"], e.details["reason"]) for e in result.told("left")] == [
        (9, "duplicate")
    ]
    assert result.sdr(dry[0], 0, AFTER_S - 10) > 15


def test_everyone_keeps_id_and_stream_when_the_array_is_turned():
    """Moving a ring's channels on by one is turning it by 60 degrees."""
    mix = room.mix(talk())
    mix[span(15)] = np.roll(mix[span(15)], 1, axis=1)
    result = separate(mix)
    assert result.told("joined", "speaker") == [0, 1]
    assert all(result.sdr(track, k, AFTER_S - 15) > 15 for k, track in enumerate(talk()))
