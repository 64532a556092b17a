"""Recordings in which each channel is known by its tone, saved as recorders and editors do."""

import io

import av
import numpy as np
import soundfile as sf

from streambss.audio.files import open_recording

LAYOUTS = {1: "mono", 2: "stereo", 6: "5.1"}
PITCHES_HZ = np.array([310, 470, 690, 70, 930, 1210])  # codecs keep only the bass of 5.1's fourth

FFMPEG = {  # container, codec and the container's options
    "aac": ("adts", "aac", {}),
    "aifc": ("aiff", "pcm_f32be", {}),
    "alac": ("ipod", "alac", {}),
    "bwf": ("wav", "pcm_s24le", {"write_bext": "1"}),
    "caf": ("caf", "pcm_s16le", {}),
    "flac": ("flac", "flac", {}),
    "m4a": ("ipod", "aac", {}),
    "mkv": ("matroska", "flac", {}),
    "mov": ("mov", "pcm_s24le", {}),
    "mp3": ("mp3", "libmp3lame", {}),
    "mp3-in-wav": ("wav", "libmp3lame", {}),
    "mp4": ("mp4", "aac", {}),
    "oga": ("oga", "flac", {}),
    "opus": ("ogg", "libopus", {}),
    "unsized-mp3": ("mp3", "libmp3lame", {"write_xing": "0"}),
    "webm": ("webm", "libopus", {}),
}
LIBSNDFILE = {
    "adpcm": {"format": "WAV", "subtype": "IMA_ADPCM"},
    "ogg": {"format": "OGG", "subtype": "VORBIS"},
    "rf64": {"format": "RF64", "subtype": "FLOAT"},
    "u8": {"format": "WAV", "subtype": "PCM_U8"},
    "ulaw": {"format": "WAV", "subtype": "ULAW"},
    "vbr-mp3": {"format": "MP3", "bitrate_mode": "VARIABLE", "compression_level": 0.3},
    "w64": {"format": "W64", "subtype": "PCM_16"},
    "wav": {"format": "WAV", "subtype": "PCM_16"},
}
KINDS = [*FFMPEG, *LIBSNDFILE]


def tones(length, channels, rate, seed=0):
    phases = 2 * np.pi * np.outer(np.arange(length) / rate, PITCHES_HZ[:channels])
    noise = np.random.default_rng(seed).normal(0, 0.01, phases.shape)
    return (0.3 * np.sin(phases) + noise).astype(np.float32)


def pitches(samples, rate):
    """Which of the tones is the strongest in each channel."""
    peaks_hz = np.abs(np.fft.rfft(samples, axis=0)).argmax(0) * rate / len(samples)
    return np.abs(peaks_hz[:, None] - PITCHES_HZ).argmin(1).tolist()


def encode(kind, samples, rate, *more_tracks):
    file = io.BytesIO()
    if kind in LIBSNDFILE:
        sf.write(file, samples, rate, **LIBSNDFILE[kind])
        return file.getvalue()
    format, codec, options = FFMPEG[kind]
    with av.open(file, "w", format, container_options=options) as container:
        tracks = [samples, *more_tracks]
        streams = [container.add_stream(codec, rate, layout=LAYOUTS[t.shape[1]]) for t in tracks]
        for stream, track in zip(streams, tracks, strict=True):
            for start in range(0, len(track), 1024):
                packed = np.ascontiguousarray(track[start : start + 1024]).reshape(1, -1)
                frame = av.AudioFrame.from_ndarray(packed, "flt", stream.layout.name)
                frame.rate, frame.pts = rate, start
                container.mux(stream.encode(frame))
            container.mux(stream.encode(None))
    return file.getvalue()


def decode(path, content=None, size=4001):
    """The samples and the rate, as the product reads them."""
    if content is not None:
        path.write_bytes(content)
    with open_recording([path]) as recording:
        nothing = np.empty((0, recording.channels), np.float32)
        return np.concatenate([nothing, *recording.chunks(size)]), recording.rate
