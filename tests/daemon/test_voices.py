import soundfile as sf

from tests.support import assert_refused, streambss
from tests.voices.support import RATE, conversation, rounds


def test_whoever_speaks_next_is_enrolled_and_named(start, endpoint, tmp_path):
    sf.write(file := tmp_path / "alone.wav", conversation(rounds([0], range(6)))[0], RATE)
    daemon = start("--input", file, "--loop", "--speed", 3, "--voices", tmp_path / "voices")
    daemon.event("joined")
    result = streambss("enroll", "Ann", "--connect", endpoint, "--voices", tmp_path / "voices")
    assert result.returncode == 0, result.stderr
    assert daemon.event("named")["name"] == "Ann"
    daemon.next("audio/0/", speaker=0, name="Ann")
    daemon.next("utterance/0/", speaker=0, name="Ann")


def test_nobody_is_enrolled_from_a_conversation(start, endpoint, tmp_path):
    sf.write(file := tmp_path / "both.wav", conversation(rounds([0, 1], range(6)))[0], RATE)
    start("--input", file, "--loop", "--speed", 3).event("joined")
    result = streambss("enroll", "Ann", "--connect", endpoint, "--voices", tmp_path / "voices")
    result.stderr = result.stderr.splitlines()[-1]
    assert_refused(result, "two or more people")
    assert not (tmp_path / "voices").exists()
