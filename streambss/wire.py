"""The messages that the engine makes and subscribers receive, and their three-part encoding."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from streambss.errors import StreambssError
from streambss.private import runtime_folder

VERSION = 1
Format = Literal["f32le", "s16le"]
S16_FULL_SCALE = 32768
_F32LE = np.dtype("<f4")


@dataclass(slots=True, kw_only=True)
class Message:
    sample: int  # place on the input's timeline, counted at `rate`, latency removed
    rate: int
    # The publisher fills in the rest.
    seq: int = 0  # counts per topic
    run: str = ""  # changes when the daemon restarts
    time: float = 0.0  # Unix time at which `sample` was captured


@dataclass(slots=True, kw_only=True)
class Audio(Message):
    stream: int
    samples: NDArray[np.float32]
    speaker: int | None  # None while the stream is free or provisional
    name: str | None = None  # None for a stranger
    seat: str | None = None
    azimuth_deg: float | None = None
    elevation_deg: float | None = None


@dataclass(slots=True, kw_only=True)
class Frame(Audio):
    """One block of a live stream."""

    active: bool


@dataclass(slots=True, kw_only=True)
class Utterance(Audio):
    """One stretch of speech, filtered again after it ended."""


@dataclass(slots=True, kw_only=True)
class Event(Message):
    type: str
    details: dict[str, Any] = field(default_factory=dict)  # top-level header keys on the wire


@dataclass(slots=True, kw_only=True)
class Status(Message):
    details: dict[str, Any] = field(default_factory=dict)  # top-level header keys on the wire


@dataclass(slots=True, kw_only=True)
class Directions(Message):
    """Where everyone is, by the input up to `sample`."""

    sources: list[dict[str, Any]]  # stream, speaker, name, seat, the two angles and active


KINDS: dict[type[Message], str] = {
    Frame: "audio",
    Utterance: "utterance",
    Event: "event",
    Status: "status",
    Directions: "direction",
}
_HEADER_KEYS = {
    cls: [f.name for f in fields(cls) if f.name not in ("samples", "details")] for cls in KINDS
}
_CLASSES = {kind.encode(): (cls, {*_HEADER_KEYS[cls]}) for cls, kind in KINDS.items()}
# `default` turns NumPy scalars into Python's.
to_json = json.JSONEncoder(separators=(",", ":"), default=lambda value: value.item()).encode
_from_json = json.JSONDecoder().raw_decode


def topic(kind: type[Message], stream: int | None = None) -> bytes:
    """The topic of one stream's messages or, with no stream, the prefix of all of that kind."""
    return (f"{KINDS[kind]}/" if stream is None else f"{KINDS[kind]}/{stream}/").encode()


def topic_of(message: Message) -> bytes:
    return topic(type(message), message.stream if isinstance(message, Audio) else None)


def to_pcm(samples: NDArray[np.float32], format: Format) -> bytes:
    if format == "f32le":
        return samples.astype(_F32LE, copy=False).tobytes()
    scaled = np.rint(samples * S16_FULL_SCALE).clip(-S16_FULL_SCALE, S16_FULL_SCALE - 1)
    return scaled.astype("<i2").tobytes()


def from_pcm(payload: bytes, format: Format) -> NDArray[np.float32]:
    if format == "f32le":
        return np.frombuffer(payload, _F32LE)
    return np.frombuffer(payload, "<i2").astype(np.float32) / np.float32(S16_FULL_SCALE)


def header_of(message: Message) -> dict[str, Any]:
    header = {"v": VERSION} | {key: getattr(message, key) for key in _HEADER_KEYS[type(message)]}
    return message.details | header if isinstance(message, Event | Status) else header


def encode(message: Message, format: Format = "f32le") -> list[bytes]:
    """The topic, the JSON header and the payload."""
    header, payload = header_of(message), b""
    if isinstance(message, Audio):
        header["format"] = format
        payload = to_pcm(message.samples, format)
    return [topic_of(message), to_json(header).encode(), payload]


def decode(parts: Sequence[bytes]) -> Message:
    """The inverse of `encode`. Unknown header keys are details, or are ignored."""
    try:
        name, text, payload = parts
        (cls, known), header = _CLASSES[name.partition(b"/")[0]], _from_json(text.decode())[0]
        if (version := header.pop("v")) != VERSION:
            raise StreambssError(
                f"the daemon speaks protocol version {version} and this client {VERSION}; "
                "install the same release on both"
            )
        if issubclass(cls, Audio):
            samples = from_pcm(payload, header.pop("format"))
            if not known.issuperset(header):
                header = {key: value for key, value in header.items() if key in known}
            return cls(samples=samples, **header)
        details = {key: header.pop(key) for key in sorted(header.keys() - known)}
        return cls(**header) if cls is Directions else cls(**header | {"details": details})
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise StreambssError("received a message that is not ours; check the endpoint") from error


def default_endpoint() -> str:
    return os.environ.get("STREAMBSS_ENDPOINT") or f"ipc://{runtime_folder()}/streams.sock"
