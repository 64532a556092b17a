"""Files as recorders leave them."""

import os
import signal
import struct
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import soundfile as sf

from streambss.audio.files import open_recording
from streambss.errors import InputError
from tests.audio.recordings import decode, encode, pitches, tones
from tests.support import PATIENCE_S

RATE = 16000
STEREO = tones(4 * RATE, 2, RATE)


@pytest.fixture
def pipe(tmp_path):
    """Makes a FIFO that a thread writes these pieces to. An Event among them is waited for."""
    os.mkfifo(path := tmp_path / "pipe")

    def write(pieces):
        with path.open("wb", buffering=0) as file:
            for piece in pieces:
                piece.wait(PATIENCE_S) if isinstance(piece, threading.Event) else file.write(piece)

    def start(*pieces):
        threading.Thread(target=write, args=[pieces], daemon=True).start()
        return path

    return start


def stating(size, content):
    """A WAV with this size of data in its header."""
    content, data = bytearray(content), content.index(b"data")
    struct.pack_into("<I", content, 4, min(data + size, 0xFFFFFFFF))
    struct.pack_into("<I", content, data + 4, size)
    return bytes(content)


@pytest.mark.parametrize("stated", [0, 1001 * 6])
@pytest.mark.parametrize("kind", ["u8", "ulaw"])
def test_an_unfinished_wav_of_8_bits(tmp_path, kind, stated):
    (whole := tmp_path / "whole.wav").write_bytes(encode(kind, tones(RATE, 6, RATE), RATE))
    found = decode(tmp_path / "a", stating(stated, whole.read_bytes()))[0]
    np.testing.assert_array_equal(found, sf.read(whole, dtype="float32")[0])


@pytest.mark.parametrize("channels", [1, 3, 7, 8, 16, 32])
@pytest.mark.parametrize("format", ["WAVEX", "AIFF"])
def test_any_number_of_channels_keeps_its_order(tmp_path, format, channels):
    samples = np.tile(np.arange(channels, dtype=np.float32) / 64, (999, 1))
    sf.write(tmp_path / "a", samples, RATE, "PCM_24", format=format)
    np.testing.assert_array_equal(decode(tmp_path / "a")[0], samples)


@pytest.mark.parametrize("placeholder", [0x7FFFF000, 0xFFFFFFFF], ids=["sox", "ffmpeg"])
def test_a_piped_wav_runs_past_its_placeholder(pipe, caplog, placeholder):
    header = encode("rf64", STEREO[:0], RATE)
    header = b"RIFF\0\0\0\0WAVE" + header[header.index(b"fmt ") :]
    filler, count = bytes(1 << 22), placeholder // (1 << 22) + 1
    path = pipe(stating(placeholder, header), *[filler] * count, STEREO.tobytes())
    with open_recording([path]) as recording:
        for _ in range(count * 8):
            recording.read(len(filler) // 64)
        np.testing.assert_array_equal(recording.read(10 * RATE), STEREO)
    assert caplog.messages == []


def test_a_piped_wav_s_own_chunks_are_not_audio(pipe):
    content = bytearray(encode("wav", STEREO, RATE) + b"cue \4\0\0\0\0\0\0\0")
    struct.pack_into("<I", content, 4, len(content) - 8)
    assert len(decode(pipe(content))[0]) == len(STEREO)


def test_a_piped_wav_is_passed_on_as_it_arrives(pipe):
    content, more = stating(0xFFFFFFFF, encode("wav", STEREO[:128], RATE)), threading.Event()

    def first_block():
        with open_recording([pipe(content, more)]) as recording:
            return recording.read(128)

    with ThreadPoolExecutor() as pool:
        try:
            assert pool.submit(first_block).result(PATIENCE_S / 4).shape == (128, 2)
        finally:
            more.set()


@pytest.mark.parametrize("kind", ["flac", "mkv", "mp3", "ogg"])
def test_a_pipe_gives_what_the_file_does(tmp_path, pipe, caplog, kind):
    content = encode(kind, STEREO, RATE)
    piped, stored = decode(pipe(content))[0], decode(tmp_path / "a", content)[0]
    np.testing.assert_array_equal(piped[: len(stored)], stored)
    assert len(piped) - len(stored) < 1152  # MP3's padding
    assert caplog.messages == []


def test_a_piped_mp4_whose_index_comes_last_is_refused(pipe):
    with pytest.raises(InputError, match="name the file"):
        decode(pipe(encode("mov", STEREO, RATE)))


@pytest.mark.parametrize("sent", [100, 900_000], ids=["opening", "reading"])
def test_ctrl_c_on_a_stalled_pipe_is_not_the_end_of_the_recording(pipe, sent):
    content, never = encode("flac", tones(60 * RATE, 2, RATE), RATE), threading.Event()
    threading.Timer(1, signal.pthread_kill, [threading.get_ident(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        decode(pipe(content[:sent], never))
    never.set()


def test_an_mp3_whose_bit_rate_falls_and_that_states_no_length(tmp_path, caplog):
    content = encode("vbr-mp3", np.concatenate([STEREO, 0 * STEREO]), RATE)
    content = content.replace(b"Xing", bytes(4))
    assert len(decode(tmp_path / "a", content)[0]) / RATE == pytest.approx(8.1, abs=0.1)
    assert caplog.messages == []


@pytest.mark.parametrize("kind", ["flac", "ogg", "opus"])
def test_a_damaged_stretch_is_named_and_keeps_its_place(tmp_path, caplog, kind):
    content = bytearray(encode(kind, STEREO, RATE))
    middle = len(content) * 6 // 10
    content[middle : middle + 200] = bytes(200)
    found = decode(tmp_path / "a", content)[0]
    assert len(found) / RATE == pytest.approx(4, abs=0.02)
    assert pitches(found[-RATE // 4 :], RATE) == [0, 1]
    assert "are missing" in caplog.text


def test_a_damaged_block_of_adpcm_is_reported(tmp_path):
    content = bytearray(encode("adpcm", STEREO, RATE))
    content[30_000:33_000] = b"\x7f" * 3000
    with pytest.raises(InputError, match="damaged after 2 s"):
        decode(tmp_path / "a", content)


@pytest.mark.parametrize("kind", ["wav", "mp3", "ogg", "flac"])
@pytest.mark.parametrize(("channels", "rate"), [(1, RATE), (2, 44100)])
def test_joined_files_of_different_formats_are_refused(tmp_path, kind, channels, rate):
    content = encode(kind, STEREO, RATE) + encode(kind, tones(2 * rate, channels, rate), rate)
    with pytest.raises(InputError, match=r"separate each|damaged after 4 s"):
        decode(tmp_path / "a", content)


def test_of_several_tracks_the_widest_is_read_and_that_is_said(tmp_path, caplog):
    content = encode("mov", STEREO, RATE, tones(RATE, 6, RATE))
    assert decode(tmp_path / "a", content)[0].shape == (RATE, 6)
    assert "2 audio tracks, and only track 2" in caplog.text
    with pytest.raises(InputError, match=r"2 mono tracks.*--mics"):
        decode(tmp_path / "a", encode("mov", STEREO[:, :1], RATE, STEREO[:, 1:]))


def test_a_tag_need_not_be_utf_8(tmp_path):
    content = encode("flac", STEREO, RATE)
    assert b"Lavf" in content
    assert len(decode(tmp_path / "a", content.replace(b"Lavf", b"Caf\xe9"))[0]) == len(STEREO)


def test_a_playlist_opens_no_other_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "other.wav").write_bytes(encode("wav", STEREO, RATE))
    with pytest.raises(InputError, match="as audio"):
        decode(tmp_path / "a", b"ffconcat version 1.0\nfile other.wav\n")


@pytest.mark.parametrize("channels", range(3, 10))
def test_vorbis_from_libsndfile_keeps_the_order_that_it_was_written_in(tmp_path, channels):
    hertz = 40 + 10 * np.arange(channels)  # low enough for a bass channel
    sf.write(
        tmp_path / "a.ogg", 0.3 * np.sin(2 * np.pi * np.outer(range(RATE), hertz) / RATE), RATE
    )
    spectra = np.abs(np.fft.rfft(decode(tmp_path / "a.ogg")[0], RATE, axis=0))
    assert spectra.argmax(axis=0).tolist() == hertz.tolist()
