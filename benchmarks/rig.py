"""A daemon that captures a PulseAudio null sink through PortAudio."""

import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tests.pulse import DEVICE, PulseServer
from tests.support import STREAMBSS, streambss


@contextmanager
def sound_server(rate=16000, channels=6):
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        server = PulseServer(Path(folder), channels, rate)
        server.env["XDG_STATE_HOME"] = folder
        stack.callback(server.kill)
        server.start()
        yield server


def endpoint_of(server):
    return f"ipc://{server.folder}/streams.sock"


def wait_until_ready(server):
    streambss("status", "--connect", endpoint_of(server), "--timeout", 120)


@contextmanager
def daemon(server, *arguments, **env):
    capture = ["--device", DEVICE, "--channels", str(server.channels), "--rate", str(server.rate)]
    command = [*STREAMBSS, "run", *capture, "--bind", endpoint_of(server), "--quiet", *arguments]
    with subprocess.Popen(command, env=server.env | env) as process:
        try:
            yield process
        finally:
            process.terminate()
