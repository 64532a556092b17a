import numpy as np
import pytest
from scipy import fft

from streambss.demo import room
from streambss.models import bearings
from streambss.models.direction import Geometry
from streambss.models.gcc_phat import Gcc, pairs, phases

RATE = room.RATE


def placed(delays, gains):
    """Three who talk at once, with each one's delay and gain at each microphone, and no room."""
    dry = room.speech(3)[:, 12 * RATE : 22 * RATE]
    turns = np.exp(-2j * np.pi * np.multiply.outer(delays, fft.rfftfreq(dry.shape[1])))
    mix = fft.irfft((fft.rfft(dry)[:, None] * turns * np.array(gains)[..., None]).sum(axis=0))
    noise = np.random.default_rng(0).standard_normal(mix.shape)
    return (mix + 0.01 * mix.std() * noise).astype(np.float32)


@pytest.mark.parametrize(
    "delays", [[[0, -30.5], [0, 0.25], [0, 2.5]], [[0, 2, -1], [0, 2, 1.5], [0, -1, -1]]]
)
def test_delays_are_recovered(delays):
    found = bearings.find(placed(delays, np.ones_like(delays)), RATE, 8)
    assert len(found) == 3
    assert np.abs(found[:, None, 0] - delays).max(axis=2).min(axis=0).max() < 0.2


def test_a_coincident_pair_tells_talkers_apart_by_level():
    found = bearings.find(placed(np.zeros((3, 2)), [[1, 0.3], [1, 1], [0.3, 1]]), RATE, 8)
    assert np.sort(found[:, 1, 1]) * bearings.LEVEL_DB == pytest.approx([-10.5, 0, 10.5], abs=1.5)
    assert sorted(map(bearings.nearest, found)) == [0, 0, 1]


@pytest.mark.parametrize("talkers", [1, 2, 3])
def test_a_room_adds_no_talkers_and_keeps_their_directions(talkers):
    mics = [0, 2, 4]
    mix = room.mix(room.speech(talkers))[:, mics].T
    shapes = bearings.direct_shapes(bearings.find(mix, RATE, 8), 65)
    gcc = Gcc(np.linspace(0, np.pi * RATE / 1000, 65, dtype=np.float32), 1, 1 / 512)
    geometry = Geometry(np.array(room.POSITIONS_M)[mics])
    found = sorted(geometry.direction(ms)[0] for ms in gcc.delays(phases(pairs(shapes))))
    assert found == pytest.approx(sorted(room.AZIMUTHS_DEG[:talkers]), abs=6)


def test_a_few_stray_sounds_are_no_talker_if_one_more_is_unlikely():
    mix = placed([[0, -5], [0, 0], [0, 5]], np.ones((3, 2)))
    click = np.random.default_rng(1).standard_normal(600, np.float32) * 30 * mix.std()
    for start in RATE, 5 * RATE:
        mix[0, start:][:600] += click
        mix[1, start + 12 :][:600] += click
    assert [len(bearings.find(mix, RATE, 8, likely)) for likely in (None, 3, 1)] == [4, 3, 3]


@pytest.mark.parametrize("length", [0, 100, 5 * RATE])
def test_nobody_is_found_in_silence_or_steady_noise(length):
    noise = np.random.default_rng(0).standard_normal(length, np.float32)
    for signals in np.zeros((2, length), np.float32), np.stack([noise, np.roll(noise, 3)]):
        assert not len(bearings.find(signals, RATE, 8))


def test_distance_goes_by_the_differences_between_known_microphones():
    bearing = np.array([[[0, 1, np.nan], [0, 0, np.nan]]], np.float32)
    others = np.array([[[5, 6, 0], [2, 2, 2]], [[0, 2, 0], [0, 0, 0]]], np.float32)
    blur = bearings.BLUR + bearings.SPREAD
    assert bearings.distances(bearing, others)[0] == pytest.approx([0, 1 / blur])
