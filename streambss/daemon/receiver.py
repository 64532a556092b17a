"""An array on another machine as the input: the far end of `streambss send`."""

import logging
import time
from contextlib import ExitStack

import numpy as np
import zmq
from numpy.typing import NDArray

from streambss.audio import packet
from streambss.audio.arrivals import Arrivals
from streambss.audio.capture import clock
from streambss.audio.source import Chunk
from streambss.config import InputConfig, OutputConfig
from streambss.daemon.endpoint import bound, check
from streambss.errors import InputError

log = logging.getLogger(__name__)

SILENCE_S = 1.5  # a sender that is quiet for this long has gone, and another may take its place
BACKLOG = 250  # packets: two seconds


def listening(wanted: InputConfig) -> OutputConfig:
    """Where to bind and with which keys, checked."""
    if not wanted.receive or not wanted.sender_keys:
        raise InputError(
            "receiving needs both --receive and --sender-keys (input.receive, input.sender_keys); "
            "make the keys with `streambss keys`"
        )
    check(address := OutputConfig(bind=wanted.receive, keys=wanted.sender_keys))
    return address


class Receiver:
    """A `Source`. It follows one sender at a time, and its timeline runs on through any outage."""

    real_time = True

    def __init__(self, wanted: InputConfig) -> None:
        address = listening(wanted)
        self.name = endpoint = address.bind
        self.state_key: str | None = endpoint
        self.shape: tuple[int, int] | None = None
        self._absent = f"no sender is heard on {endpoint}; start `streambss send` beside the array"
        self.problem: str | None = self._absent
        self._last: packet.Header | None = None  # with `sample` moved on to the next one due
        self._heard_s = -np.inf
        self._rival = ""
        self._first: Chunk | None = None
        self._arrivals = Arrivals(0.0)
        self._reading = self._started = False
        with ExitStack() as stack:
            context = stack.enter_context(zmq.Context())
            self._socket = socket = stack.enter_context(context.socket(zmq.PULL))
            socket.linger, socket.rcvhwm, socket.maxmsgsize = 0, BACKLOG, packet.LARGEST_BYTES
            socket.tcp_keepalive = True  # frees the connection of a board that lost power
            stack.enter_context(bound(socket, address, "--receive"))
            self._resources = stack.pop_all()

    def start(self, block: int) -> None:
        self._started = True  # the sender chooses the size

    def read(self, timeout_s: float) -> Chunk | None:
        if not self._reading:
            self._reading, deadline = True, clock() + SILENCE_S
            while self._socket.poll(0) and clock() < deadline:  # it piled up during the start
                self._socket.recv_multipart()
        if not self._started:  # the daemon first needs to see the shape
            self._first = self._receive(timeout_s)
            return None
        first, self._first = self._first, None
        return first or self._receive(timeout_s)

    def suspect(self) -> None:
        """Only the sender could reopen the device."""

    def close(self) -> None:
        self._resources.close()

    def _receive(self, timeout_s: float) -> Chunk | None:
        problem = self.problem or self._absent
        if self._socket.poll(round(1000 * timeout_s)):
            try:
                header, samples = packet.unpack(self._socket.recv_multipart())
            except ValueError:
                problem = "the sender's messages are not understood; use the same release on both"
            else:
                if not (refusal := self._refusal(header)):
                    return self._chunk(header, samples)
                problem = refusal
        if clock() - self._heard_s > SILENCE_S:
            self.problem = problem
        return None

    def _refusal(self, header: packet.Header) -> str | None:
        if self.shape not in (None, (header.channels, header.rate)):
            return (
                f"the sender now has {header.channels} channels at {header.rate} Hz; "
                "restore its settings, or restart the daemon"
            )
        if not (last := self._last):
            return None
        if header.run == last.run and header.sample < last.sample:
            return self._absent  # left over from a connection that the sender has replaced
        if header.run != last.run and clock() - self._heard_s < SILENCE_S:
            if header.run != self._rival:
                self._rival = header.run
                log.warning("another sender, %s, must wait until the first has gone", header.name)
            return self._absent
        return None

    def _chunk(self, header: packet.Header, samples: NDArray[np.float32]) -> Chunk:
        now, arrivals, last = clock(), self._arrivals, self._last
        arrivals.block_s = len(samples) / header.rate
        lost = None
        if last and last.run != header.run:  # it counts afresh, so only the clock can tell
            lost = max(0, round((now - arrivals.end_s) * header.rate) - len(samples))
        elif last and (header.sample, header.breaks) != (last.sample, last.breaks):
            lost = header.sample - last.sample
        arrivals.end_s += (lost or 0) / header.rate
        arrivals.place(now)  # for the time alone: a slow network is no loss
        header.sample += len(samples)
        self._last, self._heard_s, self.problem = header, now, None
        self.name, self.shape = header.name, (header.channels, header.rate)
        return Chunk(samples, time.time() - (now - arrivals.end_s) - arrivals.block_s, lost)
