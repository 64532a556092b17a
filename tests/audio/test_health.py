import numpy as np
import pytest
from scipy import signal

from streambss.audio.health import Cleaner, Health
from streambss.demo import room
from tests.live.support import turns

SPELL = 3072


@pytest.fixture(scope="module")
def clean():
    return room.mix(room.speech()).T[:, : 60 * SPELL]


def judged(signals, health=None):
    health = health or Health(len(signals), list(range(len(signals))))
    for spell in np.split(signals.astype(np.float32), signals.shape[1] // SPELL, axis=1):
        health.judge(spell)
    return health


def ever_found(signals, spell=SPELL):
    """Every fault that stood at any time, and the last state."""
    health, found = Health(len(signals), list(range(len(signals)))), set()
    for start in range(0, signals.shape[1] - spell + 1, spell):
        health.judge(signals[:, start : start + spell].astype(np.float32))
        found |= health.faults.items()
    return found, health


def in_turn(gains, floor=1e-4):
    """Dry voices take two turns each, on channels with these (channels, talkers) gains."""
    talkers = len(gains[0])
    dry = turns(8 * talkers, *[(n % talkers, 4 * n, 4 * n + 4) for n in range(2 * talkers)])
    return gains @ dry + np.random.default_rng(0).normal(0, floor, (len(gains), dry.shape[1]))


def hiss(x):
    return np.random.default_rng(0).standard_normal(x.shape[1]) * 0.1 * x.std()


def static(x):
    rng, length = np.random.default_rng(0), x.shape[1]
    return rng.standard_normal(length) * (rng.random(length) < 0.003) * 30 * x.std()


FAULTS = [
    ("silent", lambda x: 0),
    ("silent", lambda x: 0.3),
    ("silent", hiss),
    ("noisy", lambda x: 10 * hiss(x)),
    ("noisy", lambda x: x[3] + 30 * hiss(x)),
    ("noisy", lambda x: x[3] + static(x)),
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


@pytest.mark.parametrize(("count", "hissing"), [(6, [0, 2, 4]), (6, [1, 2, 3, 5]), (2, [0])])
def test_hiss_on_half_the_array_or_more_is_left_out(clean, count, hissing):
    signals = clean[:count].copy()
    signals[hissing] += np.random.default_rng(0).normal(0, 3 * clean.std(), signals[hissing].shape)
    found, health = ever_found(signals)
    assert found == {(channel, "noisy") for channel in hissing}
    assert health.usable == [channel for channel in range(count) if channel not in hissing]


@pytest.mark.parametrize("rate", [8000, 48000])
def test_faults_are_found_at_other_rates(clean, rate):
    signals = signal.resample_poly(clean, rate, room.RATE, axis=1)
    noise = np.random.default_rng(0).normal(0, clean.std(), signals.shape)
    signals = signals * np.c_[[1, 0, 1, 1, 1, 1]] + noise * np.c_[[0.03, 0.03, 0.03, 2, 0.03, 0.03]]
    assert ever_found(signals, SPELL * rate // room.RATE)[0] == {(1, "silent"), (3, "noisy")}


def test_a_microphone_that_falls_to_its_noise_floor_is_silent(clean):
    signals = clean.copy()
    signals[2, 40 * SPELL :] = 0.01 * hiss(clean)[40 * SPELL :]
    assert ever_found(signals[:, : 45 * SPELL])[0] == {(2, "silent")}


def test_wind_on_one_microphone_does_not_make_the_others_faulty(clean):
    rng = np.random.default_rng(0)
    pause = rng.normal(0, 0.03 * clean.std(), (6, 20 * SPELL))
    gusts = signal.lfilter([1], [1, -0.99], rng.normal(0, clean.std(), pause.shape[1]))
    pause[2] += gusts * np.sin(np.arange(len(gusts)) / 500) ** 2
    assert not ever_found(np.hstack([clean, pause]))[0]


@pytest.mark.parametrize("count", [2, 3])
@pytest.mark.parametrize("bleed", [0, 0.045, 0.3], ids=["call", "headsets", "lapels"])
def test_a_channel_that_is_quiet_while_another_person_speaks_is_sound(count, bleed):
    assert not ever_found(in_turn(np.where(np.eye(count), 1, bleed)))[0]


def test_a_listener_is_sound_while_two_others_talk_at_once():
    floor = np.random.default_rng(0).normal(0, 1e-4, (3, room.speech().shape[1]))
    assert not ever_found(np.vstack([room.speech(), 0 * floor[0]]) + floor)[0]


@pytest.mark.parametrize("count", [2, 3])
def test_a_digitally_silent_side_of_a_call_is_back_for_good_at_its_first_word(count):
    signals = in_turn(np.eye(count), floor=0)
    first_word = np.flatnonzero(signals[-1])[0] // SPELL * SPELL + 2 * SPELL
    health = judged(signals[:, :first_word])
    for start in range(first_word, signals.shape[1] - SPELL, SPELL):
        assert not judged(signals[:, start : start + SPELL], health).faults
    assert health.independent == list(range(count))


@pytest.mark.parametrize("gains", [[[0.9, 0.3], [0.3, 0.9]], [[0.9, 0.7], [0.3, 0.7]]])
def test_panned_stereo_is_no_duplicate(gains):
    assert not ever_found(in_turn(np.array(gains), floor=0))[0]


def test_stereo_that_starts_in_the_centre_is_a_duplicate_only_until_it_differs():
    assert judged(in_turn(np.array([[0.7, 0.9], [0.7, 0.3]]), 0)[:, : 55 * SPELL]).faults == {}
    assert ever_found(in_turn(np.full((2, 2), 0.7), 0))[1].faults == {1: "duplicate"}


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
