import numpy as np
import pytest
from scipy import ndimage, signal

from streambss import ArrayConfig, separate
from streambss.batch.offline.stillness import steady_shares
from streambss.demo import room
from tests.batch.support import RATE, heard, overlapping, worst_sdr
from tests.live.support import turns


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


def test_turns_are_true_and_an_early_remark_is_theirs_who_later_speaks_from_there():
    dry = turns(26, (0, 0.5, 8), (2, 9, 14), (0, 14.5, 19), (1, 20, 26))
    dry[1, 3 * room.RATE :][:6000] = dry[1, np.flatnonzero(dry[1])[0] :][:6000]
    found = separate(room.mix(dry), room.RATE)
    assert [speaker.speaker_ids for speaker in found.speakers] == [[0], [1], [2]]
    for talker, speaker in zip(dry, found.speakers, strict=True):
        spoken = ndimage.maximum_filter1d(talker != 0, room.RATE // 2)
        said = np.zeros_like(spoken)
        for start_s, end_s in speaker.turns:
            said[int(start_s * room.RATE) : int(end_s * room.RATE)] = True
        assert np.square(talker[said]).sum() > 0.999 * np.square(talker).sum()
        assert np.sum(said & ~spoken) < 0.2 * spoken.sum()


def test_the_steady_filter_counts_for_less_once_a_head_moves():
    speech = room.speech(1)[:, : 20 * room.RATE]
    here, there = room.mix(speech).T, room.mix(speech, [1]).T
    turned = np.linspace(0, 1, here.shape[1], dtype=np.float32)
    moving = here + turned * (there - here)
    assert steady_shares(here, speech, room.RATE) > 0.6
    assert steady_shares(moving, speech, room.RATE) < 0.25
