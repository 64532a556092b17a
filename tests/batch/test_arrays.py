import numpy as np
import pytest

from streambss import ArrayConfig, InputError, separate
from streambss.demo import room
from tests.batch.support import RATE, halved, overlapping

METHODS = "auto", "smm", "iva", "smm-iva"


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("rate", "samples"),
    [
        (8000, np.zeros((0, 2))),
        (44100, np.ones((1, 3))),
        (96000, np.random.default_rng(0).standard_normal((1001, 9))),
        (16000, np.zeros((5000, 2))),
        (8000, np.full((5000, 2), np.nan)),
        (11025, halved(room.speech(1).T[:40000], 0).repeat(2, axis=1)),
        (8000, np.eye(8000, 3, -2)),
    ],
    ids=["empty", "a sample", "noise", "silence", "nan", "twins", "clicks"],
)
def test_anything_gives_finite_audio_of_its_length(method, rate, samples):
    for speakers in None, 2:
        audio = separate(samples, rate, method=method, speakers=speakers).audio
        assert audio.shape[1] == len(samples)
        assert np.isfinite(audio).all()
        assert np.abs(audio).max(initial=0) <= 10 * np.abs(np.nan_to_num(samples)).max(initial=0)


def test_the_array_must_be_samples_by_channels():
    with pytest.raises(InputError, match="samples, channels"):
        separate(overlapping()[1].T, RATE)


@pytest.mark.parametrize("method", ["auto", "live"])
def test_the_rate_may_be_a_whole_float_and_the_array_a_dict(method):
    array = {"positions_m": room.POSITIONS_M, "seats": {"host": room.AZIMUTHS_DEG[0]}}
    mix = overlapping(1, 4)[1]
    found = separate(mix, float(RATE), method=method, array=array)
    assert [speaker.seat for speaker in found.speakers] == ["host"]
    expected = separate(mix, RATE, method=method, array=ArrayConfig(**array))
    np.testing.assert_array_equal(found.audio, expected.audio)


@pytest.mark.parametrize(
    ("array", "words"),
    [
        ({"position_m": []}, "unknown key.*position_m"),
        ({"microphone_channels": "all"}, "array.microphone_channels"),
        ({"positions_m": [[0, 0, 0]] * 3}, "array.positions_m"),
    ],
)
def test_a_bad_dict_is_refused_with_its_key(array, words):
    with pytest.raises(InputError, match=words):
        separate(np.zeros((100, 2)), RATE, array=array)


def test_a_fractional_rate_is_refused():
    with pytest.raises(InputError, match="rate"):
        separate(np.zeros((100, 2)), 8000.5)
