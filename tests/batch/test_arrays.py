import numpy as np
import pytest

from streambss import InputError, separate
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
