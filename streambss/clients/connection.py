"""A socket to the daemon that says why it is silent. ZeroMQ alone would wait without a word."""

import logging
import sys
import time
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path

import zmq

from streambss.curve import secure_client
from streambss.errors import InputError

log = logging.getLogger(__name__)

LARGEST_MESSAGE = 1 << 24  # bytes; a 20 s utterance has 1.3 million
QUIET_S = 1.0  # before an absent daemon is mentioned
UNANSWERED_MS = 10_000  # a connection that takes nothing for this long is made anew
HANG_UPS = 10  # mid-handshake and before any success: a wrong key, not a daemon that just died

_REFUSED = zmq.EVENT_HANDSHAKE_FAILED_AUTH | zmq.EVENT_HANDSHAKE_FAILED_PROTOCOL
_HUNG_UP = zmq.EVENT_HANDSHAKE_FAILED_NO_DETAIL
_WATCHED = _REFUSED | _HUNG_UP | zmq.EVENT_HANDSHAKE_SUCCEEDED | zmq.EVENT_DISCONNECTED


class Connection:
    def __init__(
        self,
        endpoint: str,
        topics: Iterable[bytes],
        *,
        key: Path | None,
        backlog: int,
        timeout_s: float,
        kind: int = zmq.SUB,
    ) -> None:
        self.linger_ms = 0  # how long closing waits for what was sent to leave
        self._endpoint = endpoint
        self._absent_since: float | None = time.monotonic()
        self._hang_ups: int | None = 0  # None once a handshake has succeeded
        with ExitStack() as stack:
            context: zmq.Context[zmq.Socket[bytes]] = zmq.Context()
            stack.callback(lambda: context.destroy(self.linger_ms))
            self.socket = context.socket(kind)
            self._reading = [(self.socket, int(zmq.POLLIN))]  # polled bare, the cheapest way
            if kind == zmq.PUSH:
                self.socket.sndhwm, self.socket.immediate = backlog, True  # none for an absent peer
                self.socket.tcp_maxrt = UNANSWERED_MS  # probing pauses while data is under way
            self.socket.rcvhwm, self.socket.maxmsgsize = backlog, LARGEST_MESSAGE
            self.socket.rcvtimeo = round(1e3 * timeout_s)
            self.socket.ipv6 = "[" in endpoint
            # A host that loses power closes nothing; only probing finds that it is gone.
            self.socket.tcp_keepalive = 1
            self.socket.tcp_keepalive_idle = self.socket.tcp_keepalive_intvl = 5
            if key:
                secure_client(self.socket, key)
            for topic in topics:
                self.socket.subscribe(topic)
            self._monitor = self.socket.get_monitor_socket(_WATCHED)
            stack.callback(self.socket.disable_monitor)
            try:
                self.socket.connect(endpoint)
            except zmq.ZMQError as error:
                raise InputError(
                    f"cannot connect to {endpoint!r}: {zmq.strerror(error.errno or 0)}; "
                    "give ipc://PATH or tcp://HOST:PORT"
                ) from None
            self._resources = stack.pop_all()

    def read(self) -> list[bytes]:
        """The parts of one message; none after the timeout."""
        parts: list[bytes] = []
        try:
            # Half the cost of recv_multipart. Any other number of parts then fails to decode.
            while len(parts) < 3:
                parts.append(self.socket.recv())
        except zmq.Again:
            self.check()
        return parts

    def is_readable(self) -> bool:
        """Asking also resets the socket's descriptor, which signals only changes."""
        return bool(zmq.zmq_poll(self._reading, 0))

    def check(self) -> None:
        """Raise if the daemon will not have this client, and mention one that is absent."""
        while self._monitor.poll(0):
            event = int.from_bytes(self._monitor.recv_multipart()[0][:2], sys.byteorder)
            if event == zmq.EVENT_HANDSHAKE_SUCCEEDED:
                self._absent_since = self._hang_ups = None
            elif event == zmq.EVENT_DISCONNECTED and self._hang_ups is None:
                self._absent_since = time.monotonic()
            elif event == _HUNG_UP and self._hang_ups is not None:
                self._hang_ups += 1
            if event & _REFUSED or self._hang_ups == HANG_UPS:
                raise InputError(
                    f"{self._endpoint} refused this client; give a key that `streambss keys` made "
                    "for that daemon, or no key if it has none"
                )
        if self._absent_since and time.monotonic() - self._absent_since > QUIET_S:
            log.info("waiting for the daemon (`streambss run`) at %s", self._endpoint)
            self._absent_since = None

    def close(self) -> None:
        self._resources.close()
