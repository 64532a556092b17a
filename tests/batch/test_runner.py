import json
import resource
import signal
import subprocess
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
import soundfile as sf
from scipy.signal import resample_poly

from streambss import Separator
from streambss.batch import runner
from streambss.batch.method import Job
from streambss.batch.results.folders import folder_names
from streambss.config import load_config
from streambss.demo import room
from streambss.demo.score import match
from streambss.errors import InputError
from tests.support import STREAMBSS, assert_refused, streambss, wait_for

SETTLED = slice(10 * room.RATE, 20 * room.RATE)


@pytest.fixture(scope="module")
def dry():
    return room.speech()[:, : SETTLED.stop]


@pytest.fixture(scope="module")
def mix(dry):
    return room.mix(dry)


@pytest.fixture
def clip(tmp_path, mix):
    sf.write(tmp_path / "clip.wav", mix[: room.RATE], room.RATE, "FLOAT")
    return tmp_path / "clip.wav"


def separate(path, folder, overrides=None, method="live", **options):
    job = Job((path,), folder, load_config(None, overrides), method, **options)
    runner.check(job)
    return runner.run(job)


def tracks(folder):
    return np.stack([sf.read(path, dtype="float32")[0] for path in sorted(folder.glob("*.wav"))])


def test_the_files_are_what_the_engine_puts_out(tmp_path, mix):
    sf.write(tmp_path / "mix.wav", mix, room.RATE, "FLOAT")
    array = {"separation.speakers": 2, "array.positions_m": room.POSITIONS_M}
    separate(tmp_path / "mix.wav", tmp_path / "out", array)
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
    separate(tmp_path / "mix.flac", tmp_path / "out", refined=refined)
    streams = resample_poly(tracks(tmp_path / "out"), room.RATE, rate, axis=1)
    assert streams.shape == dry.shape
    assert min(sdr for _, sdr in match(dry[:, SETTLED], streams[:, SETTLED], room.RATE)) > 10


@pytest.mark.parametrize("refined", [False, True])
@pytest.mark.parametrize("rate", [8000, 11025, 16000, 44100, 96000])
@pytest.mark.parametrize("length", [0, 1, 1001])
def test_any_length_comes_back_exactly(tmp_path, mix, length, rate, refined):
    sf.write(tmp_path / "short.wav", mix[:length], rate)
    separate(tmp_path / "short.wav", tmp_path / "out", refined=refined)
    info = sf.info(tmp_path / "out/speaker0.wav")
    assert (info.frames, info.samplerate, info.channels, info.subtype) == (length, rate, 1, "FLOAT")


def test_memory_does_not_grow_with_the_file(tmp_path):
    def peak(seconds):
        sf.write(tmp_path / "long.wav", np.zeros((seconds * 8000, 2), np.int16), 8000)
        tracemalloc.start()
        try:
            separate(tmp_path / "long.wav", tmp_path / "out", overwrite=True)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(1)  # loads the kernels
    assert peak(80) - peak(20) < 60 * 8000 * 4 / 2  # half of one more minute of one stream


def test_results_are_replaced_only_when_asked_and_other_files_never(tmp_path, clip):
    (out := tmp_path / "out").mkdir()
    separate(clip, out)
    (out / "speaker7.wav").write_text("old")
    (out / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="--overwrite"):
        separate(clip, out)
    assert (out / "speaker7.wav").read_text() == "old"
    separate(clip, out, overwrite=True)
    assert not (out / "speaker7.wav").exists()
    assert (out / "notes.txt").read_text() == "mine"
    with pytest.raises(InputError, match="replace the input"):
        separate(clip.rename(out / "speaker5.wav"), out, overwrite=True)


@pytest.mark.parametrize(
    ("inputs", "names"),
    [
        ("a/x.wav b/y.flac", "x y"),
        ("a/mix.wav b/mix.wav", "a/mix b/mix"),
        ("x.wav x.flac", "x.wav x.flac"),
        ("...wav y.wav", "...wav y.wav"),
    ],
)
def test_each_input_has_a_folder_of_its_own(inputs, names):
    assert folder_names([*map(Path, inputs.split())]) == [*map(Path, names.split())]


def test_one_file_a_file_per_microphone_and_a_pipe_agree(tmp_path, mix):
    samples = mix[: 3 * room.RATE]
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
        separate(tmp_path / "x.wav", tmp_path / "out", **options)


def test_a_missing_input_is_refused_in_one_line(tmp_path):
    result = streambss("separate", "no\nsuch.wav", "-o", "out", cwd=tmp_path)
    assert_refused(result, r"no\nsuch.wav")
    assert list(tmp_path.iterdir()) == []


def test_a_full_disk_leaves_earlier_results_whole(tmp_path, clip):
    separate(clip, out := tmp_path / "out")
    before = {path: path.read_bytes() for path in out.iterdir()}

    def little_space():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    result = streambss("separate", clip, "-o", out, "--overwrite", preexec_fn=little_space)
    assert (result.returncode, len(result.stderr.splitlines())) == (1, 1)
    assert {path: path.read_bytes() for path in out.iterdir()} == before


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_leaves_nothing(tmp_path, stop):
    command = [*STREAMBSS, "separate", "-", "--raw", "s16le:16000:2", "-o", tmp_path / "out"]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as process:
        wait_for(lambda: list(tmp_path.glob(".*")))
        process.send_signal(stop)
        assert process.wait(60) != 0
    assert list(tmp_path.iterdir()) == []
