import numpy as np
import pytest
import soundfile as sf

from streambss.demo import room
from streambss.errors import InputError
from tests.batch.support import separate_file, tracks
from tests.support import assert_refused, streambss


def test_one_file_a_file_per_microphone_and_a_pipe_agree(tmp_path):
    samples = room.mix(room.speech()[:, : 3 * room.RATE])
    names = ["[bold]a.wav", "b.wav", *(f"mic{n}.wav" for n in range(6))]
    for name, content in zip(names, [samples, samples, *samples.T], strict=True):
        sf.write(tmp_path / name, content, room.RATE, "FLOAT")
    runs = [
        (*names[:2], "-o", "both"),
        (*names[2:], "--mics", "-o", "mics"),
        ("-", "--raw", "f32le:16000:6", "-o", "pipe"),
    ]
    for arguments in runs:
        result = streambss(
            "separate",
            *arguments,
            "--no-dereverb",
            cwd=tmp_path,
            input=samples.tobytes(),
            text=False,
        )
        assert result.returncode == 0, result.stderr
    expected = tracks(tmp_path / "both/[bold]a")
    assert expected.any()
    for folder in ("both/b", "mics", "pipe"):
        np.testing.assert_array_equal(tracks(tmp_path / folder), expected)


@pytest.mark.parametrize(
    ("channels", "options", "message"),
    [
        (1, {}, "--mics"),
        (17, {}, "16"),
        (2, {"method": "iva", "overrides": {"separation.speakers": 3}}, "use --method auto"),
        (2, {"method": "magic"}, "choose from"),
    ],
)
def test_an_unsuitable_job_is_refused(tmp_path, channels, options, message):
    sf.write(tmp_path / "x.wav", np.zeros((10, channels)), 16000)
    with pytest.raises(InputError, match=message):
        separate_file(tmp_path / "x.wav", tmp_path / "out", **options)


def test_a_missing_input_is_refused_in_one_line(tmp_path):
    result = streambss("separate", "no\nsuch.wav", "-o", "out", cwd=tmp_path)
    assert_refused(result, r"no\nsuch.wav")
    assert list(tmp_path.iterdir()) == []
