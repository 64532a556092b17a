import json

import numpy as np
import pytest

from streambss import wire
from streambss.errors import StreambssError


def frame(samples):
    samples = np.array(samples, np.float32)
    return wire.Frame(sample=128, rate=16000, stream=1, samples=samples, speaker=7, active=True)


def test_a_frame_is_three_parts_that_need_only_json():
    topic, header, payload = wire.encode(frame([0.5, -0.25]))
    contract = {"v": 1, "seq": 0, "sample": 128, "rate": 16000, "format": "f32le", "speaker": 7}
    assert topic == b"audio/1/"
    assert json.loads(header).items() >= (contract | {"active": True}).items()
    assert payload == b"\0\0\0\x3f\0\0\x80\xbe"


def test_16_bit_audio_is_rounded_and_clipped_not_wrapped():
    decoded = wire.decode(wire.encode(frame([0.25, 0.9 / 32768, 3, -3]), "s16le"))
    assert (decoded.samples * 32768).tolist() == [8192, 1, 32767, -32768]


def test_details_are_top_level_keys_and_come_back():
    event = wire.Event(sample=5, rate=8000, type="gap", details={"samples": np.int64(64)})
    parts = wire.encode(event)
    assert json.loads(parts[1])["samples"] == 64
    assert wire.decode(parts) == event


def test_directions_come_back_and_keys_from_a_later_release_are_ignored():
    sources = [{"stream": None, "speaker": 3, "azimuth_deg": 41.0, "active": False}]
    directions = wire.Directions(sample=5, rate=8000, sources=sources)
    topic, header, payload = wire.encode(directions)
    assert (topic, json.loads(header)["sources"], payload) == (b"direction/", sources, b"")
    later = json.dumps(json.loads(header) | {"turned_deg": 10}).encode()
    assert wire.decode([topic, header, payload]) == wire.decode([topic, later, b""]) == directions


@pytest.mark.parametrize(
    "parts",
    [
        [b"hello"],
        [b"weather/", b'{"v":1}', b""],
        [b"event/", b"[1]", b""],
        [b"event/", b'{"v":1}', b""],
        [b"event/", b'{"v":2,"sample":0,"rate":8000,"type":"gap"}', b""],
        [*wire.encode(frame([0]))[:2], b"odd"],
    ],
)
def test_foreign_messages_are_refused(parts):
    with pytest.raises(StreambssError):
        wire.decode(parts)
