"""Where the daemon may bind, and binding there without harming or exposing anything."""

import errno
import fcntl
import grp
import ipaddress
import logging
import os
import re
import socket
import stat
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import zmq

from streambss import curve
from streambss.config import OutputConfig
from streambss.errors import InputError
from streambss.private import own_runtime_folder, runtime_folder

log = logging.getLogger(__name__)


def check(output: OutputConfig) -> None:
    """Refuse what is malformed or would open the room to strangers. Binds nothing."""
    if output.keys:
        curve.server_keys(output.keys)
    if output.group:
        _group_id(output.group)
    if path := _socket_path(output.bind):
        if len(os.fsencode(path)) > zmq.IPC_PATH_MAX_LEN:
            raise InputError(f"{path} is too long for a socket; use {zmq.IPC_PATH_MAX_LEN} bytes")
        if os.path.lexists(path) and not stat.S_ISSOCK(path.lstat().st_mode):
            raise InputError(f"{path} exists and is not a socket; bind to another path")
    elif not is_loopback(_tcp_host(output.bind)) and not output.keys:
        raise InputError(
            f"{output.bind} would let the network hear the room; make keys with "
            "`streambss keys` and give --keys or output.keys, or bind to 127.0.0.1"
        )


@contextmanager
def bound(server: zmq.Socket[Any], output: OutputConfig, option: str = "--bind") -> Iterator[None]:
    """Binds the socket, and closes it on the way out. `option` is what chose the endpoint."""
    check(output)
    with ExitStack() as stack:
        if output.keys:
            stack.enter_context(curve.secure_server(server, output.keys))
        try:
            if path := _socket_path(output.bind):
                _bind_file(server, path, output.group, stack)
            else:
                server.ipv6 = "[" in output.bind
                server.bind(output.bind.replace("//localhost:", "//127.0.0.1:"))
                if not output.keys:
                    log.warning("every user of this machine can listen to %s", output.bind)
        except (OSError, zmq.ZMQError) as error:
            if error.errno in (errno.EADDRINUSE, errno.EWOULDBLOCK):
                raise InputError(
                    f"{output.bind} is in use; stop the daemon that has it, or choose "
                    f"another endpoint with {option}"
                ) from None
            raise InputError(
                f"cannot bind {output.bind}: {os.strerror(error.errno or 0)}; "
                f"choose another endpoint with {option}"
            ) from None
        # Before the authenticator stops: without one, CURVE lets any client in.
        stack.callback(server.close)
        yield


def _bind_file(server: zmq.Socket[Any], path: Path, group: str | None, stack: ExitStack) -> None:
    """ZeroMQ would replace whatever is there, even another process's socket."""
    if path.parent == runtime_folder():
        own_runtime_folder()
    lock = os.open(f"{path}.lock", os.O_RDONLY | os.O_CREAT | os.O_NOFOLLOW, 0o600)
    stack.callback(os.close, lock)
    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    with socket.socket(socket.AF_UNIX) as probe:
        probe.setblocking(False)
        if (code := probe.connect_ex(str(path))) not in (errno.ENOENT, errno.ECONNREFUSED):
            raise OSError(code or errno.EADDRINUSE, "")
    umask = os.umask(0o177)
    try:
        server.bind(f"ipc://{path}")
    finally:
        os.umask(umask)
    stack.callback(path.unlink, missing_ok=True)
    if group:
        try:
            if path.stat().st_gid != _group_id(group):  # the system unit's sandbox forbids chown
                os.chown(path, -1, _group_id(group))
        except PermissionError:
            raise InputError(f"this user is not in the group {group!r}; add it first") from None
        path.chmod(0o660)


def _socket_path(endpoint: str) -> Path | None:
    if not endpoint.startswith("ipc://"):
        return None
    path = Path(endpoint.removeprefix("ipc://"))
    # An abstract or wildcard socket has no file whose mode could keep other users out.
    if not path.name or str(path).startswith(("@", "*")) or not str(path).isprintable():
        raise InputError(f"{endpoint} names no file; write ipc:///path/to/streams.sock")
    return path


def _tcp_host(endpoint: str) -> str:
    match = re.fullmatch(r"tcp://(.+):(\d{1,5})", endpoint)
    if not match or not 0 < int(match[2]) < 65536:
        raise InputError(f"{endpoint!r} is not an endpoint; write ipc:///PATH or tcp://HOST:PORT")
    return match[1].strip("[]")


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _group_id(name: str) -> int:
    try:
        return grp.getgrnam(name).gr_gid
    except (KeyError, ValueError):
        raise InputError(f"there is no group {name!r}; create it, or change output.group") from None
