import json
import os
import signal
import subprocess
from pathlib import Path

import pytest
import soundfile as sf
from distributed import Client, LocalCluster

from tests.batch.support import RATE, overlapping
from tests.support import STREAMBSS, assert_refused, streambss, wait_for


def results(folder):
    """When each was written. All are whole, and nothing else is there."""
    found = {str(p.parent.relative_to(folder)): p for p in folder.rglob("result.json")}
    for path in found.values():
        for speaker in json.loads(path.read_text())["speakers"]:
            assert sf.info(path.with_name(speaker["file"])).frames == 5 * RATE
    assert not list(folder.rglob(".*"))
    return {name: path.stat().st_mtime_ns for name, path in found.items()}


def feed(fifo):
    """Once someone reads the pipe: a descriptor that keeps them waiting in mid-recording."""

    def opened():
        try:
            return os.open(fifo, os.O_WRONLY | os.O_NONBLOCK)
        except OSError:
            return None

    return wait_for(opened)


def test_a_bad_file_is_skipped_and_a_second_run_does_only_what_is_left(corpus):
    (corpus / "bad.wav").write_text("not audio")
    (corpus / "notes.txt").write_text("not a recording")
    run = streambss("separate", corpus, "-o", out := corpus / "out")
    assert_refused(run, "skipped", "bad.wav")
    assert run.stdout.endswith("4 separated, 0 done before, 1 skipped\n")
    assert f"passing over 1 file:\n  {corpus / 'notes.txt'}: " in run.stdout
    before = results(out)
    assert set(before) == {"a", "b/a", "b/c", "d"}

    (corpus / "bad.wav").write_bytes((corpus / "a.flac").read_bytes())
    sf.write(corpus / "d.flac", overlapping()[1][RATE : 6 * RATE], RATE)
    run = streambss("separate", corpus, "-o", out, "--jobs", 1)
    assert_refused(run, str(out / "d"), "--overwrite")
    assert run.stdout.endswith("1 separated, 3 done before, 1 skipped\n")
    assert results(out).items() > before.items()


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_corpus_resumes(tmp_path, stop):
    samples = overlapping()[1][: 5 * RATE].tobytes()
    (tmp_path / "a.raw").write_bytes(samples)
    os.mkfifo(fifo := tmp_path / "b.raw")
    arguments = "separate", tmp_path, "-o", tmp_path / "out", "--raw", "f32le:8000:6", "-j", "1"
    with subprocess.Popen([*STREAMBSS, *arguments], stdout=subprocess.PIPE) as process:
        pipe = feed(fifo)
        wait_for(lambda: list(tmp_path.glob("out/.*")))
        process.send_signal(stop)
        process.communicate(timeout=120)  # ends only when the workers have gone too
    os.close(pipe)
    assert not (tmp_path / "out/b").exists()
    fifo.unlink()
    fifo.write_bytes(samples)
    assert streambss(*arguments).stdout.endswith("1 separated, 1 done before, 0 skipped\n")
    assert set(results(tmp_path / "out")) == {"a", "b"}


def test_a_cluster_finishes_when_a_worker_is_killed_in_mid_recording(tmp_path):
    samples = overlapping()[1][: 5 * RATE].tobytes()
    for name in "abc":
        (tmp_path / f"{name}.raw").write_bytes(samples)
    os.mkfifo(fifo := tmp_path / "held.raw")
    options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_port": 0}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        with Client(cluster) as client:
            pids = client.run(os.getpid).values()
        command = [*STREAMBSS, "separate", ".", "-o", "out", "--raw", "f32le:8000:6"]
        with subprocess.Popen(
            [*command, "--scheduler", cluster.scheduler_address], cwd=tmp_path
        ) as process:
            pipe = feed(fifo)
            [reader] = wait_for(lambda: [pid for pid in pids if fifo in open_files(pid)])
            wait_for(lambda: any(path.parent.name[:1] == "." for path in open_files(reader)))
            (tmp_path / "whole").write_bytes(samples)
            (tmp_path / "whole").replace(fifo)
            os.kill(reader, signal.SIGKILL)
            assert process.wait() == 0
    os.close(pipe)
    assert set(results(tmp_path / "out")) == {"a", "b", "c", "held"}


def open_files(pid):
    return [Path(os.path.realpath(link)) for link in Path(f"/proc/{pid}/fd").iterdir()]


@pytest.mark.parametrize(
    ("arguments", "word"),
    [
        (["in", "--method", "magic"], "choose from"),
        (["in", "--scheduler", "nonsense://"], "Dask"),
        (["in", "--jobs", "0"], "--jobs"),
        (["in", "--refined"], "live"),
        ([], "no input"),
    ],
)
def test_what_suits_no_recording_is_refused_once(corpus, arguments, word):
    assert_refused(streambss("separate", *arguments, "-o", "out", cwd=corpus.parent), word)
    assert not (corpus.parent / "out").exists()
