"""The optional dependencies, by their names in pyproject.toml."""

from importlib.util import find_spec

from streambss.errors import InputError

MODULES = {
    "cluster": "distributed",
    "dashboard": "aiohttp",
    "metrics": "prometheus_client",
    "plot": "matplotlib",
    "voices": "onnxruntime",
    "whisper": "faster_whisper",
    "wyoming": "wyoming",
}


def installed(extra: str) -> bool:
    """Without the time that importing it would take."""
    return bool(find_spec(MODULES[extra]))


def require(extra: str) -> None:
    if not installed(extra):
        raise InputError(
            f"the {extra} extra is missing; in a clone of streambss, run: pip install '.[{extra}]'"
        )
