"""`streambss separate` for a recording that is in memory."""

import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
from numpy.typing import ArrayLike

from streambss.audio.files import Recording
from streambss.batch import runner
from streambss.batch.bootstrap import Bootstrap
from streambss.batch.method import Job, Speaker
from streambss.batch.results.tracks import track_name
from streambss.config import ArrayConfig, array_config, load_config
from streambss.dsp import Real
from streambss.errors import InputError


@dataclass(frozen=True)
class Separation:
    audio: Real  # (streams, samples) at the input's rate and scale; there is always one stream
    speakers: list[Speaker]


def separate(
    samples: ArrayLike,
    rate: int,
    *,
    method: str = Job.method,
    speakers: int | None = None,
    dereverb: bool = True,
    array: ArrayConfig | Mapping[str, Any] | None = None,
    voices: Path | str | None = None,
    bootstrap: int = 0,
    seed: int = 0,
) -> Separation:
    """One stream per talker from (samples, channels), exactly as the command gives them."""
    given = np.asarray(samples, np.float32)
    if given.ndim != 2 or given.shape[1] > max(len(given), 64):
        raise InputError(f"expected (samples, channels), not {given.shape}")
    if rate % 1:
        raise InputError(f"the sample rate is {rate} Hz; give a whole number")
    given_options = {"separation.speakers": speakers, "separation.dereverb": dereverb}
    settings = load_config(None, given_options | {"voices.folder": voices})
    config = settings.model_copy(update={"array": array_config(array)})

    def read(size: int) -> Real:
        return given[recording.position :][:size]

    recording: Recording = Recording(
        "the array", int(rate), given.shape[1], len(given), False, read
    )
    with tempfile.TemporaryDirectory() as name:
        job = Job((), Path(name), config, method, bootstrap=Bootstrap(bootstrap, seed))
        runner.check_options(job)
        found = runner.METHODS[method](job, recording).separate(job.folder, lambda seconds: None)
        audio = np.zeros((1 + max([0, *(s.stream for s in found)]), len(given)), np.float32)
        for stream in {0, *(speaker.stream for speaker in found)}:
            audio[stream] = soundfile.read(job.folder / track_name(stream), dtype="float32")[0]
    return Separation(audio, found)
