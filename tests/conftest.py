import os
import signal
import tempfile
from ctypes.util import find_library
from pathlib import Path

import pytest

pytest.register_assert_rewrite("tests.support")

from tests.pulse import PulseServer  # noqa: E402
from tests.support import require  # noqa: E402

# A shell's background job ignores SIGINT, and so would the processes that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return fail_skips_in_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return fail_skips_in_ci((yield))


def fail_skips_in_ci(report):
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"CI must run every test: {report.longrepr}"
    return report


@pytest.fixture(autouse=True)
def private_folder(monkeypatch):
    """Keeps default sockets and saved state away from the user's. Short enough for a socket.
    A killed client's janitor may still be writing in it at the end."""
    with tempfile.TemporaryDirectory(prefix="bss-", ignore_cleanup_errors=True) as folder:
        monkeypatch.setenv("XDG_RUNTIME_DIR", folder)
        monkeypatch.setenv("XDG_STATE_HOME", folder)
        monkeypatch.setenv("XDG_DATA_HOME", folder)
        monkeypatch.delenv("STREAMBSS_VOICE_MODEL", raising=False)
        for name in ("STREAMBSS_ENDPOINT", "STATE_DIRECTORY", "NOTIFY_SOCKET", "JOURNAL_STREAM"):
            monkeypatch.delenv(name, raising=False)
        yield Path(folder)


@pytest.fixture
def endpoint(private_folder):
    return f"ipc://{private_folder}/test.sock"


@pytest.fixture
def pulse(private_folder):
    """A running `PulseServer` with 6 channels at 16 kHz."""
    require("pulseaudio", "pactl", "paplay")
    if not find_library("portaudio"):
        pytest.skip("needs the PortAudio library")
    server = PulseServer(private_folder)
    try:
        server.start()
        yield server
    finally:
        server.kill()
