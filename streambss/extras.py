"""The optional dependencies, by their names in pyproject.toml."""

from importlib.util import find_spec

from streambss.errors import InputError

MODULES = {
    "cluster": "distributed",
    "dashboard": "aiohttp",
    "metrics": "prometheus_client",
    "plot": "matplotlib",
    "whisper": "faster_whisper",
    "wyoming": "wyoming",
}


def require(extra: str) -> None:
    """Refuses if it is not installed, without the time that importing it would take."""
    if not find_spec(MODULES[extra]):
        raise InputError(
            f"the {extra} extra is missing; in a clone of streambss, run: pip install '.[{extra}]'"
        )
