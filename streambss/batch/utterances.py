"""A recording as the utterances that a recogniser needs."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import soundfile as sf

from streambss.audio.files import Recording, open_recording
from streambss.batch.method import Job, Speaker
from streambss.batch.results.tracks import track_name
from streambss.batch.runner import METHODS
from streambss.batch.turns import Turns
from streambss.dsp.pauses import pause
from streambss.errors import StreambssError
from streambss.live.separator import Separator
from streambss.wire import Message, Utterance

LONGEST_S = 12.0  # a longer turn is cut, in the second half of this
SHORTEST_S = 2.0  # of what a cut leaves over


def as_live(job: Job, advance: Callable[[float], None]) -> Iterator[Message]:
    """With the events, as the daemon would publish them. The job has passed `check`."""
    with open_recording(job.inputs, job.raw, job.config.array.playback_channels) as recording:
        options = job.config.engine_options()
        separator = Separator(recording.channels, recording.rate, utterances=True, **options)
        for chunk in recording.chunks(recording.rate):
            output = separator.process(chunk)
            yield from (*output.events, *output.utterances)
            advance(len(chunk) / recording.rate)
        output = separator.flush()
        yield from (*output.events, *output.utterances)


@dataclass(frozen=True)
class Talker:
    """Iterates over their turns, which are read from their file as they are needed."""

    speaker: Speaker
    folder: Path

    def __iter__(self) -> Iterator[Utterance]:
        speaker = self.speaker
        with sf.SoundFile(self.folder / speaker.file) as file:
            rate = file.samplerate
            longest, shortest = round(LONGEST_S * rate), round(SHORTEST_S * rate)
            for start_s, end_s in speaker.turns:
                start, end = max(0, round(start_s * rate)), min(round(end_s * rate), file.frames)
                while (left := end - start) > 0:
                    file.seek(start)
                    samples = file.read(min(left, longest), "float32")
                    if left > longest:
                        samples = samples[: pause(samples, rate, longest // 2, left - shortest)]
                    yield Utterance(
                        stream=speaker.stream,
                        speaker=next(iter(speaker.speaker_ids), None),
                        name=speaker.name,
                        seat=speaker.seat,
                        sample=start,
                        rate=rate,
                        samples=samples,
                    )
                    start += len(samples)


def separated(job: Job, advance: Callable[[float], None]) -> list[Talker]:
    """Of a job that has passed `check`, and whose folder is a temporary one."""
    with open_recording(job.inputs, job.raw, job.config.array.playback_channels) as recording:
        return talkers_of(recording, job, advance)


def talkers_of(recording: Recording, job: Job, advance: Callable[[float], None]) -> list[Talker]:
    try:
        speakers = METHODS[job.method](job, recording).separate(job.folder, advance)
    except OSError as error:
        raise StreambssError(
            f"separating {recording.name} into {job.folder} failed: {error.strerror}; "
            "set TMPDIR to a folder with more room"
        ) from None
    if not speakers:  # the first file then has the microphone, which may yet hold words
        whole = Turns([(0, recording.position / recording.rate)])
        speakers = [Speaker(0, track_name(0), turns=whole)]
    return [Talker(speaker, job.folder) for speaker in speakers]
