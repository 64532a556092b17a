"""The file that carries what was learnt about a room across restarts."""

import hashlib
import logging
import os
from pathlib import Path

from streambss import private
from streambss.config import StateConfig
from streambss.errors import InputError
from streambss.live.separator import Separator

log = logging.getLogger(__name__)


class StateFile:
    """Trouble with it is logged and never stops the daemon."""

    def __init__(self, config: StateConfig, key: str) -> None:
        digest = hashlib.sha256(os.fsencode(key)).hexdigest()[:16]
        self.path = (config.folder or _default_folder()) / f"room-{digest}.state"
        self.interval_s = config.interval_s

    def load(self, separator: Separator) -> None:
        try:
            separator.restore(self.path.read_bytes(), whole=False)
            log.info("continuing from %s", self.path)
        except FileNotFoundError:
            pass
        except (OSError, InputError) as error:
            log.warning("starting afresh, without %s: %s", self.path, error)

    def save(self, separator: Separator) -> None:
        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            private.replace(self.path, separator.state())
        except OSError as error:
            log.warning("cannot save %s: %s", self.path, error.strerror)


def _default_folder() -> Path:
    if from_systemd := os.environ.get("STATE_DIRECTORY"):
        return Path(from_systemd)
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state", "streambss")
