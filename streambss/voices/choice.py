"""Which voice model is in use."""

import os
from functools import cache
from pathlib import Path

from streambss import extras
from streambss.voices.files import fetched_model
from streambss.voices.neural import Neural
from streambss.voices.prints import Model
from streambss.voices.spectral import Spectral


def best_model() -> Model:
    """The one that the user names, or the fetched one if it can be run, or the spectral one."""
    if named := os.environ.get("STREAMBSS_VOICE_MODEL"):
        extras.require("voices")
        return _load(Path(named))
    if extras.installed("voices") and os.path.isfile(fetched_model()):  # noqa: PTH113
        return _load(fetched_model())
    return Spectral()


@cache
def _load(path: Path) -> Model:
    return Neural(path)
