import numpy as np
import pytest
from scipy import signal

from streambss import ArrayConfig, separate
from streambss.demo import room
from tests.batch.support import RATE, heard, overlapping, worst_sdr


@pytest.mark.parametrize(("talkers", "seconds", "least_db"), [(1, 10, 20), (2, 4, 12), (3, 14, 15)])
def test_talkers_are_counted_and_separated(talkers, seconds, least_db):
    dry, mix = overlapping(talkers, seconds)
    found = separate(mix, RATE)
    assert len(found.speakers) == len(found.audio) == talkers
    assert worst_sdr(dry, found.audio) > least_db


@pytest.mark.parametrize("seconds", [6, 10])
def test_a_large_array_separates_as_well(seconds):
    speech = room.speech()[:, : seconds * room.RATE]
    (dry, left), (_, right) = heard(speech), heard(speech, [2, 3])
    right += np.random.default_rng(1).normal(0, right.std() / 50, right.shape)
    found = separate(np.hstack([left, right]), RATE)
    assert len(found.speakers) == 2
    assert worst_sdr(dry, found.audio) > 20


def test_a_fan_is_no_talker():
    dry, mix = overlapping()
    hum = signal.lfilter([1], [1, -0.9], np.random.default_rng(1).standard_normal(2 * len(mix)))
    fan = heard(hum[None], [3])[1]
    found = separate(mix + fan * mix.std() / fan.std() / 2, RATE)
    assert len(found.speakers) == 2
    assert worst_sdr(dry, found.audio) > 10
    assert separate(fan, RATE).speakers == []


def test_what_a_loudspeaker_plays_is_cancelled():
    dry, mix = overlapping()
    played, echo = heard(3 * room.speech(3)[2:, : 2 * len(mix)], [2])
    array = ArrayConfig(playback_channels=[0])
    found = separate(np.hstack([played.T, mix + echo]), RATE, array=array)
    assert len(found.speakers) == 2
    assert worst_sdr(dry, found.audio) > 12


def test_faulty_channels_and_any_gain():
    dry, mix = overlapping()
    clean = separate(mix, RATE).audio
    for gain in 1e-7, 32768:
        scaled = separate(gain * mix, RATE).audio / gain
        assert np.linalg.norm(scaled - clean) < 0.02 * np.linalg.norm(clean)
    assert clean.std() == pytest.approx(mix.std() / np.sqrt(2), rel=0.35)
    faulty = np.hstack([np.zeros_like(mix[:, :1]), mix + 0.5, mix[:, 2:3]])
    faulty[::1000, 5] = np.nan
    streams = separate(faulty, RATE).audio
    assert len(streams) == 2
    assert worst_sdr(dry, streams) > 14
