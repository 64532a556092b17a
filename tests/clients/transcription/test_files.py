"""`transcribe --input`, with a server that answers with the length of what it is sent."""

import json
import os
import pty
import subprocess

import numpy as np
import pytest
import soundfile as sf

from streambss.demo import room
from tests.clients.support import RATE, noise
from tests.support import PATIENCE_S, STREAMBSS, assert_refused, streambss


@pytest.fixture(scope="module")
def mix():
    """One talker, who pauses once."""
    start, stop, _ = room.sentences(0)[0]
    return room.mix(np.tile(np.pad(room.speech(1)[:, start:stop], [(0, 0), (RATE, RATE)]), 2))


@pytest.fixture
def command(scripted_server):
    return ["transcribe", "--wyoming", scripted_server(lambda samples: str(len(samples)))]


def rows(result):
    assert result.returncode == 0, result.stderr
    return [json.loads(row) for row in result.stdout.splitlines()]


@pytest.mark.parametrize("method", ["auto", "live"])
def test_a_file_for_each_microphone_is_one_recording(tmp_path, mix, command, method):
    files = [tmp_path / f"ch{n}.wav" for n in range(mix.shape[1])]
    for file, samples in [*zip(files, mix.T, strict=True), (tmp_path / "room.wav", mix)]:
        sf.write(file, samples, RATE, "FLOAT")
    command += ["--method", method, "--format", "jsonl", "--input"]
    whole = rows(streambss(*command, tmp_path / "room.wav"))
    assert whole
    assert rows(streambss(*command, *files, "--mics")) == whole


def test_where_nobody_is_found_the_recogniser_judges_the_microphone(tmp_path, command):
    sf.write(tmp_path / "hiss.wav", noise(4 * 3 * RATE).reshape(-1, 4), RATE)
    [line] = rows(streambss(*command, "--input", tmp_path / "hiss.wav", "--format", "jsonl"))
    assert (line["speaker"], line["text"]) == (None, str(3 * RATE))


def test_a_corpus_gives_a_private_file_each_and_skips_what_is_bad(tmp_path, mix, command):
    (folder := tmp_path / "in" / "monday").mkdir(parents=True)
    sf.write(folder / "room.flac", mix, RATE)
    (folder / "broken.wav").write_text("no audio")
    command += ["--input", tmp_path / "in", "--format", "vtt", "-o", tmp_path / "out"]
    result = streambss(*command)
    assert (result.returncode, result.stdout) == (2, "")
    assert "broken.wav" in result.stderr
    [file] = (tmp_path / "out" / "monday").iterdir()
    assert (file.name, file.stat().st_mode & 0o77) == ("room.vtt", 0)
    assert "<v Speaker 0>" in file.read_text()
    file.write_text("corrected")
    assert "room.vtt exists" in streambss(*command).stderr
    assert file.read_text() == "corrected"


def test_the_lines_of_listed_recordings_name_them(tmp_path, mix, command):
    for name in "a", "b":
        sf.write(tmp_path / f"{name}.wav", mix, RATE)
    (tmp_path / "list").write_text("a.wav\nb.wav\n")
    lines = rows(streambss(*command, "--list", tmp_path / "list", "--format", "jsonl"))
    assert {(line["recording"], line["speaker"]) for line in lines} == {("a", 0), ("b", 0)}


def test_a_pipe_shows_progress_joins_a_talker_s_lines_and_leaves_no_audio(tmp_path, mix, command):
    ours, theirs = pty.openpty()
    result = subprocess.run(
        [*STREAMBSS, *command, "--input", "-", "--raw", f"f32le:{RATE}:{mix.shape[1]}"],
        input=mix.astype("<f4").tobytes(),
        stdout=subprocess.PIPE,
        stderr=theirs,
        env=os.environ | {"TMPDIR": str(tmp_path), "TERM": "xterm"},
        timeout=PATIENCE_S,
        check=True,
    )
    shown = os.read(ours, 1 << 16)
    os.close(ours)
    os.close(theirs)
    assert b"separating" in shown
    [line] = result.stdout.decode().splitlines()
    assert len(line.partition("Speaker 0: ")[2].split()) == 2
    assert not list(tmp_path.rglob("*.wav"))


def test_from_a_file_it_fails_rather_than_drop(tmp_path, scripted_server):
    sf.write(tmp_path / "room.wav", room.mix(room.speech(1)[:, : 10 * RATE]), RATE)
    command = ["transcribe", "--input", tmp_path / "room.wav", "--wyoming", scripted_server.uri]
    result = streambss(*command, "--retry-s", 0)
    assert (result.returncode, result.stdout) == (1, "")
    assert "check the server" in result.stderr


def test_bad_input_is_refused(tmp_path):
    pytest.importorskip("wyoming")
    sf.write(mono := tmp_path / "mono.wav", np.zeros(RATE), RATE)
    for arguments, word in [
        (["--wyoming", "localhost:10300"], "tcp://HOST:PORT"),
        (["--wyoming", "tcp://localhost"], "tcp://HOST:PORT"),
        (["--wyoming", "unix://x", "--model", "base"], "only one"),
        (["--speakers", 2], "--input"),
        (["--method", "live"], "--input"),
        (["--input", mono, mono.with_stem("other"), "--format", "srt"], "-o"),
        (["--input", mono, "-o", mono], "not a folder"),
        (["--queue-s", 0], "positive"),
        (["--input", mono, "--connect", "ipc://x"], "no daemon"),
        (["--input", tmp_path / "absent.wav"], "absent.wav"),
        (["--input", mono], "channel"),
        (["--input", mono, "--preset", "respeaker-usb"], "names channel 1"),
    ]:
        assert_refused(streambss("transcribe", *arguments), word)
