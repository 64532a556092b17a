"""Seeded: a recording that is cut, joined or re-encoded keeps its length and its channels."""

import numpy as np
import pytest

from streambss.errors import InputError
from tests.audio.recordings import KINDS, decode, encode, pitches, tones

EXACT = {"aifc", "alac", "bwf", "caf", "flac", "mkv", "mov", "oga", "rf64", "u8", "ulaw", "w64"}
EXACT |= {"wav"}
PADDING = 2400  # samples that a lossy encoder may add: two MP3 frames, or an ADPCM block
UNJOINABLE = {"aifc", "alac", "caf", "m4a", "mkv", "mov", "mp4", "w64", "webm"}  # they say so
NO_LENGTH = {"aac", "unsized-mp3"}

pytestmark = [pytest.mark.parametrize("seed", range(4)), pytest.mark.parametrize("kind", KINDS)]


def draw(kind, seed):
    random = np.random.default_rng([seed, *kind.encode()])
    channels = 2 if "mp3" in kind or kind == "adpcm" else [2, 6][seed % 2]
    rate = int(random.choice([16000, 48000 if kind in ("opus", "webm") else 44100]))
    return random, tones(random.integers(3 * rate, 5 * rate), channels, rate, seed), rate


def assert_same(found, samples, rate, padding):
    decoded, decoded_rate = found
    assert decoded_rate == rate
    assert 0 <= len(decoded) - len(samples) <= padding
    for part in decoded[: rate // 2], decoded[-rate // 2 :]:
        assert pitches(part, rate) == list(range(samples.shape[1]))


def test_re_encoded_twice(tmp_path, caplog, kind, seed):
    random, samples, rate = draw(kind, seed)
    first = decode(tmp_path / "a", encode(kind, samples, rate), int(random.integers(100, 9000)))
    assert_same(first, samples, rate, 0 if kind in EXACT else PADDING)
    other = random.choice(sorted(EXACT))
    assert_same(decode(tmp_path / "b", encode(other, *first)), first[0], rate, 0)
    assert caplog.messages == []


def test_cut_into_files_that_are_joined(tmp_path, caplog, kind, seed):
    random, samples, rate = draw(kind, seed)
    cuts = [int(random.integers(0.25 * len(samples), 0.4 * len(samples))), len(samples) * 2 // 3]
    content = b"".join(encode(kind, part, rate) for part in np.split(samples, cuts))
    if kind in UNJOINABLE:
        assert complaint(tmp_path / "a", content, caplog)
    else:
        padding = 0 if kind in EXACT else 3 * PADDING
        assert_same(decode(tmp_path / "a", content), samples, rate, padding)
        assert caplog.messages == []


def test_cut_short_it_says_so_and_keeps_its_channels(tmp_path, caplog, kind, seed):
    random, samples, rate = draw(kind, seed)
    content = encode(kind, samples, rate)
    share = random.uniform(0.6, 0.9)
    said = complaint(tmp_path / "a", content[: int(share * len(content))], caplog)
    assert said or kind in NO_LENGTH
    if not isinstance(said, InputError):
        decoded = decode(tmp_path / "a")[0]
        assert len(decoded) == pytest.approx(share * len(samples), abs=1.2 * rate)  # an Ogg page
        assert pitches(decoded, rate) == list(range(samples.shape[1]))


def complaint(path, content, caplog):
    try:
        decode(path, content)
    except InputError as error:
        return error
    return caplog.text
