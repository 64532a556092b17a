"""Microphones that are no compact array: a call, headsets, lapels, a table, panned stereo."""

import numpy as np
import pytest
from scipy import signal

from streambss.demo import room
from streambss.demo.score import project
from tests.live.support import RATE, separate, span, turns

TURNS = (0, 0.5, 4), (1, 4.5, 8), (0, 8.5, 12), (1, 11.5, 16)
AT_ONCE = (0, 0.5, 16), (1, 2, 16)
ROUND = (0, 0.5, 4), (1, 4.5, 8), (2, 8.5, 12), (0, 12, 16), (1, 15, 19), (2, 18, 22)
# The level and the delay in ms at the others' microphones, and the level of the room's sound.
KINDS = {
    "call": (0, 0, 0),
    "headsets": (0.045, 0, 0),
    "lapels": (0.16, 3.5, 0.16),
    "table": (0.3, 2, 0.3),
    "panned": (0.45, 0, 0),
}


def heard(dry, kind):
    """(samples, microphones), where talker k is at microphone k."""
    bleed, delay_ms, reverberant = KINDS[kind]
    mics, mix = len(dry), 0
    for k, track in enumerate(dry):
        taps = reverberant * room.response(k)[:, ::2][:, :mics]
        taps[:150] = 0
        for m in range(mics):
            delay = round(delay_ms * (1 + 0.3 * ((m - k) % mics - 1)) * RATE / 1000)
            taps[delay * (m != k), m] += 1 if m == k else bleed
        mix += signal.oaconvolve(track[:, None], taps, axes=0)[: len(track)]
    return np.float32(mix + 2e-3 * mix.std() * np.random.default_rng(0).standard_normal(mix.shape))


def assert_whole(dry, mix, result, microphones):
    """Past 25 dB, nobody hears a difference."""
    assert result.told("joined", "speaker") == result.told("joined", "stream") == [*range(len(dry))]
    assert not result.told("left")
    for k, microphone in enumerate(microphones):
        levels, sdrs = project(dry[k], np.stack([result.audio[k], mix[:, microphone]]), RATE)
        assert 10 * np.log10(levels[0] / levels[1]) == pytest.approx(0, abs=1)
        assert sdrs[0] > min(sdrs[1], 25)


@pytest.mark.parametrize("plan", [TURNS, AT_ONCE], ids=["in turn", "at once"])
@pytest.mark.parametrize("kind", KINDS)
def test_each_talker_is_whole_as_their_own_microphone_hears_them(kind, plan):
    dry = turns(16, *plan)
    mix = heard(dry, kind)
    assert_whole(dry, mix, separate(mix), [0, 1])


@pytest.mark.parametrize("kind", ["call", "headsets", "table"])
def test_three_talkers_in_any_order_of_microphones(kind):
    dry = turns(22, *ROUND)
    mix = heard(dry, kind)[:, [1, 2, 0]]
    assert_whole(dry, mix, separate(mix), [2, 0, 1])


@pytest.mark.parametrize("kind", ["call", "lapels"])
def test_masks_also_take_each_talkers_own_microphone(kind):
    dry = turns(16, *TURNS)
    mix = heard(dry, kind)[:, ::-1]
    assert_whole(dry, mix, separate(mix, speakers=3), [1, 0])


def test_the_first_words_at_any_microphone_are_on_their_talkers_stream_alone():
    dry = turns(16, *TURNS)
    result = separate(heard(dry, "call")[:, ::-1])
    for talker, start_s, _ in TURNS[:2]:
        first = span(start_s, start_s + 0.5)
        assert result.sdr(dry[talker], talker, start_s, start_s + 0.5) > 20
        assert result.audio[talker, first].std() == pytest.approx(dry[talker, first].std(), rel=0.1)
        assert result.audio[1 - talker, first].std() < 0.03 * dry[talker, first].std()


def test_a_hissing_microphone_is_not_taken_for_the_best():
    dry = turns(3, (0, 0.5, 3))
    mix = room.mix(dry)
    mix[:, 3] += 3 * mix.std() * np.random.default_rng(1).standard_normal(len(mix))
    assert np.abs(separate(mix).audio[:, span(0.05, 0.45)]).max() < 0.5 * mix[:, 0].std()


def test_a_call_whose_idle_side_is_digital_silence():
    dry = turns(16, *TURNS)
    noise = 1e-4 * np.random.default_rng(0).standard_normal(dry.shape, np.float32)
    mix = (dry + noise * (np.arange(dry.shape[1]) > [[0], [4.4 * RATE]])).T
    assert_whole(dry, mix, separate(mix), [0, 1])
