import resource
import signal
import time
from contextlib import closing, suppress

import numpy as np
import pytest
import soundfile as sf

from streambss import StreambssError
from streambss.clients.recorder import STALLED_S, Recorder
from streambss.clients.timeline import LONGEST_OUTAGE_S
from streambss.wire import Event
from tests.clients.support import BLOCK, RATE, finish, frame, frames, noise
from tests.support import PATIENCE_S, assert_refused, streambss, wait_for

STREAMS = np.stack([noise(RATE, seed) for seed in range(2)])


def read(folder):
    return np.stack([sf.read(path)[0] for path in sorted(folder.glob("speaker*.wav"))])


def length(path):
    with suppress(sf.SoundFileError):
        return sf.info(path).frames


def fail(process):
    """Its output and its last line of errors, once it has ended with exit code 1."""
    out, errors = process.communicate(timeout=PATIENCE_S)
    assert process.returncode == 1, errors
    return out, errors.splitlines()[-1]


def event(type, sample, **details):
    return Event(type=type, sample=sample, rate=RATE, details=details)


def test_streams_stay_aligned_across_gaps_and_losses(tmp_path, publisher, client):
    record = client("record", "-o", tmp_path / "talk")
    publisher.wait("audio/")
    expected = np.concatenate([STREAMS, np.zeros((2, 777)), STREAMS], axis=1)
    publisher.send(*frames(STREAMS, 5000))
    for n, message in enumerate(frames(STREAMS, 5000 + RATE + 777)):
        publisher.send(message, lose=(lose := n in (6, 249)))
        if lose:
            expected[message.stream, message.sample - 5000 :][:BLOCK] = 0
    publisher.end()
    out, complaint = fail(record)
    assert "lost messages: 1" in out  # nothing follows the second to reveal it
    assert f"{(777 + BLOCK) / RATE:.3f} s of audio never arrived" in complaint
    np.testing.assert_array_equal(read(tmp_path / "talk"), expected)
    assert not any(path.stat().st_mode & 0o077 for path in tmp_path.rglob("*"))


@pytest.mark.parametrize(("outage_s", "silence_s"), [(2, 2), (-50, 0), (1e9, LONGEST_OUTAGE_S)])
def test_a_restart_leaves_as_much_silence_as_it_took(tmp_path, outage_s, silence_s):
    with closing(Recorder(tmp_path)) as recorder:
        recorder.write(frame(90_000, STREAMS[0], run="a", time=100))
        recorder.write(frame(256, STREAMS[1], run="b", time=101 + outage_s))
    assert recorder.lost_s == silence_s
    after = sf.read(tmp_path / "speaker0.wav", start=(1 + silence_s) * RATE)[0]
    np.testing.assert_array_equal(after, STREAMS[1])


@pytest.mark.parametrize("lost_blocks", [0, 25])
def test_the_end_tells_of_the_last_frames(tmp_path, publisher, client, lost_blocks):
    record = client("record", "-o", tmp_path)
    publisher.wait("audio/")
    for message in frames(STREAMS, 5000):
        publisher.send(message, lose=message.sample >= 5000 + RATE - lost_blocks * BLOCK)
    publisher.send(event("end", 5000 + RATE, reason="end_of_input"))
    if lost_blocks:
        assert "0.200 s of audio never arrived" in fail(record)[1]
    else:
        finish(record)


def test_a_reader_that_fell_behind_and_missed_the_end_does_not_wait(tmp_path, publisher, client):
    record = client("record", "-o", tmp_path)
    publisher.wait("audio/")
    publisher.send(frame(0, STREAMS[0], time=time.time()))
    publisher.send(frame(RATE, STREAMS[1], time=time.time() - 10 * STALLED_S))
    assert "the end was missed: whatever came after 2.0 s" in fail(record)[1]


def test_stopping_after_the_daemon_vanished_is_a_failure(tmp_path, publisher, client):
    record = client("record", "-o", tmp_path)
    publisher.wait("audio/")
    publisher.send(frame(0, STREAMS[0]))
    wait_for(lambda: length(tmp_path / "speaker0.wav") == RATE)
    time.sleep(STALLED_S)
    record.send_signal(signal.SIGINT)
    assert "the end was missed" in fail(record)[1]


def test_a_stream_that_a_reload_removes_is_no_loss(tmp_path):
    with closing(Recorder(tmp_path)) as recorder:
        for message in frames(STREAMS):
            recorder.write(message)
        recorder.notice(event("reloaded", RATE))
        recorder.write(frame(RATE, STREAMS[0]))
        recorder.notice(event("end", 2 * RATE))
    assert recorder.lost_s == 0


def test_only_what_is_lost_within_the_seconds_asked_for_counts(tmp_path):
    with closing(Recorder(tmp_path, limit_s=1.5)) as recorder:
        recorder.write(frame(0, STREAMS[1], stream=1))
        recorder.write(frame(0, np.tile(STREAMS[0], 2)))
        recorder.write(frame(9 * RATE, STREAMS[0]))
    assert (recorder.full, recorder.lost_s) == (True, 0.5)


@pytest.mark.parametrize(
    ("sample", "words"),
    [(10**12, "limit is 3600 s"), (RATE * (LONGEST_OUTAGE_S + 3), "by 3601 s"), (0, "before")],
)
def test_a_wild_jump_is_refused(tmp_path, sample, words):
    with closing(Recorder(tmp_path)) as recorder:
        recorder.write(frame(RATE, STREAMS[0]))
        with pytest.raises(StreambssError, match=words):
            recorder.write(frame(sample, STREAMS[1]))
    np.testing.assert_array_equal(read(tmp_path), STREAMS[:1])


def test_a_restart_at_another_rate_ends_the_recording(tmp_path):
    with closing(Recorder(tmp_path)) as recorder:
        recorder.write(frame(0, STREAMS[0], run="a"))
        with pytest.raises(StreambssError, match="8000 Hz"):
            recorder.write(frame(0, STREAMS[1], run="b", rate=8000))
    np.testing.assert_array_equal(read(tmp_path), STREAMS[:1])


def test_it_stops_after_the_seconds_asked_for(tmp_path, publisher, client):
    record = client("record", "-o", tmp_path, "--seconds", 0.3, "--format", "s16le")
    publisher.wait("audio/")
    publisher.send(*frames(STREAMS))
    finish(record)
    np.testing.assert_allclose(read(tmp_path), STREAMS[:, :4800], atol=2**-16)


@pytest.mark.parametrize(("number", "code"), [("SIGINT", 0), ("SIGTERM", 0), ("SIGKILL", -9)])
def test_it_keeps_what_it_has_after_a_signal(tmp_path, publisher, client, number, code):
    record = client("record", "-o", tmp_path)
    publisher.wait("audio/")
    publisher.send(*frames(STREAMS))
    wait_for(lambda: length(tmp_path / "speaker1.wav") == RATE)
    record.send_signal(signal.Signals[number])
    assert record.wait(PATIENCE_S) == code
    np.testing.assert_array_equal(read(tmp_path), STREAMS)


def test_it_keeps_what_it_has_when_no_more_can_be_written(tmp_path, publisher, client, monkeypatch):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (33_001, 33_001))

    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")  # the limit would truncate it
    record = client("record", "-o", tmp_path, preexec_fn=limit)
    publisher.wait("audio/")
    publisher.send(*frames(STREAMS))
    line = record.communicate(timeout=PATIENCE_S)[1].splitlines()[-1]
    assert record.returncode == 1
    assert "0.5 s are kept" in line
    np.testing.assert_array_equal(read(tmp_path), STREAMS[:, : 64 * BLOCK])


def test_bad_input_is_refused_and_nothing_is_overwritten(tmp_path):
    (earlier := tmp_path / "speaker3.wav").write_text("earlier")
    assert_refused(streambss("record", "-o", tmp_path), "holds a recording")
    assert_refused(streambss("record", "-o", earlier), "another folder")
    assert_refused(streambss("record", "-o", tmp_path / "new", "--seconds", 0), "positive")
    assert_refused(streambss("record", "-o", tmp_path / "new", "--key", earlier), "key file")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]
