"""`auto` with more talkers than microphones."""

import numpy as np
import pytest
from scipy import fft

from streambss import separate
from streambss.demo import room
from tests.batch.support import worst_sdr

RATE = room.RATE


def heard(talkers, mics):
    dry = room.speech(talkers)[:, 10 * RATE : 24 * RATE]
    return dry, room.mix(dry)[:, mics]


@pytest.mark.parametrize("speakers", [None, 3, 6])
def test_a_pair_parts_three_whether_or_not_it_is_told(speakers):
    dry, mix = heard(3, [0, 3])
    streams = separate(mix, RATE, speakers=speakers).audio
    assert len(streams) == 3
    assert worst_sdr(dry, streams, RATE) > 7


def test_a_lone_talker_is_not_split():
    dry, mix = heard(1, [0, 3])
    streams = separate(mix, RATE, speakers=4).audio
    assert len(streams) == 1
    assert worst_sdr(dry, streams, RATE) > 12


@pytest.mark.parametrize("length", [1, 300, RATE])
def test_silence_and_a_dead_channel_do_no_harm(length):
    mix = heard(3, [0, 3])[1][:length]
    for gains in (0, 0), (1, 0), (1, 1):
        streams = separate(mix * np.float32(gains), RATE, speakers=3).audio
        assert np.isfinite(streams).all()


@pytest.mark.parametrize(
    ("delays", "gains"),
    [([5.5, 0.25, 2.5], [1, 1, 1]), ([0, 0, 0], [0.3, 1, 3])],
    ids=["by delay", "by level"],
)
def test_a_pair_with_no_room_parts_three(delays, gains):
    dry = room.speech(3)[:, 12 * RATE : 22 * RATE]
    turns = np.exp(-2j * np.pi * np.outer(delays, fft.rfftfreq(dry.shape[1])))
    pans = np.stack([np.ones(3), gains]) / np.hypot(1, gains)
    mix = np.stack([pans[0] @ dry, pans[1] @ fft.irfft(fft.rfft(dry) * turns)], axis=1)
    mix += 0.01 * mix.std() * np.random.default_rng(0).standard_normal(mix.shape)
    found = separate(mix, RATE)
    assert len(found.speakers) == 3
    assert worst_sdr(dry, found.audio, RATE) > 7
