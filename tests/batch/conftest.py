import pytest
import soundfile as sf

from streambss.demo import room


@pytest.fixture
def clip(tmp_path):
    sf.write(tmp_path / "clip.wav", room.mix(room.speech()[:, : room.RATE]), room.RATE, "FLOAT")
    return tmp_path / "clip.wav"
