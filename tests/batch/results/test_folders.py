import resource
import signal
import subprocess
from functools import partial
from pathlib import Path

import pytest

from streambss.batch.results.folders import folder_names, staged, swept
from streambss.errors import InputError
from tests.batch.support import separate_file
from tests.support import STREAMBSS, streambss, wait_for


def test_results_are_replaced_only_when_asked_and_other_files_never(tmp_path, clip):
    (out := tmp_path / "out").mkdir()
    separate_file(clip, out)
    (out / "speaker7.wav").write_text("old")
    (out / "directions.jsonl").write_text("old")
    (out / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="--overwrite"):
        separate_file(clip, out)
    assert (out / "speaker7.wav").read_text() == "old"
    separate_file(clip, out, overwrite=True)
    assert not (out / "speaker7.wav").exists()
    assert not (out / "directions.jsonl").exists()
    assert (out / "notes.txt").read_text() == "mine"
    with pytest.raises(InputError, match="replace the input"):
        separate_file(clip.rename(out / "speaker5.wav"), out, overwrite=True)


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


def test_all_that_is_made_is_private(tmp_path, clip):
    result = streambss("separate", clip, "-o", tmp_path / "new/out", "--plot", umask=0)
    assert result.returncode == 0, result.stderr
    made = {path.name: path.stat().st_mode & 0o777 for path in tmp_path.glob("new/out/*")}
    assert made.keys() >= {"result.json", "speakers.rttm", "speakers.png", "speaker0.wav"}
    assert set(made.values()) == {0o600}
    assert {(tmp_path / name).stat().st_mode & 0o777 for name in ("new", "new/out")} == {0o700}


def test_a_full_disk_leaves_earlier_results_whole(tmp_path, clip):
    separate_file(clip, out := tmp_path / "out")
    before = {path: path.read_bytes() for path in out.iterdir()}

    def little_space():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    result = streambss("separate", clip, "-o", out, "--overwrite", preexec_fn=little_space)
    assert (result.returncode, len(result.stderr.splitlines())) == (1, 1)
    assert {path: path.read_bytes() for path in out.iterdir()} == before


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_an_interrupted_run_leaves_nothing(tmp_path, stop):
    command = [*STREAMBSS, "separate", "-", "--raw", "s16le:16000:2", "-o", tmp_path / "out"]
    no_nohup = partial(signal.signal, signal.SIGHUP, signal.SIG_DFL)
    with subprocess.Popen(command, stdin=subprocess.PIPE, preexec_fn=no_nohup) as process:
        wait_for(lambda: list(tmp_path.glob(".*")))
        process.send_signal(stop)
        assert process.wait(60) != 0
    assert list(tmp_path.iterdir()) == []


def test_a_stage_in_use_is_not_swept(tmp_path):
    with staged(tmp_path / "out", overwrite=False) as stage:
        with swept([tmp_path / "other"]):
            pass
        assert stage.is_dir()
