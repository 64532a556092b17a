"""More talkers than microphones: three in the demo's room, heard by two."""

from functools import cache

import numpy as np
import pytest
from scipy import signal

from streambss import ArrayConfig, InputError, Separator
from streambss.demo import room
from streambss.demo.score import match, sdr
from tests.live.support import RATE, first_changes, separate, span, turns

PAIR = [0, 3]


@cache
def trio():
    dry = turns(16, (0, 0.3, 16), (1, 1.5, 16), (2, 3, 16))
    return dry, room.mix(dry)


@cache
def learnt():
    separator = Separator(2, RATE, speakers=3, utterances=True)
    return separate(trio()[1][:, PAIR], separator), separator.state()


def scores(dry, audio, start_s=0, end_s=None):
    """Each talker's stream and SDR."""
    return match(dry[:, span(start_s, end_s)], audio[:, span(start_s, end_s)], RATE)


def worst(dry, audio, start_s=0, end_s=None):
    return min(value for _, value in scores(dry, audio, start_s, end_s))


def test_three_at_once_get_a_stream_an_id_and_utterances_each():
    dry, result = trio()[0], learnt()[0]
    assert result.audio.shape == dry.shape
    assert result.told("joined", "speaker") == result.told("joined", "stream") == [0, 1, 2]
    assert set(result.told("speech_start", "speaker")) == {0, 1, 2}
    refined = np.zeros_like(dry)
    for utterance in result.utterances:
        assert utterance.speaker == utterance.stream
        refined[utterance.stream, utterance.sample :][: len(utterance.samples)] = utterance.samples
    for k in range(3):
        assert result.sdr(dry[k], k, 9) > 4
        assert sdr(dry[k], refined[k], RATE) > result.sdr(dry[k], k)


def test_turns_keep_their_streams_and_spare_streams_stay_silent():
    dry = turns(18, (0, 0.5, 4), (1, 4.5, 8), (0, 11, 14), (1, 14.5, 18))
    mix = room.mix(dry)[:, [0, 2, 4]]
    mix[span(8.7, 10.7)] = 0
    array = ArrayConfig(positions_m=room.POSITIONS_M[::2])
    result = separate(mix, speakers=5, array=array)
    assert result.told("joined", "azimuth_deg") == pytest.approx(room.AZIMUTHS_DEG[:2], abs=8)
    assert worst(dry, result.audio[:2], 11) > 10
    energy = np.square(result.audio[:, span(11.5, 14)]).sum(axis=1)
    assert energy[1:].sum() < 0.01 * energy[0]
    assert not result.audio[3:].any()


@pytest.mark.parametrize(
    ("rate", "asked_ms", "stated_ms"), [(16000, 16, 64), (48000, 8, 67), (8000, 200, 200)]
)
def test_changing_the_future_leaves_the_past_alone(rate, asked_ms, stated_ms):
    mix = signal.resample_poly(trio()[1][span(0, 3.3), PAIR], rate, RATE)
    options = {"speakers": 3, "latency_ms": asked_ms}
    assert Separator(2, rate, **options).latency_ms == stated_ms
    for moment, first in first_changes(mix, rate, **options):
        assert moment - stated_ms * rate / 1000 <= first < moment


def test_any_chunking_and_any_scale_give_the_same_result():
    mix = trio()[1][span(0, 4), PAIR]
    whole = separate(mix, speakers=3, chunk=len(mix)).audio
    np.testing.assert_allclose(separate(mix, speakers=3, chunk=101).audio, whole, atol=1e-5)
    quiet = separate(mix / 1024, speakers=3).audio
    np.testing.assert_allclose(1024 * quiet, whole, atol=1e-4)


def test_before_anyone_is_known_the_microphone_is_passed_on():
    noise = np.random.default_rng(0).standard_normal((RATE // 4, 2), np.float32)
    linear, masked = (separate(noise, speakers=n, dereverb=False).audio[0] for n in (2, 3))
    assert masked[1000:].any()
    np.testing.assert_allclose(masked[1000:], linear[1000:], atol=0.02)


def test_a_gap_keeps_the_talkers_and_splits_their_utterances():
    dry, mix = trio()
    separator = Separator(2, RATE, speakers=3, utterances=True)
    separator.restore(learnt()[1], unbroken=True)
    before = [separator.process(mix[span(5, 8), PAIR]), separator.skip(RATE)]
    after = separate(mix[span(9, 13), PAIR], separator)
    assert after.outputs[0].sample == 4 * RATE
    assert not after.told("joined") + after.told("left")
    assert worst(dry[:, span(9, 13)], after.audio) > 3
    utterances = [u for output in before + after.outputs for u in output.utterances]
    assert {u.sample >= 4 * RATE for u in utterances} == {False, True}
    assert all(u.sample >= 4 * RATE or u.sample + len(u.samples) <= 3 * RATE for u in utterances)


def test_a_pair_with_a_dead_channel_passes_the_other_on_until_it_is_back():
    dry, mix = trio()
    mix = mix[:, PAIR]
    mix[span(2, 6), 0] = 0
    separator = Separator(2, RATE, speakers=3)
    separator.restore(learnt()[1], unbroken=True)
    result = separate(mix, separator)
    assert result.told("left", "reason") == ["one_microphone"] * 3
    assert result.told("joined", "speaker") == [0, 1, 2] * 2
    assert result.sdr(mix[:, 1], 0, 4, 6) > 6
    assert [stream for stream, value in scores(dry, result.audio, 12) if value > 2] == [0, 1, 2]


def test_a_third_microphone_may_come_late():
    dry, mix = trio()
    mix = mix[:, [*PAIR, 1]]
    mix[span(0, 7), 2] = 0
    result = separate(mix, speakers=4)
    assert result.told("joined", "speaker") == [0, 1, 2]
    assert result.told("channel_ok") and not result.told("moved")
    assert worst(dry, result.audio, 12) > 5


def test_a_loudspeaker_gets_no_stream():
    dry = trio()[0][::-1][:, span(0, 14)] * np.float32([[1], [1], [2]])
    mix = np.column_stack([room.mix(dry)[:, PAIR], dry[2]])
    result = separate(mix, speakers=3, array=ArrayConfig(playback_channels=[2]))
    assert len(result.told("joined")) == 2
    assert worst(dry[:2], result.audio, 9) > 5


def test_a_state_gives_ids_and_separation_from_the_first_word():
    dry, mix = trio()
    separator = Separator(2, RATE, speakers=3)
    separator.restore(learnt()[1], unbroken=True)
    result = separate(mix[span(6, 8), PAIR], separator)
    assert [event.sample for event in result.events if event.type == "joined"] == [0, 0, 0]
    assert all(result.sdr(dry[k, span(6, 8)], k) > 1 for k in range(3))


def test_a_state_is_only_for_its_own_mode():
    saved = learnt()[1]
    with pytest.raises(InputError, match=r"another set-up: .* by masks"):
        Separator(2, RATE).restore(saved)
    with pytest.raises(InputError, match="another set-up"):
        Separator(2, RATE, speakers=3).restore(Separator(2, RATE).state())
    with pytest.raises(InputError, match="damaged"):
        Separator(2, RATE, speakers=3).restore(saved[:-200])


def test_after_a_restart_of_the_learner_everyone_keeps_their_id():
    separator = Separator(2, RATE, speakers=3)
    separator.restore(learnt()[1], unbroken=True)
    separator.restart_learner()
    result = separate(trio()[1][span(0, 3), PAIR], separator)
    assert result.told("left", "reason") == ["restart"] * 3
    assert result.told("joined", "speaker") == [0, 1, 2] * 2
