import json
import signal
import subprocess
import sys
import threading
from dataclasses import replace
from itertools import count, islice

import pytest

from streambss.clients.transcription.transcriber import PEAK, Transcriber
from tests.clients.support import RATE, finish, noise, utterance
from tests.support import PATIENCE_S, assert_refused


class Hearing:
    """A recogniser that hears `text(samples)` in each clip, and notes the windows."""

    def __init__(self, text, times_words=True):
        self.text, self.times_words, self.windows = text, times_words, []

    def __call__(self, clips):
        self.windows.append([clip.line.start_s for clip in clips])
        return [replace(clip.line, text=self.text(clip.samples)) for clip in clips]


def texts(replies, utterances):
    replies = iter(replies)
    transcriber = Transcriber(Hearing(lambda _: next(replies)), retry_s=0)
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
    transcriber = Transcriber(Hearing(lambda x: peaks.append(abs(x).max()) or ""), retry_s=0)
    said = [utterance(0, gain * noise(length)) for gain, length in [(1e-3, 99), (0, 99), (1, 0)]]
    assert list(transcriber.all_of(said)) == []
    assert peaks == [pytest.approx(PEAK)]


def test_a_line_is_one_line_with_no_control_characters():
    reply = " a\n\n2\r\x1b[2Jb\u2028c\ud800 "
    assert texts([reply], [utterance(0, noise(99))]) == ["a 2 [2Jb c"]


@pytest.mark.parametrize("second", ["We should not ship it today.", "We should ship it today."])
def test_a_line_is_kept_however_like_another_s_it_is(second):
    said = [utterance(0, noise(4 * RATE)), utterance(1, noise(2 * RATE), 1)]
    assert texts(["We should ship it today.", second], said)[1:] == [second]


def test_utterances_that_come_as_they_end_are_put_in_order_as_they_come():
    def endless():
        for start_s in count(0, 20):
            yield utterance(start_s + 5, noise(RATE), 1)
            yield utterance(start_s, noise(20 * RATE))

    lines = Transcriber(Hearing(length_of), retry_s=0).all_of(endless())
    assert [line.start_s for line in islice(lines, 5)] == [0, 5, 20, 25, 40]


@pytest.mark.parametrize(
    ("times_words", "windows"),
    [(True, [[0, 10, 20, 30], [3, 103], [40, 50, 60, 70]]), (False, [[0], [3], [10], [103], [20]])],
)
def test_a_file_is_heard_a_talker_s_window_at_a_time_and_read_in_order(times_words, windows):
    endless = (utterance(start_s, noise(6 * RATE)) for start_s in count(0, 10))
    rare = [utterance(start_s, noise(RATE), 1) for start_s in (3, 103)]
    hearing, heard_s = Hearing(length_of, times_words), []
    lines = Transcriber(hearing, retry_s=0).of_talkers([endless, rare], heard_s.append)
    assert [(line.speaker, line.start_s, line.end_s) for line in islice(lines, 6)] == [
        (0, 0, 6),
        (1, 3, 4),
        *((0, start_s, start_s + 6) for start_s in (10, 20, 30, 40)),
    ]
    assert hearing.windows[: len(windows)] == windows
    assert heard_s[0] == 6 * len(windows[0])


def test_live_subtitles_wait_for_a_turn_that_began_earlier(publisher, client, scripted_server):
    process = client("transcribe", "--wyoming", scripted_server(length_of), "--format", "srt")
    publisher.wait("utterance/")
    publisher.send(utterance(5, noise(RATE), 1), utterance(2, noise(8 * RATE)))
    publisher.send(utterance(25, noise(RATE)))
    for span in "00:00:02,000 --> 00:00:10,000", "00:00:05,000 --> 00:00:06,000":
        read_until(process.stdout, span)  # though nobody has spoken since
    publisher.end()
    read_until(process.stdout, "00:00:25,000 --> 00:00:26,000")
    finish(process)


def test_a_label_is_not_given_again_after_a_restart():
    turns = [("a", 1), ("a", 0), ("b", 0), ("b", None), ("b", 1), ("b", 0), ("c", None), ("d", 0)]
    said = [utterance(n, noise(99), run=run, speaker=who) for n, (run, who) in enumerate(turns)]
    lines = Transcriber(Hearing(lambda _: "Yes."), retry_s=0).all_of(said)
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


@pytest.mark.parametrize(
    ("module", "extra", "arguments"),
    [("faster_whisper", "whisper", []), ("wyoming", "wyoming", ["--wyoming", "unix://x"])],
)
def test_a_missing_extra_is_named(module, extra, arguments):
    program = f"import sys; sys.modules[{module!r}] = None; import streambss.__main__"
    command = [sys.executable, "-c", program, "transcribe", *arguments]
    assert_refused(subprocess.run(command, capture_output=True, text=True), f".[{extra}]")
