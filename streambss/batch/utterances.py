"""A recording as the utterances that a recogniser needs."""

import heapq
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from operator import attrgetter
from pathlib import Path

import numpy as np
import soundfile as sf
from scipy.ndimage import uniform_filter1d

from streambss.audio.files import Recording, open_recording
from streambss.batch.method import Job, Speaker
from streambss.batch.runner import METHODS
from streambss.errors import StreambssError
from streambss.live.separator import Separator
from streambss.wire import Utterance

LONGEST_S = 20.0  # a longer turn is cut, in the second half of this
PAUSE_S = 0.2  # at the middle of the quietest stretch of this length


@contextmanager
def utterances(job: Job, advance: Callable[[float], None]) -> Iterator[Iterator[Utterance]]:
    """Of a job that has passed `check`. `live` gives them as they end, and the other methods as
    they begin. Nothing is written in the job's folder."""
    with open_recording(job.inputs, job.raw) as recording:
        if job.method == "live":
            yield _live(job, recording, advance)
            return
        with tempfile.TemporaryDirectory(prefix="streambss-") as folder:
            try:
                speakers = METHODS[job.method](job, recording).separate(Path(folder), advance)
            except OSError as error:
                raise StreambssError(
                    f"separating {recording.name} into {folder} failed: {error.strerror}; "
                    "set TMPDIR to a folder with more room"
                ) from None
            each = [turns_of(speaker, Path(folder)) for speaker in speakers]
            yield heapq.merge(*each, key=attrgetter("sample"))


def _live(job: Job, recording: Recording, advance: Callable[[float], None]) -> Iterator[Utterance]:
    options = job.config.engine_options()
    separator = Separator(recording.channels, recording.rate, utterances=True, **options)
    for chunk in recording.chunks(recording.rate):
        yield from separator.process(chunk).utterances
        advance(len(chunk) / recording.rate)
    yield from separator.flush().utterances


def turns_of(speaker: Speaker, folder: Path) -> Iterator[Utterance]:
    """Their turns, cut from their file."""
    with sf.SoundFile(folder / speaker.file) as file:
        rate = file.samplerate
        for start_s, end_s in speaker.turns:
            start, end = max(0, round(start_s * rate)), min(round(end_s * rate), file.frames)
            while start < end:
                file.seek(start)
                samples = file.read(min(end - start, round(LONGEST_S * rate)), "float32")
                if start + len(samples) < end:
                    power = uniform_filter1d(np.square(samples), round(PAUSE_S * rate))
                    first, last = len(samples) // 2, min(len(samples), end - start - rate)
                    samples = samples[: first + power[first:last].argmin()]
                yield Utterance(
                    stream=speaker.stream,
                    speaker=next(iter(speaker.speaker_ids), None),
                    seat=speaker.seat,
                    sample=start,
                    rate=rate,
                    samples=samples,
                )
                start += len(samples)
