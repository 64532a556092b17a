"""Each stream as a microphone of the desktop's sound server."""

import fcntl
import logging
import os
import re
import subprocess
import sys
import termios
from contextlib import ExitStack, suppress
from pathlib import Path

from streambss.clients import pulse
from streambss.errors import InputError, StreambssError
from streambss.private import own_runtime_folder
from streambss.wire import Frame, to_pcm

log = logging.getLogger(__name__)

STALE_S = 0.25  # unread for this long, audio is discarded: who opens a microphone hears the present


class Microphone:
    """One source, and the FIFO that feeds it without ever blocking."""

    def __init__(self, name: str, stream: int, folder: Path, rate: int) -> None:
        self.rate, self._path = rate, folder / f"{stream}.fifo"
        pulse.add_source(name, stream, self._path, rate)
        self._path.chmod(0o600)  # PulseAudio insists on making it, for all; the folder is private
        self._fifo = os.open(self._path, os.O_WRONLY | os.O_NONBLOCK)
        log.info("stream %d is the microphone %s_%d", stream, name, stream)

    def write(self, frame: Frame) -> None:
        unread = int.from_bytes(fcntl.ioctl(self._fifo, termios.FIONREAD, bytes(4)), sys.byteorder)
        with suppress(BlockingIOError):
            if unread > STALE_S * self.rate * frame.samples.itemsize:
                with os.fdopen(os.open(self._path, os.O_RDONLY | os.O_NONBLOCK), "rb", 0) as reader:
                    reader.read(unread)
            os.write(self._fifo, to_pcm(frame.samples, "f32le"))

    def close(self) -> None:
        os.close(self._fifo)


class VirtualMics:
    """Makes the source NAME_STREAM at a stream's first frame.

    A janitor process removes the sources when this one closes or dies. If both die at once, the
    next start does.
    """

    def __init__(self, name: str) -> None:
        if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}", name):
            raise InputError(f"{name!r} cannot name microphones; use letters, digits, '-' and '_'")
        self._name, self._folder = name, own_runtime_folder() / f"mics-{name}"
        self._microphones: dict[int, Microphone] = {}
        self._folder.mkdir(mode=0o700, exist_ok=True)
        with ExitStack() as stack:
            lock = stack.enter_context((self._folder / "lock").open("w"))
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise InputError(
                    f"the microphones {name!r} exist already; stop their owner, or give --name"
                ) from None
            pulse.remove_sources(name, self._folder)
            janitor = subprocess.Popen(
                [sys.executable, "-P", "-m", pulse.__name__, name, self._folder],
                stdin=subprocess.PIPE,
                env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
                pass_fds=[lock.fileno()],  # so that it never removes a successor's sources
                start_new_session=True,
            )
            stack.callback(janitor.communicate)
            stack.callback(self._disconnect)
            self._resources = stack.pop_all()

    def write(self, frame: Frame) -> None:
        if any(microphone.rate != frame.rate for microphone in self._microphones.values()):
            self._disconnect()
            pulse.remove_sources(self._name, self._folder)
        if frame.stream not in self._microphones:
            microphone = Microphone(self._name, frame.stream, self._folder, frame.rate)
            self._microphones[frame.stream] = microphone
        try:
            self._microphones[frame.stream].write(frame)
        except BrokenPipeError:
            raise StreambssError("the sound server dropped a microphone; start again") from None

    def close(self) -> None:
        self._resources.close()

    def _disconnect(self) -> None:
        while self._microphones:
            self._microphones.popitem()[1].close()
