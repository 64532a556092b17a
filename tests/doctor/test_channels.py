import numpy as np
import pytest
from scipy.signal import resample_poly

from streambss.demo import room
from streambss.doctor.channels import examine
from tests.doctor import arrays
from tests.doctor.arrays import LENGTH, RATE, beam, delayed, levelled, recorded, suppressed, talk


def findings(signals, rate=RATE):
    channels, _ = examine(signals, rate)
    return {n: channel.kind for n, channel in enumerate(channels) if channel.kind != "microphone"}


def hiss(level, channels=1):
    return np.random.default_rng(1).normal(0, level, (channels, LENGTH))


@pytest.mark.parametrize("talkers", [1, 3])
@pytest.mark.parametrize("count", [2, 3, 6])
def test_unequal_microphones_are_only_microphones(talkers, count):
    microphones = talk(talkers)[:count] * np.array([[1, 0.5, -1.5, 1, 0.8, 1]]).T[:count]
    microphones[1] += hiss(0.1 * microphones[1].std())[0] + 0.05  # a noisy one, with an offset
    signals = recorded(microphones)
    channels, voiced = examine(signals, RATE)
    assert voiced and {channel.kind for channel in channels} == {"microphone"}
    assert channels[0].level_db == pytest.approx(20 * np.log10(signals[0].std()), abs=0.1)


def test_microphones_spread_over_a_table_are_only_microphones():
    assert findings(recorded(*map(delayed, talk(2), [0, 1.5, 3, 4, 5.5, 7]))) == {}


@pytest.mark.parametrize(
    "process",
    [
        pytest.param(lambda x: delayed(x, 4), id="beamformer"),
        pytest.param(suppressed, id="noise suppression"),
        pytest.param(levelled, id="gain control"),
        pytest.param(lambda x: delayed(levelled(suppressed(x)), 58), id="all"),
    ],
)
def test_a_processed_channel(process):
    microphones = talk()[:4]
    assert findings(recorded(process(beam(microphones)), microphones)) == {0: "processed"}


def test_two_loud_processed_channels_beside_faint_microphones():
    microphones = talk(2)[:4]
    voice = delayed(levelled(beam(microphones)), 30)
    signals = recorded(voice, suppressed(voice), microphones / 40)
    assert findings(signals) == {0: "processed", 1: "processed"}


@pytest.mark.parametrize("programme", [arrays.music, lambda: room.speech(3)[2, :LENGTH]])
@pytest.mark.parametrize(("latency_ms", "gain"), [(0, 1), (20, 3), (180, 0.3), (0, 0)])
def test_a_loopback(programme, latency_ms, gain):
    played = programme()
    microphones = arrays.with_echo(talk()[:4], played, latency_ms, gain)
    assert findings(recorded(microphones, played)) == {4: "loopback"}


def test_a_mono_loopback_on_two_channels():
    played = arrays.music()
    signals = recorded(arrays.with_echo(talk(), played, 3), played, played)
    assert findings(signals) == {6: "loopback", 7: "duplicate"}


@pytest.mark.parametrize("rate", [8000, 16000, 44100])
def test_a_whole_usb_array(rate):
    signals = resample_poly(arrays.respeaker(), rate, RATE, axis=1)
    assert findings(signals, rate) == {0: "processed", 5: "loopback"}


def test_faults_are_not_taken_for_roles():
    microphones = talk(2)
    microphones[1] = np.clip(microphones[1], -0.03, 0.03)
    signals = recorded(microphones, microphones[2], np.zeros(LENGTH), hiss(0.003))
    signals[4, 1000] = np.nan
    expected = {1: "clipping", 4: "non-finite", 6: "duplicate", 7: "silent", 8: "silent"}
    assert findings(signals) == expected


def test_hiss_on_half_the_array():
    microphones = talk(2)
    microphones[::2] += hiss(3 * microphones.std(), 3)
    assert findings(recorded(microphones / 4)) == dict.fromkeys([0, 2, 4], "noisy")


def test_a_quiet_room_is_said_to_be_one():
    channels, voiced = examine(recorded(hiss(0.001, 4)), RATE)
    assert not voiced and {channel.kind for channel in channels} == {"microphone"}
    assert findings(np.full((3, RATE), 0.01, np.float32)) == dict.fromkeys(range(3), "silent")
