import numpy as np
import pytest
from scipy import signal

from streambss.audio.health import Cleaner, Health
from streambss.demo import room

SPELL = 3072


@pytest.fixture(scope="module")
def clean():
    return room.mix(room.speech()).T[:, : 60 * SPELL]


def judged(signals, health=None):
    health = health or Health(len(signals), list(range(len(signals))))
    for spell in np.split(signals.astype(np.float32), signals.shape[1] // SPELL, axis=1):
        health.judge(spell)
    return health


def hiss(x):
    return np.random.default_rng(0).standard_normal(x.shape[1]) * 0.1 * x.std()


FAULTS = [
    ("silent", lambda x: 0),
    ("silent", lambda x: 0.3),
    ("silent", hiss),
    ("duplicate", lambda x: -0.5 * x[1]),
    ("clipping", lambda x: x[3].clip(-x.std(), x.std())),
    ("non-finite", lambda x: np.where(np.arange(x.shape[1]) % 999, x[3], np.nan)),
    ("non-finite", lambda x: np.inf),
]


@pytest.mark.parametrize(("fault", "spoil"), FAULTS)
def test_a_fault_is_named_and_later_forgiven(clean, fault, spoil):
    spoilt = clean.copy()
    spoilt[3] = spoil(clean)
    health = judged(spoilt)
    assert health.faults == {3: fault}
    assert health.usable == [0, 1, 2, 4, 5]
    assert judged(clean, health).faults == {}


@pytest.mark.parametrize("gain", [0, 1e-4, 3e-3, 0.5])
def test_a_sound_array_has_no_faults_at_any_level_in_16_bits(clean, gain):
    assert judged(np.round(clean / np.abs(clean).max() * gain * 32768) / 32768).faults == {}


def test_a_microphone_a_quarter_wave_from_the_others_is_sound(clean):
    near, far = clean[0] + hiss(clean), signal.hilbert(clean[0]).imag
    assert judged(np.stack([clean[0], near, far])).faults == {}


def test_when_all_clip_all_are_reported_and_kept(clean):
    health = judged(clean.clip(-clean.std(), clean.std()))
    assert set(health.faults.values()) == {"clipping"}
    assert health.usable == list(range(6))


def test_cleaning_removes_dc_at_once_and_all_that_is_not_a_number():
    tone = np.sin(np.arange(4000, dtype=np.float32))[None]
    spoilt = tone + 100
    spoilt[0, [1000, 2000, 3000]] = np.nan, -np.inf, 1e30
    out, expected = Cleaner([0], 16000).process(spoilt.T), tone.copy()
    expected[0, [1000, 2000, 3000]] = 0
    np.testing.assert_allclose(out, expected, atol=0.03)


def test_cleaning_drops_a_spike_but_follows_a_change_of_gain():
    tone = np.sin(np.arange(4000, dtype=np.float32))
    spoilt = tone * np.where(np.arange(4000) < 3000, 1, 1e5).astype(np.float32)
    spoilt[1000:1002] = 1e6
    out = Cleaner([0], 16000).process(spoilt[:, None])[0]
    assert not out[1000:1002].any()
    np.testing.assert_allclose(out[1002:3000], tone[1002:3000], atol=0.03)
    np.testing.assert_allclose(out[3010:] / 1e5, tone[3010:], atol=0.03)


@pytest.mark.parametrize(("copy", "original"), [(0, 5), (1, 4), (3, 2)])
def test_of_two_like_channels_the_one_that_changed_is_blamed(clean, copy, original):
    signals = clean.copy()
    signals[copy, 50 * SPELL :] = signals[original, 50 * SPELL :]
    assert judged(signals).faults == {copy: "duplicate"}
