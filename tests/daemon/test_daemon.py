"""The daemon on file input: its life cycle, its learner and what it tells the outside."""

import json
import os
import signal
import socket
import subprocess
import time
from http.client import HTTPConnection
from itertools import dropwhile

import numpy as np
import pytest
import soundfile as sf

from streambss import Separator
from streambss.demo import room
from tests.clocks import drifted
from tests.support import PATIENCE_S, assert_refused, free_port, streambss

LEARN = """
import threading, time
from streambss.live.separator import Separator, warm_up
warm_up()
real = Separator.learn
def learn(self):
    {}
    real(self)
Separator.learn = learn
"""


@pytest.fixture
def manager(private_folder):
    """Stands in for systemd's notification socket."""
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(path := str(private_folder / "notify"))
        manager.settimeout(PATIENCE_S)
        yield os.environ | {"NOTIFY_SOCKET": path}, iter(lambda: manager.recv(4096).decode(), "")


def test_a_second_clock_is_announced_and_logged(start, mix_file, tmp_path):
    mix = sf.read(mix_file, frames=6 * room.RATE, dtype="float32")[0]
    sf.write(tmp_path / "joined.wav", drifted(mix, [0, 0, 0, 80, 80, 80]), room.RATE)
    daemon = start("--input", tmp_path / "joined.wav", "--wait-for-subscriber", "--speed", 4)
    daemon.next("event/", type="clock_drift")
    daemon.end()
    assert "the clock of channels 3, 4, 5 runs" in daemon.log


def test_a_file_arrives_whole_and_ends_the_run(start, mix_file, tmp_path, private_folder):
    mix = sf.read(mix_file, frames=50_001, dtype="float32")[0]
    sf.write(tmp_path / "clip.wav", mix, room.RATE)
    daemon = start("--input", tmp_path / "clip.wav", "--wait-for-subscriber", "--speed", 4)
    assert daemon.end() == "end_of_input"
    separator = Separator(6, room.RATE)
    expected = np.hstack([separator.process(mix).audio, separator.flush().audio])
    np.testing.assert_array_equal([daemon.heard.audio(n) for n in range(4)], expected)
    assert daemon.heard.headers("utterance/0/")
    assert [path.name for path in private_folder.iterdir()] == ["test.sock.lock"]  # no state


def test_a_file_is_paced_and_needs_no_subscriber(mix_file, tmp_path):
    sf.write(tmp_path / "clip.wav", sf.read(mix_file, frames=16_000)[0], 8000)
    result = streambss("run", "--input", tmp_path / "clip.wav")
    assert result.returncode == 0
    lines = [*dropwhile(lambda line: "separating" not in line, result.stderr.splitlines())]
    ready, ended = (time.strptime(line[:8], "%H:%M:%S") for line in (lines[0], lines[-1]))
    assert (time.mktime(ended) - time.mktime(ready)) % 86400 >= 1


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_it_even_while_its_pipe_is_stalled(start, number):
    daemon = start("--input", "-", "--raw", "s16le:16000:2", stdin=subprocess.PIPE)
    with daemon.process.stdin as pipe:
        daemon.next("status/")
        pipe.write(bytes(4001))
        pipe.flush()
        daemon.until(lambda: daemon.heard.headers("audio/0/"))
        assert daemon.stop(number) == "stopped"
    assert "Traceback" not in daemon.log


def test_a_reload_takes_a_good_configuration_and_survives_a_bad_one(start, mix_file, tmp_path):
    (config := tmp_path / "room.yaml").write_text("separation: {speakers: 2}")
    daemon = start("--input", mix_file, "-c", config)
    daemon.next("status/", streams=2)
    misspelt, unfitting = "separation: {speekers: 3}", "array: {playback_channels: [6]}"
    for refusals, bad in enumerate([misspelt, unfitting], 1):
        config.write_text(bad)
        daemon.process.send_signal(signal.SIGHUP)
        daemon.until(lambda n=refusals: daemon.log.count("keeping the old configuration") == n)
    daemon.next("status/", streams=2)
    config.write_text("separation: {speakers: 3}\noutput: {format: s16le, queue: 500}")
    daemon.process.send_signal(signal.SIGHUP)
    daemon.next("audio/2/", format="s16le")
    assert daemon.stop() == "stopped"
    assert "output.queue takes effect at the next restart" in daemon.log
    assert daemon.heard.jumps() == []
    assert daemon.heard.headers("event/", type="reloaded")


def test_systemd_hears_of_each_stage_and_gets_logs_in_its_form(start, mix_file, manager, tmp_path):
    env, notices = manager
    (log := tmp_path / "daemon0.log").touch()
    env["JOURNAL_STREAM"] = f"{log.stat().st_dev}:{log.stat().st_ino}"
    daemon = start("--input", mix_file, env=env)
    assert [next(notices), next(notices)] == ["STATUS=compiling", "READY=1"]
    assert next(notices).startswith("STATUS=running") and next(notices).endswith("\nWATCHDOG=1")
    daemon.process.send_signal(signal.SIGHUP)
    assert "RELOADING=1" in notices and next(notices) == "READY=1"
    daemon.process.terminate()
    assert "STOPPING=1" in notices
    daemon.end()
    assert daemon.log.startswith("<6>loading")


def test_a_learner_that_hangs_starves_the_watchdog(start, mix_file, manager):
    env, notices = manager
    patch = LEARN.format("threading.Event().wait()")
    patch += "import streambss.daemon.learner as learner\nlearner.STUCK_S = 0.5"
    daemon = start("--input", mix_file, env=env, patch=patch)
    assert "WATCHDOG" not in next(notice for notice in notices if "has stopped" in notice)
    daemon.process.terminate()
    assert "STOPPING=1" in notices
    assert daemon.end() == "stopped"


def test_a_slow_learner_says_so_and_the_audio_stays_whole(start, mix_file, endpoint):
    daemon = start("--input", mix_file, patch=LEARN.format("time.sleep(5)"))
    daemon.next("status/", healthy=True)
    status = daemon.next("status/", healthy=False)
    assert "falling behind" in status["problems"][0]
    assert status["learner_lag_s"] > 2
    assert daemon.heard.jumps() == []


def test_a_crashed_learner_is_restarted(start, mix_file):
    crash = "if not crashes: crashes.append(1); raise MemoryError('injected')"
    daemon = start("--input", mix_file, patch=LEARN.format(crash) + "crashes = []")
    daemon.next("status/", learner_restarts=1, healthy=True)
    daemon.event("joined")
    assert "MemoryError: injected" in daemon.log
    assert daemon.heard.jumps() == []


def test_a_dead_channel_shows_in_status_metrics_and_log(start, mix_file, tmp_path, endpoint):
    mix, port = sf.read(mix_file)[0], free_port()
    mix[:, 4] = 0
    sf.write(tmp_path / "dead.wav", np.tile(mix, (3, 1)), room.RATE)
    (tmp_path / "room.yaml").write_text(f"metrics: {{port: {port}}}")
    daemon = start("--input", tmp_path / "dead.wav", "-c", tmp_path / "room.yaml")
    daemon.next("status/", faults={"4": "silent"})
    result = streambss("status", "--connect", endpoint, "--timeout", 60)
    assert result.returncode == 1
    assert "channel 4 is faulty: silent" in result.stdout
    assert "channel 4 is faulty: silent" in daemon.log

    (connection := HTTPConnection("127.0.0.1", port)).request("GET", "/metrics")
    lines = connection.getresponse().read().decode().splitlines()
    connection.close()
    values = dict(line.removeprefix("streambss_").split() for line in lines if line[0] != "#")
    assert (values["healthy"], values['channel_fault{channel="4"}']) == ("0.0", "1.0")
    assert (
        float(values['level_dbfs{channel="4"}']) < -100 < float(values['level_dbfs{channel="0"}'])
    )
    assert float(values["load_ratio"]) > 0
    assert {"deadline_misses_total", "gaps_total", "learner_lag_seconds"} <= values.keys()


def test_status_tells_a_healthy_daemon_from_none(start, mix_file, endpoint, monkeypatch):
    monkeypatch.setenv("STREAMBSS_ENDPOINT", endpoint)
    absent = streambss("status", "--json", "--timeout", 0.1)
    assert (absent.returncode, json.loads(absent.stdout)["state"]) == (1, "absent")
    start("--input", mix_file).next("status/", healthy=True)
    healthy = streambss("status", "--json", "--timeout", 60)
    assert (healthy.returncode, json.loads(healthy.stdout)["streams"]) == (0, 4)
    assert_refused(streambss("run", "--input", mix_file), "in use")


def test_a_looped_file_plays_on_without_a_gap(start, tmp_path):
    sf.write(tmp_path / "short.wav", np.zeros((3000, 2)), 16000)
    daemon = start("--input", tmp_path / "short.wav", "--loop", "--wait-for-subscriber")
    daemon.until(lambda: len(daemon.heard.audio(0)) > 10_000)
    assert daemon.stop() == "stopped" and daemon.heard.jumps() == []
