"""The demo room at 8 kHz, which halves the work, and ways to separate it."""

from functools import cache

import numpy as np
import soundfile as sf
from scipy.signal import resample_poly

from streambss.batch import runner
from streambss.batch.method import Job
from streambss.config import load_config
from streambss.demo import room
from streambss.demo.score import match

RATE = 8000


def halved(signals, axis):
    return resample_poly(signals, 1, 2, axis=axis).astype(np.float32)


def heard(dry, seats=None):
    """The dry speech and (samples, microphones), from dry speech at the room's rate."""
    return halved(dry, 1), halved(room.mix(dry, seats), 0)


def only(speech, *spans_s):
    """The talker's sentences that start within those seconds."""
    kept = np.zeros_like(room.speech(3)[speech])
    for start, stop, _ in room.sentences(speech):
        if any(low <= start / room.RATE < high for low, high in spans_s):
            kept[start:stop] = room.speech(3)[speech, start:stop]
    return kept


@cache
def overlapping(talkers=2, seconds=10):
    return heard(room.speech(talkers)[:, : seconds * room.RATE])


def worst_sdr(dry, streams, rate=RATE):
    assert len(streams) >= len(dry)
    return min(sdr for _, sdr in match(dry, streams, rate))


def separate_file(path, folder, overrides=None, method="live", **options):
    job = Job((path,), folder, load_config(None, overrides), method, **options)
    runner.check(job)
    return runner.run(job)


def tracks(folder):
    return np.stack([sf.read(path, dtype="float32")[0] for path in sorted(folder.glob("*.wav"))])
