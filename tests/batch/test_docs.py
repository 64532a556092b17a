import re
from pathlib import Path

from streambss.demo import room
from tests.batch.support import worst_sdr


def run_examples(page, talkers, monkeypatch):
    """The dry speech, and the names that the page's examples define."""
    speech = room.speech(talkers)[:, : 6 * room.RATE]
    monkeypatch.setattr(room, "speech", lambda talkers: speech)
    text, names = (Path(__file__).parents[2] / "docs" / page).read_text(), {}
    for example in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
        exec(example, names)
    return speech, names


def test_the_python_examples_separate(monkeypatch):
    speech, names = run_examples("methods.md", 2, monkeypatch)
    for streams in names["found"].audio, names["best"], names["sources"]:
        assert worst_sdr(speech, streams, room.RATE) > 8


def test_the_binaural_examples_separate(monkeypatch):
    speech, names = run_examples("binaural.md", 3, monkeypatch)
    for streams in names["found"].audio, names["sources"]:
        assert worst_sdr(speech, streams, room.RATE) > 0
