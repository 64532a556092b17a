from types import SimpleNamespace

import numpy as np
import pytest

from streambss import ArrayConfig, Separator
from streambss.daemon import monitor

RATE = 16000


@pytest.fixture
def listen(monkeypatch):
    """Plays seconds of noise to two microphones, beside a loud loopback, and gives the status."""
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now, process_time=lambda: 0.0)
    monkeypatch.setattr(monitor, "time", clock)
    watch, rng = monitor.Monitor(), np.random.default_rng(0)
    separator = Separator(3, RATE, array=ArrayConfig(playback_channels=[2]))

    def listen(seconds, level):
        for _ in range(seconds):
            watch.report("running", None, separator, None)
            separator.process(rng.standard_normal((RATE, 3)) * [level, level, 0.1])
            clock.now += 1
        status = watch.report("running", None, separator, None)
        return status["healthy"], status["problems"]

    return listen


def test_an_array_is_not_healthy_until_it_has_been_heard(listen):
    assert listen(0, 0) == listen(2, 0) == (False, [])
    assert listen(1, 1e-4) == (True, [])


@pytest.mark.parametrize("level", [0, 1e-5], ids=["zeros", "dither"])
def test_a_muted_array_is_reported_until_it_sounds_again(listen, level):
    assert listen(1, 0.01) == listen(2, level) == (True, [])
    healthy, [problem] = listen(5, level)
    assert not healthy and "every microphone is silent" in problem
    assert listen(1, 0.01) == (True, [])
