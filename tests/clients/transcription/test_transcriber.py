import json
import signal
import subprocess
import sys
import threading

import numpy as np
import pytest
import soundfile as sf

from streambss.clients.transcription.transcriber import PEAK, Transcriber
from streambss.demo import room
from tests.clients.support import RATE, finish, noise, utterance
from tests.support import PATIENCE_S, assert_refused, streambss

SAID = "Bring a warm coat, because the wind is cold."


def texts(replies, utterances):
    replies = iter(replies)
    transcriber = Transcriber(lambda *_: next(replies), retry_s=0)
    return [line.text for line in transcriber.all_of(utterances)]


def length_of(samples):
    return str(len(samples))


def lengths(output):
    return [int(json.loads(row)["text"]) for row in output.splitlines()]


def read_until(pipe, words):
    while words not in (line := pipe.readline()):
        assert line, f"it ended without saying {words!r}"


def test_quiet_speech_is_amplified_and_silence_is_not_asked_about():
    peaks = []
    transcriber = Transcriber(lambda samples, _: peaks.append(abs(samples).max()) or "", retry_s=0)
    said = [utterance(0, gain * noise(length)) for gain, length in [(1e-3, 99), (0, 99), (1, 0)]]
    assert list(transcriber.all_of(said)) == []
    assert peaks == [pytest.approx(PEAK)]


def test_a_line_is_one_line_with_no_control_characters():
    reply = " a\n\n2\r\x1b[2Jb\u2028c\ud800 "
    assert texts([reply], [utterance(0, noise(99))]) == ["a 2 [2Jb c"]


@pytest.mark.parametrize(
    ("start_s", "stream", "first", "second", "is_kept"),
    [
        (1, 1, SAID, "warm coat because the wind", False),
        (1, 1, SAID, "I do not think that the wind is cold at all.", True),
        (1, 1, "Thank you.", "Thank you.", True),
        (4, 1, SAID, SAID, True),
        (1, 0, SAID, SAID, True),
    ],
)
def test_only_a_leak_is_left_out(start_s, stream, first, second, is_kept):
    said = [utterance(0, noise(4 * RATE)), utterance(start_s, noise(2 * RATE), stream)]
    assert texts([first, second], said) == [first, second][: 1 + is_kept]


def test_a_label_is_not_given_again_after_a_restart():
    turns = [("a", 1), ("a", 0), ("b", 0), ("b", None), ("b", 1), ("b", 0), ("c", None), ("d", 0)]
    said = [utterance(n, noise(99), run=run, speaker=who) for n, (run, who) in enumerate(turns)]
    lines = Transcriber(lambda *_: "Yes.", retry_s=0).all_of(said)
    assert [line.speaker for line in lines] == [1, 0, 2, None, 3, 2, None, 4]


def test_an_absent_server_is_waited_for(publisher, client, scripted_server):
    process = client("transcribe", "--wyoming", scripted_server.uri, "--format", "jsonl")
    publisher.wait("utterance/")
    publisher.send(utterance(2, noise(RATE), 1, speaker=7), utterance(3, noise(100)))
    read_until(process.stderr, "trying again")
    scripted_server(length_of)
    publisher.end()
    first, second = map(json.loads, finish(process).splitlines())
    assert first.items() >= {"speaker": 7, "start_s": 2, "end_s": 3, "text": "16000"}.items()
    assert second["text"] == "100"


def test_a_slow_server_costs_the_oldest_speech_and_that_is_counted(
    publisher, client, scripted_server
):
    asked, released = threading.Event(), threading.Event()

    def slowly(samples):
        asked.set()
        released.wait(PATIENCE_S)
        return length_of(samples)

    uri = scripted_server(slowly)
    process = client("transcribe", "--wyoming", uri, "--format", "jsonl", "--queue-s", 2.5)
    publisher.wait("utterance/")
    publisher.send(utterance(0, noise(RATE)))
    assert asked.wait(PATIENCE_S)
    publisher.send(utterance(1, noise(RATE)), lose=True)
    publisher.send(*(utterance(2 * n, noise(RATE + n)) for n in range(1, 6)))
    read_until(process.stderr, "dropped so far: 4")
    process.send_signal(signal.SIGINT)  # what waits is still transcribed
    released.set()
    assert lengths(finish(process)) == [RATE, RATE + 4, RATE + 5]


@pytest.mark.parametrize(
    "reply",
    [
        b"",
        b"HTTP/1.1 400 Bad Request\r\n",
        b"[]\n",
        b'{"type": "transcript"}\n',
        b'{"type": "transcript", "data_length": 99}\n{',
        b'{"type": "error", "data": {"text": "out of memory"}}\n',
    ],
)
def test_a_broken_reply_can_be_retried(scripted_server, reply):
    from streambss.clients.transcription.wyoming import Wyoming

    replies = iter([reply, "Yes."])
    transcriber = Transcriber(Wyoming(scripted_server(lambda _: next(replies))), retry_s=PATIENCE_S)
    assert [line.text for line in transcriber.all_of([utterance(0, noise(99))])] == ["Yes."]


def test_one_utterance_that_always_fails_does_not_stop_the_rest(publisher, client, scripted_server):
    uri = scripted_server(lambda samples: b"" if len(samples) == 13 else length_of(samples))
    process = client("transcribe", "--wyoming", uri, "--format", "jsonl", "--retry-s", 0)
    publisher.wait("utterance/")
    publisher.send(utterance(0, noise(13)), utterance(1, noise(14)))
    read_until(process.stderr, "dropped so far: 1")
    publisher.end()
    assert lengths(finish(process)) == [14]


def test_with_no_server_by_the_end_it_fails_and_counts_all(publisher, client, scripted_server):
    process = client("transcribe", "--wyoming", scripted_server.uri, "--retry-s", 0.5)
    publisher.wait("utterance/")
    publisher.send(*(utterance(n, noise(99)) for n in range(3)))
    publisher.end()
    errors = process.communicate(timeout=PATIENCE_S)[1]
    assert process.returncode == 1
    assert "dropped so far: 3" in errors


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
        (["--queue-s", 0], "positive"),
        (["--input", mono, "--connect", "ipc://x"], "no daemon"),
        (["--input", tmp_path / "absent.wav"], "absent.wav"),
        (["--input", mono], "channel"),
        (["--input", mono, "--preset", "respeaker-usb"], "names channel 1"),
    ]:
        assert_refused(streambss("transcribe", *arguments), word)


@pytest.mark.parametrize(
    ("module", "extra", "arguments"),
    [("faster_whisper", "whisper", []), ("wyoming", "wyoming", ["--wyoming", "unix://x"])],
)
def test_a_missing_extra_is_named(module, extra, arguments):
    program = f"import sys; sys.modules[{module!r}] = None; import streambss.__main__"
    command = [sys.executable, "-c", program, "transcribe", *arguments]
    assert_refused(subprocess.run(command, capture_output=True, text=True), f".[{extra}]")
