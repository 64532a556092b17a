import pytest
import soundfile as sf

from tests.batch.support import RATE, overlapping


@pytest.fixture
def corpus(tmp_path):
    (tmp_path / "in/b").mkdir(parents=True)
    for name in ("a", "b/a", "b/c", "d"):
        sf.write(tmp_path / f"in/{name}.flac", overlapping()[1][: 5 * RATE], RATE)
    return tmp_path / "in"
