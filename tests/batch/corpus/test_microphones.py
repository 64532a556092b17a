import json
from pathlib import Path

import pytest
import soundfile as sf

from streambss.batch.corpus.microphones import in_natural_order
from tests.batch.support import RATE, overlapping
from tests.support import streambss


@pytest.mark.parametrize(
    ("given", "taken"),
    [
        ("ch1.wav ch10.wav ch2.wav", "ch1.wav ch2.wav ch10.wav"),
        ("ch10.wav ch1.wav ch2.wav", "ch1.wav ch2.wav ch10.wav"),  # as en_US sorts
        ("m1/a.wav m10/a.wav m2/a.wav", "m1/a.wav m2/a.wav m10/a.wav"),
        ("ch1.wav ch2.wav ch10.wav", None),
        ("ch2.wav ch1.wav ch10.wav", None),
        ("ch10.wav ch2.wav ch1.wav", None),
        ("a10.wav a2.wav back.wav", None),
    ],
)
def test_only_a_shell_s_order_is_changed_and_that_is_said(given, taken, caplog):
    paths = in_natural_order([Path(name) for name in given.split()])
    assert " ".join(map(str, paths)) == (taken or given)
    assert [message.partition(": ")[2] for message in caplog.messages] == [taken] * bool(taken)


def test_named_files_and_a_folder_give_what_one_file_does(tmp_path):
    mix = overlapping()[1][: 3 * RATE]
    sf.write(tmp_path / "whole.wav", mix, RATE, "FLOAT")
    (tmp_path / "in").mkdir()
    names = [f"in/talk.CH{n}.wav" for n in range(7, 13)]
    for name, channel in zip(names, mix.T, strict=True):
        sf.write(tmp_path / name, channel, RATE, "FLOAT")
    streambss("separate", "whole.wav", "-o", "whole", cwd=tmp_path)
    named = streambss("separate", "--mics", *sorted(names), "-o", "named", cwd=tmp_path)
    assert "natural order" in named.stderr
    streambss("separate", "--mics", "in", "-o", "corpus", cwd=tmp_path)
    expected = (tmp_path / "whole/speaker0.wav").read_bytes()
    for folder in tmp_path / "named", tmp_path / "corpus/talk":
        assert json.loads((folder / "result.json").read_text())["inputs"] == names
        assert (folder / "speaker0.wav").read_bytes() == expected
