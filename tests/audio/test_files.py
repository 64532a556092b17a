import os
import struct
import threading

import numpy as np
import pytest
import soundfile as sf

from streambss.audio.files import open_recording
from streambss.errors import InputError

# Exact in every format from 16 bits up.
SAMPLES = np.random.default_rng(0).integers(-9000, 9000, (5000, 3)).astype(np.float32) / 32768


def read(*paths, raw=None):
    with open_recording(paths, raw) as recording:
        return np.concatenate(list(recording.chunks(777)))


@pytest.fixture
def wav(tmp_path):
    def write(format="WAV", subtype="PCM_16", name="take.wav", samples=SAMPLES, rate=48000):
        sf.write(os.fsencode(tmp_path / name), samples, rate, subtype, format=format)
        return tmp_path / name

    return write


KINDS = [
    *[(f, s) for f in ("WAV", "WAVEX", "RF64") for s in ("PCM_16", "PCM_24", "PCM_32", "FLOAT")],
    ("WAV", "DOUBLE"),
]


@pytest.mark.parametrize("kind", [*KINDS, ("FLAC", "PCM_16"), ("FLAC", "PCM_24")])
def test_every_format_gives_the_same_samples(wav, kind):
    np.testing.assert_array_equal(read(wav(*kind)), SAMPLES)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("stated", [0, 1200, 0x7FFFFFFF, 0xFFFFFFFF])
def test_a_header_that_a_recorder_never_finished(wav, kind, stated):
    path = wav(*kind)
    content = bytearray(path.read_bytes())
    data = content.index(b"data")
    if kind[0] == "RF64":
        struct.pack_into("<QQQ", content, 20, data + stated, stated, 0)
    else:
        struct.pack_into("<I", content, 4, min(data + stated, 0xFFFFFFFF))
        struct.pack_into("<I", content, data + 4, stated)
    path.write_bytes(content + b"\1")  # cut off within a frame
    np.testing.assert_array_equal(read(path), SAMPLES)


TITLE = b"LIST\x10\0\0\0INFOINAM\4\0\0\0abc\0"


@pytest.mark.parametrize("tail", [TITLE, TITLE[:-2], b"TAG" + b" " * 125])
def test_tags_after_the_samples_are_not_audio(wav, tail):
    path = wav()
    path.write_bytes(path.read_bytes() + tail)
    np.testing.assert_array_equal(read(path), SAMPLES)


def test_a_tag_may_follow_an_odd_size_without_padding(tmp_path):
    sf.write(path := tmp_path / "odd.wav", np.zeros((5, 3)), 16000, "PCM_24")
    path.write_bytes(path.read_bytes()[:-1] + TITLE)
    np.testing.assert_array_equal(read(path), np.zeros((5, 3)))


def test_a_flac_that_does_not_state_its_length(wav):
    path = wav("FLAC")
    content = bytearray(path.read_bytes())
    content[22:26] = bytes(4)
    path.write_bytes(content)
    np.testing.assert_array_equal(read(path), SAMPLES)


def test_a_damaged_flac_is_reported(wav):
    path = wav("FLAC", samples=np.tile(SAMPLES, (10, 1)))
    path.write_bytes(path.read_bytes()[:100_000])
    with pytest.raises(InputError, match="damaged after"):
        read(path)


@pytest.mark.parametrize("name", ["no extension", "x.raw", "[red]é\n.flac", "latin\udce9.wav"])
def test_the_name_does_not_matter(wav, name):
    np.testing.assert_array_equal(read(wav(name=name)), SAMPLES)


@pytest.mark.parametrize(("format", "raw"), [("WAV", None), ("RAW", "S24_LE:48000:3")])
def test_a_pipe(wav, tmp_path, format, raw):
    content = wav(format, "PCM_24").read_bytes()
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[content], daemon=True).start()
    np.testing.assert_array_equal(read(pipe, raw=raw), SAMPLES)


def test_a_file_per_microphone_may_end_early(wav, caplog):
    paths = [wav(name=f"{n}.wav", samples=SAMPLES[: 5000 - 1000 * n, n]) for n in range(3)]
    expected = SAMPLES.copy()
    expected[4000:, 1] = expected[3000:, 2] = 0
    np.testing.assert_array_equal(read(*paths), expected)
    assert "differ in length" in caplog.text


@pytest.mark.parametrize(
    ("content", "raw", "message"),
    [
        (None, None, "No such file"),
        (b"", None, "empty"),
        (b"minutes of the meeting", None, "--raw"),
        (b"RIFF\0\0\0\0WAVEfmt ", None, "as audio"),
        (b"1234", "s16le:16000", "FORMAT:RATE:CHANNELS"),
    ],
)
def test_what_is_not_audio_is_refused(tmp_path, content, raw, message):
    if content is not None:
        (tmp_path / "x.wav").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read(tmp_path / "x.wav", raw=raw)
