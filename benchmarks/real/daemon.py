"""What a subscriber gets when a recording is played into the daemon through PortAudio."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile as sf
from scipy import fft, signal

from benchmarks import rig
from streambss import Subscriber
from streambss.wire import Event, Frame, Message
from tests.support import PATIENCE_S

TAIL_S = 2  # after the player has finished, for what the server and the daemon still hold


@dataclass(frozen=True)
class Received:
    streams: np.ndarray  # (streams, samples), at the recording's rate and aligned with it
    speaker_ids: set[int]
    lost_s: float  # of the recording's span, in gaps of the input or in messages that never came


def play(recording: Path, run_options: list[str]) -> Received:
    mix, rate = sf.read(recording)
    messages = list(_messages(recording, rate, mix.shape[1], run_options))
    frames = [m for m in messages if isinstance(m, Frame)]
    first, end = frames[0].sample, max(f.sample + len(f.samples) for f in frames)
    streams = np.full((1 + max(f.stream for f in frames), end - first), np.nan)
    for frame in (f for f in frames if f.sample >= first):
        streams[frame.stream, frame.sample - first :][: len(frame.samples)] = frame.samples
    lost = np.isnan(streams).any(axis=0)
    streams = signal.resample_poly(np.nan_to_num(streams), rate, frames[0].rate, axis=1)
    start = offset(mix[:, 0], streams.sum(axis=0))
    within = slice(*(n * frames[0].rate // rate for n in (start, start + len(mix))))
    ids = {m.details["speaker"] for m in messages if isinstance(m, Event) and m.type == "joined"}
    return Received(streams[:, start:][:, : len(mix)], ids, lost[within].sum() / frames[0].rate)


def offset(microphone: np.ndarray, heard: np.ndarray) -> int:
    """The sample of `heard` at which the microphone's signal starts, by GCC-PHAT.

    The streams are scaled to that microphone, so they have no delay against it."""
    size = fft.next_fast_len(len(heard) + len(microphone))
    cross = fft.rfft(heard, size) * fft.rfft(microphone, size).conj()
    return int(fft.irfft(cross / (np.abs(cross) + 1e-30), size)[: len(heard)].argmax())


def _messages(path: Path, rate: int, channels: int, run_options: list[str]) -> Iterator[Message]:
    with (
        rig.sound_server(rate, channels) as server,
        rig.daemon(server, *run_options) as daemon,
        Subscriber(rig.endpoint_of(server), kinds=[Frame]) as subscriber,
    ):
        deadline = time.monotonic() + PATIENCE_S
        while not isinstance(subscriber.receive(1), Frame):
            if daemon.poll() is not None or time.monotonic() > deadline:
                raise SystemExit(f"{path}: the daemon published no audio")
        with server.play(path) as player:
            while player.poll() is None:
                yield from filter(None, [subscriber.receive(0.1)])
        deadline = time.monotonic() + TAIL_S
        while time.monotonic() < deadline:
            yield from filter(None, [subscriber.receive(0.1)])
        if player.returncode or daemon.poll() is not None:
            raise SystemExit(f"{path}: the player or the daemon failed")
