"""CURVE keys, and both ends of an encrypted ZeroMQ connection.

A key folder holds `server.key`, and `allowed/NAME.pub` for each client that may connect.
A client needs one file, `NAME.key`: JSON with its `public` and `secret` keys and the `server`'s.
"""

import json
import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import zmq

from streambss import private
from streambss.errors import InputError

log = logging.getLogger(__name__)

SERVER = "server"
ZAP_DOMAIN = "streambss"
Z85_KEY = re.compile(r"[0-9a-zA-Z.\-:+=^!/*?&<>()\[\]{}@%$#]{40}")


def add_client(folder: Path, name: str) -> Path:
    """Allow a new client and return its key file. The first call makes the server's key too."""
    if not re.fullmatch(r"\w[\w.@-]{0,63}", name) or name.lower() == SERVER:
        raise InputError(f"{name!r} cannot name a client; use letters, digits, '-' and '_'")
    server, client = folder / f"{SERVER}.key", folder / f"{name}.key"
    allowed = folder / "allowed" / f"{name}.pub"
    if allowed.exists():
        raise InputError(f"{name} already has a key; delete {allowed} to revoke it")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    allowed.parent.mkdir(exist_ok=True)
    if not server.exists():
        _write_new_pair(server)
    public = _write_new_pair(client, server=_read(server, "public")[0].decode())
    allowed.write_text(public + "\n")
    return client


def server_keys(folder: Path) -> list[bytes]:
    """The public and the secret key."""
    return _read(folder / f"{SERVER}.key", "public", "secret")


def secure_client(socket: zmq.Socket[Any], key_file: Path) -> None:
    """Call before `connect`."""
    keys = _read(key_file, "public", "secret", "server")
    socket.curve_publickey, socket.curve_secretkey, socket.curve_serverkey = keys


@contextmanager
def secure_server(socket: zmq.Socket[Any], folder: Path) -> Iterator[None]:
    """Enter before `bind`, once per context. Only the folder's allowed clients get in."""
    from zmq.auth.thread import ThreadAuthenticator  # slow to import, and no client needs it

    socket.curve_publickey, socket.curve_secretkey = server_keys(folder)
    socket.curve_server = True
    socket.zap_domain = ZAP_DOMAIN.encode()
    authenticator = ThreadAuthenticator(socket.context)
    authenticator.start()
    authenticator.configure_curve_callback(ZAP_DOMAIN, _AllowList(folder / "allowed"))
    try:
        yield
    finally:
        authenticator.stop()


class _AllowList:
    """Reads the folder at every connection, so that a change needs no restart."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def callback(self, domain: str, key: bytes) -> bool:
        for path in self._folder.glob("*.pub"):
            try:
                if path.read_bytes().strip() == key:
                    return True
            except OSError as error:
                log.warning("cannot read %s: %s", path, error.strerror)
        log.debug("refused a client whose key is not in %s", self._folder)
        return False


def _write_new_pair(path: Path, **extra: str) -> str:
    public, secret = (key.decode() for key in zmq.curve_keypair())
    text = json.dumps({"public": public, "secret": secret, **extra}, indent=2)
    try:
        with private.create(path) as file:
            file.write(f"{text}\n".encode())
    except FileExistsError:
        raise InputError(f"{path} exists; move it away or choose another name") from None
    return public


def _read(path: Path, *names: str) -> list[bytes]:
    advice = "`streambss keys` makes one"
    try:
        content = json.loads(path.read_bytes())
        if all(Z85_KEY.fullmatch(content[name]) for name in names):
            return [content[name].encode() for name in names]
    except OSError as error:
        raise InputError(f"cannot read the key {path}: {error.strerror}; {advice}") from None
    except (KeyError, TypeError, ValueError):
        pass
    role = "client" if "server" in names else "server"
    raise InputError(f"{path} is not a {role}'s key file; {advice}")
