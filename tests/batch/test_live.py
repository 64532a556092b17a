import json
import tracemalloc

import numpy as np
import pytest
import soundfile as sf
from scipy.signal import resample_poly

from streambss import Separator
from streambss.config import load_config
from streambss.demo import room
from streambss.demo.score import match, sdr
from tests.batch.support import separate_file, tracks
from tests.live.support import turns

SETTLED = slice(10 * room.RATE, 20 * room.RATE)


@pytest.fixture(scope="module")
def dry():
    return room.speech()[:, : SETTLED.stop]


@pytest.fixture(scope="module")
def mix(dry):
    return room.mix(dry)


def test_the_files_are_what_the_engine_puts_out(tmp_path, mix):
    sf.write(tmp_path / "mix.wav", mix, room.RATE, "FLOAT")
    array = {"separation.speakers": 2, "array.positions_m": room.POSITIONS_M}
    separate_file(tmp_path / "mix.wav", tmp_path / "out", array)
    separator = Separator(6, room.RATE, **load_config(None, array).engine_options())
    expected = np.hstack([separator.process(mix).audio, separator.flush().audio])
    np.testing.assert_array_equal(tracks(tmp_path / "out"), expected)

    result = json.loads((tmp_path / "out/result.json").read_text())
    assert (result["method"], result["latency_ms"]) == ("live", 16)
    assert result["cpu_seconds"] > 0
    assert [speaker["file"] for speaker in result["speakers"]] == ["speaker0.wav", "speaker1.wav"]
    assert all(5 < speaker["speech_s"] <= 20 for speaker in result["speakers"])
    places = [(speaker["speaker_ids"], speaker["azimuth_deg"]) for speaker in result["speakers"]]
    assert places == [([label.speaker], label.azimuth_deg) for label in separator.labels]


@pytest.mark.parametrize(("rate", "refined"), [(44100, False), (48000, True)])
def test_talkers_come_out_separated_and_aligned_at_the_input_s_rate(
    tmp_path, dry, mix, rate, refined
):
    sf.write(tmp_path / "mix.flac", resample_poly(mix, rate, room.RATE), rate, "PCM_24")
    separate_file(tmp_path / "mix.flac", tmp_path / "out", refined=refined)
    streams = resample_poly(tracks(tmp_path / "out"), room.RATE, rate, axis=1)
    assert streams.shape == dry.shape
    assert min(value for _, value in match(dry[:, SETTLED], streams[:, SETTLED], room.RATE)) > 10


@pytest.mark.parametrize("refined", [False, True])
@pytest.mark.parametrize("rate", [8000, 11025, 16000, 44100, 96000])
@pytest.mark.parametrize("length", [0, 1, 1001])
def test_any_length_comes_back_exactly(tmp_path, mix, length, rate, refined):
    sf.write(tmp_path / "short.wav", mix[:length], rate)
    separate_file(tmp_path / "short.wav", tmp_path / "out", refined=refined)
    info = sf.info(tmp_path / "out/speaker0.wav")
    assert (info.frames, info.samplerate, info.channels, info.subtype) == (length, rate, 1, "FLOAT")


def test_someone_too_brief_for_an_id_is_in_a_file(tmp_path):
    dry = turns(9, (0, 0.3, 6), (1, 7, 7.3))
    sf.write(tmp_path / "mix.wav", room.mix(dry), room.RATE, "FLOAT")
    separate_file(tmp_path / "mix.wav", tmp_path / "out")
    assert len(json.loads((tmp_path / "out/result.json").read_text())["speakers"]) == 1
    assert sdr(dry[1], tracks(tmp_path / "out")[1], room.RATE) > 5


def test_memory_does_not_grow_with_the_file(tmp_path):
    def peak(seconds):
        sf.write(tmp_path / "long.wav", np.zeros((seconds * 8000, 2), np.int16), 8000)
        tracemalloc.start()
        try:
            separate_file(tmp_path / "long.wav", tmp_path / "out", overwrite=True)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(1)  # loads the kernels
    assert peak(80) - peak(20) < 60 * 8000 * 4 / 2  # half of one more minute of one stream
