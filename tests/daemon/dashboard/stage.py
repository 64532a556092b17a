"""A real dashboard server, fed with a made-up room by a thread that stands in for the daemon."""

import threading
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from streambss.config import ArrayConfig, DashboardConfig
from streambss.daemon.dashboard import hosting
from streambss.daemon.dashboard.tap import Tap
from streambss.daemon.monitor import Monitor
from streambss.demo import room
from streambss.live.output import Label, Output
from streambss.live.wiring import Wiring
from streambss.private import runtime_folder
from streambss.wire import Event

RATE, BLOCK = 16000, 800
MARKUP = '<img src=x onerror="document.title=1">'
MICROPHONE_HZ, STREAM_HZ = 500, 3000


def tone(hz, start, length=BLOCK, rate=RATE):
    return (0.1 * np.sin(2 * np.pi * hz * np.arange(start, start + length) / rate)).astype("f4")


def link_in(folder: Path):
    return "".join(path.read_text().strip() for path in folder.glob("dashboard-*.url"))


class Stage(ExitStack):
    """The microphone has a low tone and stream 0 a high one. Stream 1 is silent."""

    def __init__(self, **settings):
        super().__init__()
        self.tap = tap = Tap()
        array = ArrayConfig(playback_channels=[6], positions_m=room.POSITIONS_M, seats={MARKUP: 90})
        tap.wiring = Wiring.of(7, RATE, 2, array)
        self.labels = (Label(0, MARKUP, 90.0), Label(4, None, 180.0, 20.0))
        self.report()
        config = DashboardConfig(**{"enabled": True, "port": 0} | settings)
        self.enter_context(hosting.serve(config, tap))
        self.link = link_in(runtime_folder())
        self.address, self.token = self.link.split("/#")
        self._stopping = threading.Event()
        (thread := threading.Thread(target=self._play)).start()
        self.callback(thread.join)
        self.callback(self._stopping.set)

    def report(self, **changes):
        status = Monitor().report("running", None, None, None) | {"healthy": True}
        self.tap.status = status | {"input": MARKUP, "levels_db": [-35.0] * 7} | changes

    def tell(self, type, at_s, **details):
        self.tap.events.append(Event(sample=at_s * RATE, rate=RATE, type=type, details=details))

    def _play(self):
        sample = 60 * RATE
        while not self._stopping.wait(BLOCK / RATE):
            self.tap.captured(sample, RATE, np.tile(tone(MICROPHONE_HZ, sample)[:, None], 7))
            audio = np.stack([tone(STREAM_HZ, sample), tone(0, sample)])
            self.tap.published(Output(sample, RATE, audio, [(BLOCK, [True, False], self.labels)]))
            sample += BLOCK
