"""A real daemon that plays a file in real time, for the clients' benchmarks."""

import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tests.support import STREAMBSS


@contextmanager
def paced_process(recording: Path, *options: str) -> Iterator[tuple[str, int]]:
    """Gives its endpoint and process id. The file starts when a subscriber joins."""
    with tempfile.TemporaryDirectory() as folder:
        endpoint = f"ipc://{folder}/streams.sock"
        command = [*STREAMBSS, "run", "--input", str(recording), "--bind", endpoint, *options]
        with subprocess.Popen([*command, "--wait-for-subscriber", "--quiet"]) as daemon:
            try:
                yield endpoint, daemon.pid
            finally:
                daemon.terminate()


@contextmanager
def paced_daemon(recording: Path, *options: str) -> Iterator[str]:
    with paced_process(recording, *options) as (endpoint, _):
        yield endpoint
