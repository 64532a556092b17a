"""Who is there and who is talking."""

import numpy as np
import pytest
from scipy import signal

from streambss import ArrayConfig
from streambss.demo import room
from streambss.demo.score import sdr
from tests.live.support import RATE, duet, separate, span, turns, voice
from tests.sounds import sound

MEETING = (0, 1, 6), (1, 5, 11), (0, 12, 17), (2, 18, 25), (1, 24, 30), (0, 31, 35), (2, 34, 38)


@pytest.fixture(scope="module")
def meeting():
    dry = turns(39, *MEETING)
    return dry, separate(room.mix(dry), utterances=True, chunk=768)


def noise(samples, seed=0):
    return np.random.default_rng(seed).standard_normal(samples).astype(np.float32)


def test_each_talker_joins_once_within_about_a_second_and_keeps_a_stream(meeting):
    dry, result = meeting
    assert result.told("joined", "speaker") == result.told("joined", "stream") == [0, 1, 2]
    for event, start_s in zip(result.told("joined"), (1, 5, 18), strict=True):
        assert 0 < event.sample / RATE - start_s < 1.5
    for talker, start_s, end_s in MEETING[4:]:
        assert result.sdr(dry[talker], talker, start_s, end_s) > 15


def test_a_newcomer_is_heard_before_they_have_an_id(meeting):
    dry, result = meeting
    assert result.sdr(dry[2], 2, 18, 18.6) > 3
    early = [f for f in result.frames if f.stream == 2 and 18.2 < f.sample / RATE < 18.5]
    assert {(frame.active, frame.speaker) for frame in early} == {(True, None)}


def test_the_streams_of_those_who_are_silent_are_silent_and_say_so(meeting):
    _, result = meeting
    assert not result.audio[[0, 2, 3], span(26, 30)].any()
    assert not result.audio[:, span(17.6, 18)].any()
    for frame in (frame for output in result.outputs for frame in output.frames()):
        assert frame.active or not frame.samples.any()
    for speaker in range(3):
        told = [e for e in result.events if e.details.get("speaker") == speaker]
        assert [e.type for e in told] == [
            "joined",
            *["speech_start", "speech_end"] * (len(told) // 2),
        ]


def test_utterances_hold_every_turn_once_and_come_within_a_second(meeting):
    dry, result = meeting
    laid, layers = np.zeros_like(result.audio), np.zeros(result.audio.shape, int)
    for output in result.outputs:
        for utterance in output.utterances:
            place = (
                utterance.stream,
                slice(utterance.sample, utterance.sample + len(utterance.samples)),
            )
            laid[place], layers[place] = utterance.samples, layers[place] + 1
            last_word = np.flatnonzero(dry[utterance.stream, : place[1].stop])[-1]
            assert output.sample + output.audio.shape[1] - last_word < RATE
            assert utterance.speaker == utterance.stream
    assert layers.max() == 1
    for talker, start_s, end_s in MEETING:
        turn = span(start_s, end_s)
        assert sdr(dry[talker, turn], laid[talker, turn], RATE) > 14


def test_long_speech_is_cut_by_twenty_seconds_and_nothing_is_lost():
    dry = turns(46, (0, 0.5, 45))
    pieces = separate(room.mix(dry), utterances=True).utterances
    assert all(5 * RATE < len(piece.samples) <= 20 * RATE for piece in pieces[:-1])
    kept = sum(np.square(dry[0, p.sample :][: len(p.samples)]).sum() for p in pieces)
    assert kept == pytest.approx(np.square(dry).sum(), rel=1e-3)


@pytest.mark.parametrize("talker", [0, 1, 2])
@pytest.mark.parametrize("start_s", [0, 1])
def test_a_lone_talker_is_never_worse_off_than_at_the_microphone(start_s, talker):
    dry = turns(8, (talker, start_s, 8))[talker:]
    mix = room.mix(dry)
    result = separate(mix)
    assert not result.audio[1:].any()
    for end_s in (start_s + 1, start_s + 2, 8):
        turn = span(start_s, end_s)
        assert result.sdr(dry[0], 0, start_s, end_s) > sdr(dry[0, turn], mix[turn, 0], RATE) - 0.5


def test_a_talker_15_db_under_another_soon_has_an_id_and_keeps_their_words():
    dry = turns(24, (0, 0.3, 24), (1, 1.5, 24)) * np.float32([[1], [10 ** (-15 / 20)]])
    result = separate(room.mix(dry))
    assert result.told("joined", "speaker") == [0, 1]
    assert result.told("joined")[1].sample < 8 * RATE
    words = np.square(dry[1, span(12)])
    assert words[result.audio[1, span(12)] == 0].sum() < 0.1 * words.sum()
    assert result.sdr(dry[1], 1, 12) > 6


def test_one_syllable_after_a_pause_keeps_its_onset():
    dry = turns(26, (0, 0.5, 8), (1, 8, 16))
    starts = [18 * RATE + 13, 20 * RATE + 70, 22 * RATE + 120, 24 * RATE]
    for n, start in enumerate(starts):
        first, _, _ = room.sentences(n % 2)[n + 1]
        sentence = room.speech()[n % 2, first:]
        onset = np.argmax(np.abs(sentence) > 0.02 * np.abs(sentence).max())
        dry[n % 2, start : start + 3200] = sentence[onset : onset + 3200]
    result = separate(room.mix(dry), utterances=True)
    for n, start in enumerate(starts):
        word = np.square(dry[n % 2, start : start + 3200])
        assert word[result.audio[n % 2, start + 32 :][:3200] == 0].sum() < 1e-3 * word.sum()
        assert any(u.stream == n % 2 and 0 < start - u.sample < 4000 for u in result.utterances)


def door(samples):
    knocks = np.zeros(samples, np.float32)
    for start in (2 * RATE, 5 * RATE, 5 * RATE + 5000, 9 * RATE):
        knocks[start : start + 3000] = noise(3000, start) * np.exp(-np.arange(3000) / 400)
    return knocks


def fan(samples):
    return signal.lfilter([0.1], [1, -0.9], noise(samples, 1)).astype(np.float32)


@pytest.mark.parametrize(
    "make",
    [np.zeros, fan, door, lambda n: fan(n) * (np.arange(n) > 4 * RATE)],
    ids=["quiet", "fan", "door", "fan that starts"],
)
def test_only_speech_makes_a_speaker(make):
    mix = room.mix(make(12 * RATE)[None]) + 1e-3 * noise((12 * RATE, 6))
    result = separate(mix)
    assert result.events == []
    assert not result.audio[:, span(11)].any()


@pytest.mark.parametrize("kind", ["bells", "piano", "organ", "motor", "typing", "ringtone"])
def test_other_sounds_get_no_id_before_or_beside_a_talker(kind):
    dry = turns(16, (0, 8, 16))
    other = sound(kind, 16)
    result = separate(room.mix(np.stack([dry[0], other * dry.std() / other.std()])))
    assert result.told("joined", "speaker") == [0]
    assert result.told("joined")[0].sample > 8 * RATE


def test_noise_that_is_common_to_all_channels_gets_no_id():
    _, mix = duet()
    result = separate(mix + 0.3 * mix.std() * fan(len(mix))[:, None] / fan(RATE).std())
    assert result.told("joined", "speaker") == [0, 1]


def test_four_people_keep_four_ids_on_three_microphones():
    dry = turns(33, *((n % 4, 4 * n + 0.5, 4 * n + 4) for n in range(8)))
    result = separate(room.mix(dry)[:, ::2])
    assert result.told("joined", "speaker")[:4] == [0, 1, 2, 3]
    for n in range(4, 8):
        middle = [o for o in result.outputs if 4 * n + 2 < o.sample / RATE < 4 * n + 3.5]
        loudest = max((f for o in middle for f in o.frames()), key=lambda f: f.samples.std())
        assert loudest.speaker == n % 4


def test_a_fan_is_removed_and_gets_no_stream():
    dry = turns(25, (0, 1, 25))
    hum = fan(dry.shape[1])
    result = separate(room.mix(np.stack([dry[0], hum * 0.5 * dry.std() / hum.std()])))
    assert result.told("joined", "stream") == [0]
    assert result.sdr(dry[0], 0, 15) > 15


def test_the_longest_absent_gives_way_and_gets_their_id_back():
    dry = turns(28, (0, 1, 5), (1, 6, 10), (2, 11, 18), (0, 21, 27))
    result = separate(room.mix(dry), speakers=2)
    news = [(e.type, e.details["stream"], e.details["speaker"]) for e in result.events]
    assert [n for n in news if n[0] in ("joined", "left")] == [
        ("joined", 0, 0),
        ("joined", 1, 1),
        ("left", 0, 0),
        ("joined", 0, 2),
        ("left", 1, 1),
        ("joined", 1, 0),
    ]
    assert result.sdr(dry[2], 0, 14, 18) > 12


def test_ten_minutes_of_someone_else_take_nothing_from_a_talker():
    opening = turns(20, (0, 0.5, 10), (1, 10, 20))
    monologue = room.mix(voice(1)[None, span(0, 30)], [1])
    ending = turns(4, (0, 0, 4), (1, 0, 4))
    result = separate(np.concatenate([room.mix(opening), *[monologue] * 20, room.mix(ending)]))
    assert result.told("joined", "speaker") == [0, 1]
    assert sdr(ending[0], result.audio[0, -4 * RATE :], RATE) > 15


def test_someone_who_changes_seat_in_crosstalk_keeps_stream_and_id():
    dry = turns(30, (0, 0.3, 30), (1, 1.5, 30))
    before = np.arange(dry.shape[1]) < 15 * RATE
    result = separate(room.mix(np.stack([dry[0] * before, dry[1], dry[0] * ~before])))
    assert result.told("joined", "speaker") == [0, 1]
    assert result.told("moved", "speaker") == [0]
    assert result.sdr(dry[0], 0, 22) > 12


def test_directions_are_reported_and_a_wrong_geometry_harms_nothing():
    _, mix = duet()
    right = separate(mix, array=ArrayConfig(positions_m=room.POSITIONS_M))
    assert right.told("joined", "azimuth_deg") == pytest.approx(room.AZIMUTHS_DEG[:2], abs=5)
    last = list(right.outputs[-1].frames())[:2]
    assert [frame.azimuth_deg for frame in last] == pytest.approx(room.AZIMUTHS_DEG[:2], abs=3)
    wrong = separate(mix, array=ArrayConfig(positions_m=noise((6, 3)).tolist()))
    assert np.array_equal(wrong.audio, right.audio)


def test_a_named_seat_has_its_stream_whoever_speaks_first():
    dry = turns(20, (2, 0.5, 5), (0, 6, 12), (1, 13, 20))
    seats = {"driver": room.AZIMUTHS_DEG[1] + 10, "passenger": room.AZIMUTHS_DEG[0] - 10}
    result = separate(room.mix(dry), array=ArrayConfig(positions_m=room.POSITIONS_M, seats=seats))
    assert result.told("joined", "seat") == [None, "passenger", "driver"]
    assert result.told("joined", "stream") == [2, 1, 0]
    assert result.sdr(dry[1], 0, 16) > 14
