"""Where the dashboard may be served, its thread, and how its link reaches the user alone."""

import asyncio
import logging
import os
import secrets
import socket
import ssl
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from streambss import extras, private
from streambss.config import DashboardConfig
from streambss.daemon.dashboard.tap import Tap
from streambss.daemon.endpoint import is_loopback
from streambss.errors import InputError

log = logging.getLogger(__name__)

LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")


def check(config: DashboardConfig) -> None:
    if not config.enabled:
        return
    extras.require("dashboard")
    if not config.host.strip("0.:*"):
        raise InputError(f"dashboard.host is {config.host}; give the one address that browsers use")
    if not _encryption(config) and not is_loopback(config.host):
        raise InputError(
            f"a dashboard on {config.host} would let the network hear the room; "
            "give dashboard.certificate, or keep it on 127.0.0.1 and use an SSH tunnel"
        )


@contextmanager
def serve(config: DashboardConfig, tap: Tap) -> Iterator[None]:
    """Serves from a thread of its own, if it is enabled."""
    check(config)
    if not config.enabled:
        yield
        return
    from streambss.daemon.dashboard.server import Server

    token, encryption, host = secrets.token_urlsafe(24), _encryption(config), config.host
    server = Server(tap, token, {host.lower(), *LOOPBACK_NAMES})
    site = f"{'https' if encryption else 'http'}://{f'[{host}]' if ':' in host else host}"
    with _listen(config) as listener:
        port = listener.getsockname()[1]
        with _announced(f"{site}:{port}/#{token}", port):
            serving = server.run(listener, encryption)
            thread = threading.Thread(target=asyncio.run, args=[serving], name="dashboard")
            thread.start()
            try:
                yield
            finally:
                server.stopping = True
                thread.join()


def _encryption(config: DashboardConfig) -> ssl.SSLContext | None:
    if not config.certificate:
        return None
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    try:
        context.load_cert_chain(config.certificate, password="")  # or OpenSSL would ask for one
    except OSError:
        raise InputError(
            f"cannot use the certificate {config.certificate}; "
            "give one readable PEM file that holds it and its key, with no passphrase"
        ) from None
    return context


def _listen(config: DashboardConfig) -> socket.socket:
    family = socket.AF_INET6 if ":" in config.host else socket.AF_INET
    try:
        return socket.create_server((config.host, config.port), family=family)
    except (OSError, TypeError) as error:  # the second is for a name that cannot be one
        reason = str(getattr(error, "strerror", error)).partition(" (while")[0]
        raise InputError(
            f"cannot serve the dashboard on {config.host} port {config.port}: {reason}; "
            "change dashboard.port or dashboard.host"
        ) from None


@contextmanager
def _announced(link: str, port: int) -> Iterator[None]:
    """The link holds the token, so it goes to a private file and a terminal, never to a log."""
    folder = Path(os.environ.get("RUNTIME_DIRECTORY") or private.own_runtime_folder())
    path = folder / f"dashboard-{port}.url"
    path.unlink(missing_ok=True)
    with private.create(path) as file:
        file.write(f"{link}\n".encode())
    log.info("the dashboard's link is in %s", path)
    if sys.stdout and sys.stdout.isatty():
        print(f"Dashboard: {link}", flush=True)
    try:
        yield
    finally:
        path.unlink(missing_ok=True)
