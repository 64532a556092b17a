"""A sound device as an input that outlives unplugging and dead or frozen sound servers."""

import fcntl
import logging
import os
import select
import subprocess
import sys
import time
from contextlib import suppress
from multiprocessing import Pipe
from typing import Any

import numpy as np

from streambss.audio.arrivals import Arrivals
from streambss.audio.capture import Absent, Block, Found, Request, clock
from streambss.audio.source import Chunk
from streambss.errors import InputError

log = logging.getLogger(__name__)

SILENCE_S = 1.5  # an open device that delivers nothing for this long is dead
OPENING_S = 10.0  # the same while it is being looked for and opened
RETRY_S = 0.5
PIPE_BYTES = 1 << 20  # waits here while the daemon is busy: 2.7 s of 6 channels at 16 kHz


class Device:
    """A `Source` that supervises a capture process, and replaces it whenever it fails."""

    real_time = True

    def __init__(self, name: str | None, channels: int | None, rate: int | None, wait: bool):
        self.name = name or "the default input"
        self.state_key: str | None = name or "default"
        self.shape: tuple[int, int] | None = None
        self.problem: str | None = None
        self._request, self._wait = Request(name, channels, rate), wait
        self._arrivals = Arrivals(0.0)
        self._block = 0
        self._broken = False
        self._child: _CaptureProcess | None = None
        self._deadline = 0.0  # for the child's next report or, with no child, for the next child
        try:
            while not self.shape and not self.problem:
                self.read(OPENING_S)
        except BaseException:
            self.close()
            raise

    def start(self, block: int) -> None:
        if self._child and not self._block:
            self._child.order(block)
            self._deadline = clock() + OPENING_S
        elif block != self._block:
            self.suspect()
        self._block = block

    def read(self, timeout_s: float) -> Chunk | None:
        if not self._child:
            if (wait_s := self._deadline - clock()) > 0:
                time.sleep(min(wait_s, timeout_s))
                return None
            self._child, self._broken = _CaptureProcess(self._request), True
            self._deadline = clock() + OPENING_S
        match report := self._child.report(timeout_s):
            case (float(), _, _):
                return self._chunk(report)
            case None:
                if clock() > self._deadline:
                    self._fail(f"{self.name} does not answer; check its cable and sound server")
            case EOFError():
                self._fail(self.problem or f"the capture from {self.name} stopped")
            case InputError() if not self._block:
                raise report
            case InputError():
                self._fail(str(report))
            case Absent(reason):
                self._note(reason)
                self._deadline = clock() + OPENING_S
            case Found(name, channels, rate):
                self.name, self.shape = name, (channels, rate)
                self._request = Request(self._request.device, channels, rate, insist=True)
                self._deadline = clock() + OPENING_S
                if self._block:
                    self._child.order(self._block)
        return None

    def suspect(self) -> None:
        """When a source goes, PulseAudio moves its streams to another. Reopening by name tells."""
        self.close()
        self._deadline = 0.0

    def close(self) -> None:
        if self._child:
            self._child.kill()
            self._child = None

    def _chunk(self, block: Block) -> Chunk:
        assert self.shape
        (arrival_s, overflowed, data), (channels, rate) = block, self.shape
        self._arrivals.block_s = block_s = self._block / rate
        lost = self._arrivals.place(arrival_s, overflowed or self._broken)
        now = clock()
        self._broken, self.problem, self._deadline = False, None, now + SILENCE_S
        return Chunk(
            samples=np.frombuffer(data, np.float32).reshape(-1, channels),
            time=time.time() - (now - self._arrivals.end_s) - block_s,
            lost=None if lost is None else lost * self._block,
        )

    def _note(self, problem: str) -> None:
        if not self.shape and not self._wait:
            raise InputError(problem)
        self.problem = problem

    def _fail(self, problem: str) -> None:
        self.close()
        self._deadline = clock() + RETRY_S
        self._note(problem)


class _CaptureProcess:
    def __init__(self, request: Request) -> None:
        their_orders, self._orders = Pipe(duplex=False)
        self._reports, their_reports = Pipe(duplex=False)
        with suppress(AttributeError, OSError):  # only Linux can, and only within a user's quota
            fcntl.fcntl(self._reports, fcntl.F_SETPIPE_SZ, PIPE_BYTES)
        program = "from streambss.audio.capture import main; main()"
        with their_orders, their_reports:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", program, str(their_reports.fileno())],
                stdin=their_orders.fileno(),
                pass_fds=[their_reports.fileno()],
                env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
                stderr=None if log.isEnabledFor(logging.DEBUG) else subprocess.DEVNULL,
                process_group=0,  # Ctrl-C is for the daemon
            )
        self._poll = select.poll()
        self._poll.register(self._reports, select.POLLIN)
        self.order(request)

    def order(self, order: Request | int) -> None:
        with suppress(BrokenPipeError):  # its death shows in the next report
            self._orders.send(order)

    def report(self, timeout_s: float) -> Any:
        try:
            return self._reports.recv() if self._poll.poll(timeout_s * 1000) else None
        except (EOFError, OSError):
            return EOFError()

    def kill(self) -> None:
        self._process.kill()
        with suppress(subprocess.TimeoutExpired):  # stuck in a driver; subprocess reaps it later
            self._process.wait(RETRY_S)
        self._orders.close()
        self._reports.close()
