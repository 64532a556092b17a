"""Where people are, and who they are after a reload or a restart."""

import json
import signal

import numpy as np
import pytest
import soundfile as sf

from streambss import Subscriber
from streambss.demo import room
from streambss.wire import Directions

FIRST, SECOND = room.AZIMUTHS_DEG[:2]
ARRAY = {"positions_m": room.POSITIONS_M}
SEATED = ARRAY | {"seats": {"window": SECOND, "door": FIRST}}
ALONE_S = 4  # for which the first talker speaks

# The learner hangs once a file exists, and its state is then not to be read.
STICKING = """
import os, threading
import streambss.daemon.learner as learner
from streambss.live.separator import Separator, warm_up
warm_up()
real_learn, real_state, stuck = Separator.learn, Separator.state, []
def learn(self):
    if os.path.exists({!r}) and not stuck:
        stuck.append(self)
        learner.STUCK_S = 0.5
        threading.Event().wait()
    real_learn(self)
def state(self):
    assert self not in stuck
    return real_state(self)
Separator.learn, Separator.state = learn, state
"""
# A file's state is saved, as a device's is. Nobody wants utterances, so it holds no voices.
SAVING = """
from streambss.daemon.pipeline import Pipeline
from streambss.daemon.publisher import Publisher
Publisher.wants_utterances = False
real = Pipeline.__init__
def init(self, config, source, *rest):
    source.state_key = "room"
    real(self, config, source, *rest)
Pipeline.__init__ = init
"""


@pytest.fixture(scope="module")
def turns(tmp_path_factory):
    """One talker and then only the other, who has id 1 unless the first is forgotten. Also the
    second one's part by itself."""
    folder, change = tmp_path_factory.mktemp("turns"), ALONE_S * room.RATE
    dry = np.tile(room.speech(), 3)
    dry[0, change:] = dry[1, :change] = 0
    mix = room.mix(dry)
    sf.write(folder / "both.wav", mix, room.RATE, "PCM_16")
    sf.write(folder / "second.wav", mix[change + room.RATE :], room.RATE, "PCM_16")
    return folder / "both.wav", folder / "second.wav"


@pytest.fixture
def configure(tmp_path):
    def configure(array=ARRAY, **separation):
        (tmp_path / "room.yaml").write_text(json.dumps({"array": array, "separation": separation}))
        return tmp_path / "room.yaml"

    return configure


def speaking(daemon):
    """The stream, id and seat of the second talker, when next they speak with an id."""
    since = len(daemon.heard.messages)

    def found():
        reports = daemon.heard.headers("direction/", since)
        return [
            (source["stream"], source["speaker"], source["seat"])
            for report in reports
            for source in report["sources"]
            if source["active"] and abs(source["azimuth_deg"] - SECOND) < 10
            if None not in (source["speaker"], source["stream"])
        ]

    return daemon.until(found, "the second talker")[0]


def reload(daemon):
    before = len(daemon.heard.headers("event/", type="reloaded"))
    daemon.process.send_signal(signal.SIGHUP)
    daemon.until(lambda: len(daemon.heard.headers("event/", type="reloaded")) > before)


def test_directions_come_ten_times_a_second(start, turns, configure, endpoint):
    daemon = start("--input", turns[0], "-c", configure())
    assert speaking(daemon) == (1, 1, None)
    with Subscriber(endpoint, kinds=[Directions]) as subscriber:
        report = next(message for message in subscriber if isinstance(message, Directions))
    assert [s["azimuth_deg"] for s in report.sources] == pytest.approx([FIRST, SECOND], abs=5)
    steps = np.diff([header["sample"] for header in daemon.heard.headers("direction/")])
    assert 0 < steps.min() <= steps.max() <= room.RATE / 10


def test_no_directions_come_without_geometry(start, turns):
    daemon = start("--input", turns[0])
    daemon.event("joined")
    assert not daemon.heard.headers("direction/")


def test_ids_survive_reloads_and_new_seats_go_by_direction(start, turns, configure):
    daemon = start("--input", turns[0], "-c", configure())
    assert speaking(daemon) == (1, 1, None)
    for separation in {"dereverb": False}, {"speakers": 3}:
        configure(**separation)
        reload(daemon)
        assert speaking(daemon) == (1, 1, None)
    configure(SEATED)
    reload(daemon)
    daemon.next("audio/0/", speaker=1, seat="window", active=True)
    daemon.next("audio/1/", speaker=0, seat="door")


def test_a_reload_takes_only_the_people_from_a_stuck_learner(start, turns, configure, tmp_path):
    patch = STICKING.format(str(tmp_path / "stick"))
    daemon = start("--input", turns[0], "-c", configure(), patch=patch)
    assert speaking(daemon) == (1, 1, None)
    (tmp_path / "stick").touch()
    daemon.until(lambda: "the learner has stopped" in daemon.log)
    configure(latency_ms=24)
    reload(daemon)
    assert speaking(daemon) == (1, 1, None)


def test_seats_added_before_a_restart_go_by_direction(start, turns, configure):
    daemon = start("--input", turns[0], "-c", configure(), patch=SAVING)
    assert speaking(daemon) == (1, 1, None)
    daemon.stop()
    daemon = start("--input", turns[1], "-c", configure(SEATED, dereverb=False), patch=SAVING)
    assert speaking(daemon) == (0, 1, "window")
    daemon.next("audio/1/", speaker=0, seat="door")
