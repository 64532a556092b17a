"""Whatever the channels do, the output is finite and soon as good as the healthy ones allow."""

from functools import cache

import numpy as np
import pytest

from streambss import ArrayConfig, Separator
from streambss.demo import room
from tests.live.support import RATE, Result, separate, span, turns


@cache
def scene():
    dry = turns(30, (0, 0.3, 30), (1, 1.5, 30))
    return dry, room.mix(dry)


def quality(result, start_s=22):
    assert np.isfinite(result.audio).all()
    return np.mean([result.sdr(track, k, start_s) for k, track in enumerate(scene()[0])])


@cache
def unspoilt(without):
    microphones = [m for m in range(6) if m != without]
    return separate(scene()[1], array=ArrayConfig(microphone_channels=microphones))


def healthy(without=None, start_s=22):
    return quality(unspoilt(without), start_s)


@pytest.mark.parametrize(
    ("channel", "start_s", "fault", "spoil"),
    [
        (0, 12, "silent", lambda x: 0),
        (0, 0, "silent", lambda x: 0),
        (4, 12, "duplicate", lambda x: x[:, 1]),
        (0, 12, "clipping", lambda x: (20 * x[:, 0]).clip(-3 * x.std(), 3 * x.std())),
        (2, 12, "non-finite", lambda x: np.where(x[:, 2] > 0, np.inf, np.nan)),
    ],
)
def test_a_faulty_channel_is_reported_and_done_without(channel, start_s, fault, spoil):
    mix = scene()[1].copy()
    mix[span(start_s), channel] = spoil(mix[span(start_s)])
    result = separate(mix)
    assert [e.details for e in result.told("channel_fault")] == [
        {"channel": channel, "fault": fault}
    ]
    assert result.told("joined", "speaker") == [0, 1]
    assert quality(result) > healthy(without=channel) - 1.5


def test_the_reference_dying_costs_young_talkers_only_the_time_to_notice():
    dry, mix = scene()
    mix = mix[span(0, 10)].copy()
    mix[span(6), 0] = 0
    result = separate(mix)
    assert min(result.sdr(dry[k], k, 7, 10) for k in (0, 1)) > 12


def test_a_channel_that_comes_back_is_welcomed():
    mix = scene()[1].copy()
    mix[span(6, 10), 0] = 0
    result = separate(mix)
    assert result.told("channel_ok", "channel") == [0]
    assert quality(result) > healthy() - 1.5


def test_faults_on_every_microphone_in_turn_lose_nothing():
    mix = scene()[1].copy()
    mix[8 * RATE, :3] = mix[int(14.5 * RATE), 3:] = np.nan
    result = separate(mix)
    assert result.told("channel_ok", "channel") == list(range(6))
    assert result.told("joined", "speaker") == [0, 1]
    assert quality(result, 24.5) > healthy(start_s=24.5) - 1.5


@pytest.mark.parametrize(
    "spoil",
    [
        lambda x, later: x * 1e-6,
        lambda x, later: x * 2**31,
        lambda x, later: x + np.arange(6),
        lambda x, later: x * np.where(later, 100, 1),
        lambda x, later: x * np.where(later, 0.01, 1),
        lambda x, later: np.where(later & ~np.roll(later, 800), np.nan, x),
        lambda x, later: np.where(later & ~np.roll(later, 1), 100 * x.std(), x),
        lambda x, later: np.where(later & ~np.roll(later, 2) & (np.arange(6) == 2), 1e6, x),
    ],
    ids=["faint", "huge", "offset", "turned up", "turned down", "nan burst", "click", "spike"],
)
def test_levels_and_glitches_do_no_lasting_harm(spoil):
    mix = scene()[1]
    result = separate(spoil(mix, (np.arange(len(mix)) > 12 * RATE)[:, None]))
    assert result.told("joined", "speaker") == [0, 1]
    assert quality(result) > healthy() - 1.5


def test_long_digital_silence_leaves_no_trace():
    mix, separator = scene()[1], Separator(6, RATE)
    outputs = [separator.process(mix[span(0, 22)])]
    for _ in range(4):
        silence = separator.process(np.zeros((48 * RATE, 6))).audio
        assert not silence[:, RATE:].any()
    result = Result([*outputs, separator.process(mix[span(22)]), separator.flush()])
    assert quality(result, 22.5) > quality(separate(mix), 22.5) - 1.5


def test_channels_that_rotate_on_reopening_are_put_back():
    mix, separator = scene()[1], Separator(6, RATE)
    outputs = [separator.process(mix[span(0, 20)]), separator.skip(0)]
    result = Result(
        [*outputs, separator.process(np.roll(mix[span(20)], 2, axis=1)), separator.flush()]
    )
    assert result.told("channels_rotated", "by") == [2]
    assert result.told("joined", "speaker") == [0, 1]
    assert quality(result) > healthy() - 1.5


@pytest.mark.parametrize(
    ("microphones", "dead"), [([0, 1, 3, 4], []), (range(6), [1])], ids=["few", "one dead"]
)
def test_a_rotation_is_found_with_fewer_microphones(microphones, dead):
    mix, separator = scene()[1][:, microphones], Separator(len(microphones), RATE)
    mix[span(9), dead] = 0
    outputs = [separator.process(mix[span(0, 12)]), separator.skip(0)]
    result = Result([*outputs, separator.process(np.roll(mix[span(12, 16)], 1, axis=1))])
    assert result.told("channels_rotated", "by") == [1]
    assert result.told("joined", "speaker") == [0, 1]


def test_a_gap_in_mid_sentence_leaves_no_stream_open_and_holds_up_no_faint_newcomer():
    mix, separator = scene()[1], Separator(6, RATE)
    separator.process(mix[span(0, 10)])
    separator.skip(0)
    dry = turns(20, (2, 4, 20))
    result = separate(room.mix(dry, snr_db=0), separator)
    assert not result.audio[:, span(3, 3.9)].any()
    assert result.told("joined", "speaker") == [2]


def test_a_channel_that_was_quiet_cannot_make_a_stream_blare():
    dry = turns(12, (0, 0.3, 7), (1, 7.5, 12))
    hiss = np.random.default_rng(0).standard_normal(dry.T.shape) * 0.002 * dry.std()
    assert np.abs(separate(dry.T + hiss).audio).max() < 1.6 * np.abs(dry).max()


def test_one_microphone_left_still_gives_sound():
    mix = scene()[1][span(0, 12)].copy()
    mix[span(6), :5] = 0
    audio = separate(mix).audio[:, span(9)]
    assert 0.2 < audio.sum(axis=0).std() / mix[span(9), 5].std() < 2


def test_a_restarted_learner_starts_afresh_and_everyone_keeps_their_id():
    (dry, mix), separator = scene(), Separator(6, RATE)
    outputs = [separator.process(mix[span(0, 8)])]
    separator.restart_learner()
    result = Result([*outputs, separator.process(mix[span(8)]), separator.flush()])
    assert result.told("left", "reason") == ["restart"] * 2
    assert result.told("joined", "speaker") == result.told("joined", "stream") == [0, 1] * 2
    assert min(result.best(track, 22) for track in dry) > 17
