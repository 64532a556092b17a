import asyncio
import logging
import subprocess
import sys
import threading
from contextlib import closing

import numpy as np
import pytest

from streambss import InputError, StreambssError, Subscriber
from streambss.curve import add_client
from streambss.wire import Directions, Event, Frame, Status, Utterance
from tests.clients.support import BLOCK, RATE, Publisher, frame, frames, noise, utterance
from tests.support import PATIENCE_S, wait_for

END = ("end", {"reason": "end_of_input"})


def outline(messages):
    return [(m.type, m.details) if isinstance(m, Event) else (type(m), m.stream) for m in messages]


def collect_async(subscriber):
    async def collect():
        return [message async for message in subscriber]

    return asyncio.run(collect())


@pytest.mark.parametrize("collect", [list, collect_async])
def test_it_yields_typed_messages_until_the_input_ends(endpoint, publisher, collect):
    with Subscriber(endpoint) as subscriber:
        publisher.wait("audio/", "utterance/")
        publisher.send(frame(0, noise(BLOCK), 1), Status(sample=0, rate=RATE))
        publisher.send(utterance(1, noise(RATE), 2))
        publisher.end()
        messages = collect(subscriber)
    assert outline(messages) == [(Frame, 1), (Utterance, 2), END]
    np.testing.assert_array_equal(messages[1].samples, noise(RATE))


@pytest.mark.parametrize(("kinds", "topic"), [([Directions], "direction/"), ([Frame], "audio/1/")])
def test_directions_come_only_to_those_who_ask(endpoint, publisher, kinds, topic):
    directions = Directions(sample=0, rate=RATE, sources=[{"stream": 0, "azimuth_deg": 41.0}])
    with Subscriber(endpoint, kinds=kinds, streams=[1]) as subscriber:
        publisher.wait(topic)
        publisher.send(directions, frame(0, noise(8), 1))
        publisher.end()
        message, _ = subscriber
    assert message == directions if Directions in kinds else isinstance(message, Frame)


def test_it_takes_only_the_kinds_and_streams_asked_for(endpoint, publisher):
    with Subscriber(endpoint, kinds=[Frame], streams=[1]) as subscriber:
        publisher.wait("audio/1/")
        publisher.send(*(frame(0, noise(8), s) for s in (0, 1, 10)), utterance(0, noise(8), 1))
        publisher.end()
        assert outline(subscriber) == [(Frame, 1), END]


def test_a_hole_is_a_loss_but_joining_late_is_not(endpoint, publisher):
    publisher.send(*frames([noise(9 * BLOCK)]), lose=True)
    with Subscriber(endpoint) as subscriber:
        publisher.wait("audio/")
        for blocks, lose in [(1, False), (3, True), (1, False)]:
            publisher.send(*frames([noise(blocks * BLOCK)]), lose=lose)
        publisher.end()
        lost = ("lost", {"topic": "audio/0/", "messages": 3})
        assert outline(subscriber) == [(Frame, 0), lost, (Frame, 0), END]
    assert subscriber.lost == 3


def test_a_stalled_reader_holds_little_and_accounts_for_the_rest(endpoint):
    with closing(Publisher(endpoint, backlog=10)) as publisher, Subscriber(endpoint) as subscriber:
        publisher.wait("audio/")
        publisher.send(*frames([noise(20_000 * BLOCK)]))
        sent, received = 20_000, 0
        while received + subscriber.lost < sent:
            if not (message := subscriber.receive(0.2)):
                publisher.send(frame(0, noise(BLOCK)))
                sent += 1
                assert sent < 20_500
            received += isinstance(message, Frame)
    assert received + subscriber.lost == sent
    assert subscriber.lost > 10_000


def test_it_follows_the_daemon_through_a_restart(endpoint, publisher):
    with Subscriber(endpoint) as subscriber:
        publisher.wait("audio/")
        publisher.send(frame(0, noise(8)))
        publisher.end("stopped")
        before = [subscriber.receive(PATIENCE_S) for _ in range(2)]
        publisher.restart()
        publisher.send(frame(0, noise(8)), lose=True)
        after = []
        reader = threading.Thread(target=lambda: after.extend(subscriber), daemon=True)
        reader.start()
        publisher.wait("audio/")
        publisher.send(frame(8, noise(8)))
        publisher.end()
        reader.join(PATIENCE_S)
    lost = ("lost", {"topic": "audio/0/", "messages": 1})
    assert outline(before) == [(Frame, 0), ("end", {"reason": "stopped"})]
    assert outline(after) == [("restarted", {}), lost, (Frame, 0), END]


def test_it_says_that_it_waits_for_an_absent_daemon(endpoint, caplog):
    caplog.set_level(logging.INFO)
    with Subscriber(endpoint) as subscriber:
        wait_for(lambda: subscriber.receive(0) or endpoint in caplog.text)
        assert "waiting" in caplog.text
        threading.Timer(0.1, subscriber.stop).start()
        assert list(subscriber) == []


def test_a_cancelled_wait_loses_nothing(endpoint, publisher):
    async def scenario(subscriber):
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(anext(aiter(subscriber)), 0.05)
        publisher.send(frame(7, noise(8)))
        return await asyncio.wait_for(anext(aiter(subscriber)), PATIENCE_S)

    with Subscriber(endpoint) as subscriber:
        publisher.wait("audio/")
        assert asyncio.run(scenario(subscriber)).sample == 7


def test_it_speaks_curve(tmp_path):
    key = add_client(tmp_path, "laptop")
    with (
        closing(Publisher("tcp://127.0.0.1:*", tmp_path)) as publisher,
        Subscriber(publisher.endpoint, key=key) as subscriber,
    ):
        publisher.wait()
        publisher.end()
        assert outline(subscriber) == [END]


@pytest.mark.parametrize("fault", ["no key", "revoked", "another daemon's", "needs none"])
def test_a_refused_key_is_an_error_and_not_silence(tmp_path, fault):
    key = add_client(tmp_path / "ours", "laptop")
    (tmp_path / "ours/allowed/laptop.pub").unlink()
    key = {"no key": None, "another daemon's": add_client(tmp_path / "other", "x")}.get(fault, key)
    keys = None if fault == "needs none" else tmp_path / "ours"
    with (
        closing(Publisher("tcp://127.0.0.1:*", keys)) as publisher,
        Subscriber(publisher.endpoint, key=key) as subscriber,
        pytest.raises(InputError, match="refused"),
    ):
        subscriber.receive(60)


@pytest.mark.parametrize("endpoint", ["nonsense", "tcp://127.0.0.1", "ipc:///" + "x" * 200])
def test_a_bad_endpoint_is_refused(endpoint):
    with pytest.raises(InputError, match="tcp://HOST:PORT"):
        Subscriber(endpoint)


def test_another_program_s_messages_are_an_error(endpoint, publisher):
    with Subscriber(endpoint) as subscriber:
        publisher.wait()
        publisher.send_parts([b"event/", b"hello"])
        with pytest.raises(StreambssError, match="not ours"):
            subscriber.receive(PATIENCE_S)


def test_importing_it_loads_nothing_heavy():
    code = "import sys; from streambss import Subscriber; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "zmq" in loaded
    assert not loaded & {"asyncio", "numba", "pydantic", "scipy", "sounddevice", "soundfile"}
