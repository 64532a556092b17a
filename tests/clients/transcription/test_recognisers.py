"""Real Whisper, in this process and behind the real Wyoming server."""

import json
import os
import socket

import numpy as np
import pytest
import soundfile as sf
from scipy.signal import resample_poly

from streambss import InputError
from streambss.demo import room
from tests.clients.support import RATE, finish, utterance
from tests.clients.transcription.support import likeness, sentence
from tests.support import STREAMBSS, streambss, wait_for


@pytest.fixture
def conversation(tmp_path):
    """A recording in which two talkers alternate and overlap a little, and what each says."""
    dry, said, start = np.zeros((2, 24 * RATE), np.float32), ["", ""], RATE // 2
    for turn in range(6):
        samples, text = sentence(talker := turn % 2, turn // 2)
        dry[talker, start : start + len(samples)] = samples
        said[talker] += f" {text}"
        start += len(samples) - RATE // 2
    sf.write(tmp_path / "room.wav", room.mix(dry), RATE, "FLOAT")
    return tmp_path / "room.wav", said


def assert_transcribed(output, said):
    heard = {}
    for line in map(json.loads, output.splitlines()):
        heard[line["speaker"]] = f"{heard.get(line['speaker'], '')} {line['text']}"
    assert len(heard) == len(said), output
    assert min(map(likeness, said, heard.values())) > 0.75, output


@pytest.fixture
def wyoming_server(tmp_path, whisper_model, spawn):
    pytest.importorskip("wyoming")
    program = os.environ.get("STREAMBSS_TEST_WYOMING") or pytest.skip(
        "needs wyoming-faster-whisper: source .ci/recognisers.sh"
    )
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = probe.getsockname()
    uri = "tcp://{}:{}".format(*address)
    options = ["--uri", uri, "--model", whisper_model, "--data-dir", tmp_path, "--vad-filter"]
    options += ["--stt-library", "faster-whisper", "--beam-size", 1, "--cpu-threads", 1]
    server = spawn(program, *options)

    def is_listening():
        assert server.poll() is None, server.stderr.read()
        with socket.socket() as probe:
            return probe.connect_ex(address) == 0

    wait_for(is_listening, "the Wyoming server")
    return uri


def test_whisper_transcribes_a_file(whisper_model, conversation):
    path, said = conversation
    result = streambss("transcribe", "--input", path, "--model", whisper_model, "--format", "jsonl")
    assert result.returncode == 0, result.stderr
    assert_transcribed(result.stdout, said)
    assert "the language is en" in result.stderr


def test_a_wyoming_server_transcribes_the_daemon(
    wyoming_server, conversation, endpoint, spawn, client
):
    path, said = conversation
    pace = ["--wait-for-subscriber", "--speed", 2]
    daemon = spawn(*STREAMBSS, "run", "--input", path, "--bind", endpoint, *pace)
    options = ["--language", "en", "--format", "jsonl"]
    assert_transcribed(finish(client("transcribe", "--wyoming", wyoming_server, *options)), said)
    finish(daemon)


def test_whisper_hears_quiet_and_narrow_speech_and_invents_nothing(
    whisper_model, publisher, client
):
    process = client(
        "transcribe", "--model", whisper_model, "--language", "en", "--format", "jsonl"
    )
    publisher.wait("utterance/")
    (quiet, first), (narrow, second) = sentence(2, 1), sentence(0, 1)
    narrow = resample_poly(np.pad(narrow, RATE // 4), 1, 2)
    hiss = np.convolve(np.random.default_rng(0).standard_normal(3 * RATE), np.ones(8), "same")
    breath = hiss * np.sin(3 * np.arange(3 * RATE) / RATE) ** 4
    publisher.send(utterance(0, breath, 2), utterance(3, np.pad(quiet, RATE // 4) / 1000, 0))
    publisher.send(utterance(9, narrow, 1, rate=RATE // 2))
    publisher.end()
    assert_transcribed(finish(process), [first, second])


def test_a_bad_model_or_language_is_refused(tmp_path, whisper_model):
    from streambss.clients.transcription.whisper import Whisper

    for model in (tmp_path, tmp_path / "absent", "enormous"):
        with pytest.raises(InputError, match="folder"):
            Whisper(str(model))
    with pytest.raises(InputError, match="such as en"):
        Whisper(whisper_model, "english")
