import soundfile as sf

from streambss import ArrayConfig
from streambss.audio.files import open_recording
from streambss.batch.offline.windows import windows
from streambss.live.wiring import Wiring
from tests.live.support import RATE, turns


def test_a_side_of_a_call_that_starts_in_digital_silence_is_kept(tmp_path):
    sf.write(tmp_path / "call.wav", turns(12, (0, 0, 6), (1, 6, 12)).T, RATE)
    with open_recording([tmp_path / "call.wav"], None) as recording:
        [window] = windows(recording, Wiring.of(2, RATE, None, ArrayConfig()))
    assert window.microphones == [0, 1]
