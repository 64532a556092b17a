"""The ZeroMQ side: numbers and stamps every message, and encodes those that someone wants."""

import json
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import zmq

from streambss import wire
from streambss.config import OutputConfig
from streambss.daemon.endpoint import bound
from streambss.live.output import Label, Output

LINGER_MS = 1000  # for the last messages to leave; a stalled subscriber delays the exit this long
MAX_INCOMING_BYTES = 4096  # subscribers send only a handshake and topics
STATUS = wire.topic(wire.Status)
PLACE, PLACE_KEYS = b'{"sample":%d,"time":%.6f,"seq":', ("sample", "time", "seq")
# Plain integers: pyzmq's enums cost more than the calls that they are passed to.
MORE, EVENTS, READABLE = int(zmq.SNDMORE), int(zmq.EVENTS), int(zmq.POLLIN)


class Publisher:
    """Never blocks: a subscriber whose queue is full misses messages, and sees that in `seq`."""

    def __init__(self, socket: zmq.Socket[Any], format: wire.Format) -> None:
        self.format = format
        self.origin = time.time()  # Unix time of sample 0, as of the newest input
        self._socket = socket
        self._run = secrets.token_hex(8)
        self._send = super(zmq.Socket, socket).send  # without a wrapper that doubles its cost
        self._counts: dict[bytes, int] = {}
        self._form: object = None  # what `_templates` were made for
        self._templates: list[tuple[bytes, bytes]] = []
        self._prefixes: tuple[bytes, ...] = ()

    @property
    def has_listener(self) -> bool:
        """Whether anyone subscribes to more than the status."""
        return any(not prefix or not STATUS.startswith(prefix) for prefix in self._prefixes)

    @property
    def wants_utterances(self) -> bool:
        topic = wire.topic(wire.Utterance)
        return topic.startswith(self._prefixes) or any(p.startswith(topic) for p in self._prefixes)

    def take_subscriptions(self, timeout_s: float = 0) -> bool:
        """Note who came and went. True if there was any change."""
        if timeout_s:
            self._socket.poll(round(timeout_s * 1000))
        changed = False
        while self._socket.get(EVENTS) & READABLE:  # type: ignore[operator]
            notice, changed = self._socket.recv(), True
            if notice.startswith(b"\1"):
                self._prefixes = tuple({*self._prefixes, notice[1:]})
            elif notice.startswith(b"\0"):  # sent only when a prefix's last subscriber goes
                self._prefixes = tuple(set(self._prefixes) - {notice[1:]})
        return changed

    def send(self, message: wire.Message) -> None:
        if (seq := self._count(wire.topic_of(message))) is not None:
            message.seq, message.run = seq, self._run
            message.time = round(self.origin + message.sample / message.rate, 6)
            self._socket.send_multipart(wire.encode(message, self.format))

    def send_audio(self, output: Output) -> None:
        """Like sending each of `output.frames()`, at a fraction of the cost."""
        start, messages = 0, []
        for length, active, labels in output.blocks:
            if (form := (output.rate, self.format, active, labels)) != self._form:
                self._form = form
                self._templates = [_template(self._run, n, *form) for n in range(len(labels))]
            sample = output.sample + start
            place = PLACE % (sample, self.origin + sample / output.rate)
            pcm = wire.to_pcm(output.audio[:, start : start + length], self.format)
            size = len(pcm) // len(labels)
            for n, (topic, rest) in enumerate(self._templates):
                if (seq := self._count(topic)) is not None:
                    header = b"%s%d%s" % (place, seq, rest)
                    messages.append((topic, header, pcm[n * size : (n + 1) * size]))
            start += length
        send = self._send
        for topic, header, pcm in messages:  # in one go, so that ZeroMQ's thread wakes once
            send(topic, MORE)
            send(header, MORE)
            send(pcm)

    def _count(self, topic: bytes) -> int | None:
        """The next message's `seq`, or None if nobody wants it."""
        seq = self._counts.get(topic, 0)
        self._counts[topic] = seq + 1
        return seq if topic.startswith(self._prefixes) else None


def _template(
    run: str,
    stream: int,
    rate: int,
    format: wire.Format,
    active: list[bool],
    labels: tuple[Label, ...],
) -> tuple[bytes, bytes]:
    """A frame's topic, and what follows PLACE and `seq` in its header."""
    frame = wire.Frame(
        sample=0,
        rate=rate,
        run=run,
        stream=stream,
        samples=np.zeros(0, np.float32),
        active=active[stream],
        **labels[stream].fields(),
    )
    topic, header, _ = wire.encode(frame, format)
    rest = {key: value for key, value in json.loads(header).items() if key not in PLACE_KEYS}
    return topic, b"," + wire.to_json(rest).encode().removeprefix(b"{")


@contextmanager
def open_publisher(output: OutputConfig) -> Iterator[Publisher]:
    with zmq.Context() as context, context.socket(zmq.XPUB) as socket:
        socket.sndhwm = output.queue
        socket.linger = LINGER_MS
        socket.maxmsgsize = MAX_INCOMING_BYTES
        socket.xpub_verbose = True
        socket.tcp_keepalive = True  # frees the queue of a machine that vanished
        with bound(socket, output):
            yield Publisher(socket, output.format)
